"""The host that an item names, in one spelling."""

import re
import unicodedata
from collections.abc import Sequence
from ipaddress import ip_address, ip_network

from metricclust._core.errors import ItemError
from metricclust.metrics.protocol import require_text

#: A name has at most 255 bytes, and a log may write each as a four-character escape.
LONGEST_HOST = 2000
_LONGEST_LABEL = 63

_PLAIN = re.compile(r"[a-z0-9_.*-]{0,255}").fullmatch
_DEFANGED_DOT = re.compile(r"[\[({](?:\.|dot)[\])}]|。")
_DEFANGED_MARK = re.compile(r"\[(://|[:/@])\]")
_URL = re.compile(r"(?:[a-z][a-z0-9+.\[\]-]{0,30}:)?//+([^/\\?#]*)")
_URL_WITHOUT_SCHEME = re.compile(r"([^/?#\s]*)(?:[/?#]|$)")
_PORT = re.compile(r"\[([^\]]*)\](?::\d*)?|([^:]*):\d*")


def hosts_of(items: Sequence[str], metric: str) -> list[str]:
    require_text(items, metric)
    return list(map(host_of, items))


def host_of(item: str) -> str:
    """Lower case and Unicode, less `www.` and the last dot; of a URL, only the host.

    Text that is no valid name (`*`, `WORKGROUP<1d>`) is kept, since real logs are full of it.
    """
    host = item.lower()
    if not _PLAIN(host):
        host = _extracted(unicodedata.normalize("NFKC", item).lower().strip())
        if len(host) > LONGEST_HOST:
            raise ItemError(item, f"is no domain name: it has over {LONGEST_HOST:,} characters")
    if "xn--" in host:
        host = ".".join(map(_decoded, host.split(".")))
    host = host.rstrip(".") or host
    return host[4:] if host.startswith("www.") and "." in host[4:] else host


def network_of(host: str) -> str | None:
    """The /24 or /64 of an IP address; None for anything else."""
    if not (host[-1:].isdigit() or ":" in host):
        return None
    try:
        prefix = 24 if ip_address(host).version == 4 else 64
    except ValueError:
        return None
    return str(ip_network((host, prefix), strict=False))


def _extracted(text: str) -> str:
    text = _DEFANGED_MARK.sub(r"\1", _DEFANGED_DOT.sub(".", text))
    if url := _URL.match(text):
        text = url[1].rpartition("@")[2] or text
    elif (url := _URL_WITHOUT_SCHEME.match(text)) and "." in url[1]:
        text = url[1].rpartition("@")[2]
    if port := _PORT.fullmatch(text):
        text = port[1] or port[2] or text
    return _compressed(text) if ":" in text else text


def _compressed(text: str) -> str:
    try:
        return str(ip_address(text))
    except ValueError:
        return text


def _decoded(label: str) -> str:
    if not label.startswith("xn--") or len(label) > _LONGEST_LABEL:
        return label
    try:
        decoded = label[4:].encode("ascii").decode("punycode")
    except UnicodeError:
        return label
    # `xn--example-` decodes to `example`, but is another name.
    return decoded if decoded.isprintable() and not decoded.isascii() else label
