"""The host that an item names, in one spelling."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from ipaddress import IPv6Address, ip_address, ip_network
from operator import countOf

from metricclust._core.errors import ItemError
from metricclust.metrics.protocol import require_text

#: A name has at most 255 bytes, and a log may write each as a four-character escape.
LONGEST_HOST = 2000
_LONGEST_LABEL = 63
#: Controls, surrogates and spaces. Joiners are invisible too, but names do hold them.
_IN_NO_NAME = frozenset({"Cc", "Cs", "Zl", "Zp", "Zs"})

_PLAIN = re.compile(r"[a-z0-9_.*-]{0,255}").fullmatch
_BEFORE_OTHERS = re.compile(r"\n(?!(?!www\.)[a-z0-9_.*-]{0,255}+(?<!\.)\n|\Z)")
_SLICE = 1 << 11
_DEFANGED_DOT = re.compile(r"[\[({](?:\.|dot)[\])}]|。")
_DEFANGED_MARK = re.compile(r"\[(://|[:/@])\]")
_URL = re.compile(r"(?:[a-z][a-z0-9+.\[\]-]{0,30}:)?//+([^/\\?#]*)")
_URL_WITHOUT_SCHEME = re.compile(r"([^/?#\s]*)(?:[/?#]|$)")
# A tunnel fills its labels with Base64, whose slashes start no path.
# Its first label is nearly full, or what stands before the first slash is no host.
_ENCODED = re.compile(
    r"(?=[^.]{48}|[^/]*[+=]|[^.]{24}[^/]*\.(?!xn--)[a-z]*[0-9][a-z0-9]*/)"
    r"(?:[a-z0-9+/=_-]{1,63}\.)+[a-z0-9-]+\.[a-z]{2,}\.?"
)
# A display name may itself hold an address, so the last one in brackets counts.
_BRACKETED = re.compile(r"(?:.*[\s\"']|[^/?#]*)[<\[]\s*([^<>\s]*(?:@|//)[^<>\s]+)\s*[>\]][\s,;]*")
_COMMENTED = re.compile(r"([^\s/]+@\S+|.*>)\s+\([^()]*\)")
_ENCLOSED = re.compile(r"<([^<>]+\.[^<>]+)>|\(([^()]+@[^()]+)\)")
_PORT = re.compile(r"\[([^\]]*)\](?::\d*)?|([^:]*):\d*")


def hosts_of(items: Sequence[str], metric: str) -> list[str]:
    if countOf(map(type, items), str) < len(items):
        require_text(items, metric)
        items = list(map(str, items))
    hosts: list[str] = []
    for start in range(0, len(items), _SLICE):
        hosts += (some := items[start : start + _SLICE])
        for at in _to_change(some):
            hosts[start + at] = host_of(some[at])
    return hosts


def _to_change(items: Sequence[str]) -> Iterator[int]:
    """The positions of those that may be no host as they are. One search covers them all."""
    text = "\n".join(["", *items, ""]).replace("xn--", "?")
    if text.count("\n") > len(items) + 1:
        yield from range(len(items))
        return
    at = done = 0
    for found in _BEFORE_OTHERS.finditer(text):
        at, done = at + text.count("\n", done, found.start()), found.start()
        yield at


def host_of(item: str) -> str:
    """Lower case and Unicode, less `www.` and the last dot; of an address, only the host.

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


def unicode_name(item: str) -> str | None:
    """The host as a browser may show it, if the item spells it in punycode."""
    if "xn--" not in item.lower():
        return None
    host = host_of(item)
    return host if item.lower().count("xn--") > host.count("xn--") and not host.isascii() else None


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
    if _ENCODED.fullmatch(text):
        return text
    text = _DEFANGED_MARK.sub(r"\1", _DEFANGED_DOT.sub(".", text))
    if len(text) <= LONGEST_HOST and not _URL.match(text):
        text = _address(text)
    if url := _URL.match(text):
        text = url[1].rpartition("@")[2] or text
    elif (url := _URL_WITHOUT_SCHEME.match(text)) and "." in url[1]:
        text = url[1].rpartition("@")[2]
    if port := _PORT.fullmatch(text):
        text = port[1] or port[2] or text
    return _compressed(text) if ":" in text else text


def _address(text: str) -> str:
    """Without the name, the brackets and the comment that a mail header puts around it."""
    for form in (_COMMENTED, _BRACKETED, _ENCLOSED):
        if found := form.fullmatch(text):
            text = found[1] or found[2]
    return text


def _compressed(text: str) -> str:
    try:
        address = IPv6Address(text.removeprefix("ipv6:"))
    except ValueError:
        return text
    # A socket that serves both versions logs its IPv4 clients as `::ffff:10.1.2.3`.
    return str(address.ipv4_mapped or address)


def _decoded(label: str) -> str:
    if not label.startswith("xn--") or len(label) > _LONGEST_LABEL:
        return label
    try:
        decoded = label[4:].encode("ascii").decode("punycode")
    except UnicodeError:
        return label
    # `xn--example-` decodes to `example`, but is another name.
    valid = not decoded.isascii() and _IN_NO_NAME.isdisjoint(map(unicodedata.category, decoded))
    return decoded if valid else label
