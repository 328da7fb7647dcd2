"""Numbers as logs write them, and their units."""

NUMBER = r"(?P<number>[-+]?(?:\d{1,3}(?:,\d{3}){1,4}|\d{1,15})(?:\.\d+)?(?:e[-+]?\d\d?)?)"
_SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "μs": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "sec": 1,
    "seconds": 1,
    "min": 60,
    "h": 3600,
}
_BYTES = {
    "B": 1,
    "bytes": 1,
    "kB": 1e3,
    "KB": 1e3,
    "MB": 1e6,
    "GB": 1e9,
    "KiB": 2**10,
    "MiB": 2**20,
    "GiB": 2**30,
}
#: Units that convert into each other, with their sizes.
SCALES: list[dict[str, float]] = [{"": 1}, {"%": 1}, _SECONDS, _BYTES]
SIZES = {unit: size for scale in SCALES for unit, size in scale.items() if unit}
