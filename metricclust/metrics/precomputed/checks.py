"""What both forms of precomputed distances must obey, and how a fault is told."""

from collections.abc import Callable

import numpy as np

from metricclust._core.errors import InputError
from metricclust._core.jit import kernel
from metricclust._core.wording import either

#: The relative error that rounding explains. It covers single precision.
_ROUNDING = 1e-5
_NEARLY_ZERO = 1e-7
_SAMPLE = 1001


def rounding(values: np.ndarray) -> float:
    """How far from 0 rounding may leave a distance. It goes by the usual one.

    The largest is left out: it may stand for "far", and fill most of a matrix.
    """
    sample = values[:: len(values) // _SAMPLE + 1].astype(float)
    sample = sample[np.isfinite(sample) & (sample > 0)]
    largest = float(sample.max(initial=0))
    unit = min(largest, 1)
    rest = sample[(sample < largest) & (sample > _ROUNDING * unit)]
    return _ROUNDING * (float(np.quantile(rest, 0.5, method="lower")) if len(rest) else unit)


@kernel
def shortest(values: np.ndarray, above: float) -> float:
    """The least value above this one, or 0."""
    least = np.inf
    for value in values:
        if value < least and value > above:
            least = np.float64(value)
    return least if least < np.inf else 0.0


def differ(a: np.ndarray, b: np.ndarray, room: float) -> np.ndarray:
    larger = np.maximum(a, b).astype(float)
    return np.asarray(larger - np.minimum(a, b) > room + _ROUNDING * larger)


def require_distances(
    values: np.ndarray, room: float, place: Callable[[int], str], top: float | None = None
) -> float:
    """The largest value. `top` is the similarity that they were taken from, if any."""
    if values.dtype.kind == "c":
        raise InputError("distances must be real numbers, not complex ones")
    largest = float(values.max(initial=0))
    if not (values.min(initial=0) >= -room and largest < np.inf):
        at = int(np.argmax(~(values >= -room) | np.isinf(values)))
        rule = "a distance must be a finite number, 0 or more"
        rule = rule if top is None else f"a similarity must be a finite number, {top:g} or less"
        raise InputError(f"{place(at)} is {_given(values.flat[at], top)}, but {rule}")
    return largest


def require_zeros(
    values: np.ndarray, room: float, place: Callable[[int], str], top: float | None = None
) -> None:
    """`values` are those of items with themselves."""
    if (wrong := values > max(room, _NEARLY_ZERO)).any():
        at = int(np.argmax(wrong))
        found = f"{place(at)} is {_given(values[at], top)}, but the diagonal must be"
        if top is not None:
            raise InputError(f"{found} {top:g}: that is the similarity of an item with itself")
        advice = f"If these are similarities, give {option('similarity', float(values[at]))}"
        raise InputError(f"{found} 0: that is the distance of an item to itself. {advice}")


def disagreement(
    places: tuple[str, str], values: tuple[float, float], rule: str, top: float | None
) -> InputError:
    first, second = (f"{at} is {_given(v, top)}" for at, v in zip(places, values, strict=True))
    advice = f"{option('repeated', 'nearest')} takes the nearer one"
    if top is None and min(values) == 0:  # The nearer one would put all of a triangle at 0.
        advice = f"if 0 stands for no value, {option('repeated', 'farthest')} takes the other"
    return InputError(f"{first} and {second}, but {rule}; {advice}")


def option(name: str, value: float | str) -> str:
    typed = value if isinstance(value, str) else f"{value:g}"
    literal = repr(value) if isinstance(value, str) else typed
    return either(f"mc.metrics.Precomputed({name}={literal})", f"--{name} {typed}")


def _given(value: float, top: float | None) -> str:
    return str(float(f"{value if top is None else top - value:.12g}"))
