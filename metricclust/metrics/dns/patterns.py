"""The pattern of a cluster of names: what they share, or else their typical spelling."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from rapidfuzz.distance import LCSseq, Levenshtein

from metricclust.metrics.dns.generated import MASK
from metricclust.metrics.protocol import WILDCARD

_FEWEST_SHARED = 3
# A pattern must keep this share of the letters of its typical site.
_LEGIBLE = 0.8
_WILDCARDS = re.compile(f"(?:{re.escape(WILDCARD)}|{MASK})+")
_MOST_VOTERS = 60
_ROUNDS = 3


def legible(pattern: str, names: Sequence[tuple[str, str, str, str, str, bool]]) -> str | None:
    """The pattern to show for names with these `HostParts`, given what they share."""
    pattern = _without_masks(pattern)
    shared = pattern.replace(WILDCARD, "")
    sites = [site for _, _, _, site, _, public in names if public]
    if len(set(sites)) > 1:
        site = typical(sites)
        letters = site if site.isalpha() else "".join(filter(str.isalpha, site))
        suffix = _commonest([suffix for _, _, _, _, suffix, public in names if public])
        # A thousand typos share few letters, and `m<*>s.com` says nothing of them.
        kept = LCSseq.similarity(letters, shared.removesuffix(f".{suffix}"))
        if kept < _LEGIBLE * len(letters):
            subdomain = _commonest([name[0] for name in names])
            return "~" + _without_masks(".".join(filter(None, (subdomain, site, suffix))))
    # Only a literal name may give way to the representative, which is then that name.
    return pattern if len(shared) >= _FEWEST_SHARED or WILDCARD in pattern else None


def _without_masks(text: str) -> str:
    return _WILDCARDS.sub(WILDCARD, text) if MASK in text or 2 * WILDCARD in text else text


def _commonest(texts: list[str]) -> str:
    """The least of them on a tie."""
    if len(texts) <= 2 or len(set(texts)) == 1:
        return min(texts)
    counts = Counter(texts)
    return max(sorted(counts), key=counts.__getitem__)


def typical(spellings: Sequence[str]) -> str:
    """The most central spelling, changed wherever over half of them agree on another."""
    # An even sample of the sorted spellings, so that their order does not matter.
    voters = sorted(spellings)[:: -(-len(spellings) // _MOST_VOTERS)]

    if len(voters) <= 2:  # They are equally central, and neither outvotes the other.
        return max(voters, key=str.isascii)

    def rank(text: str) -> tuple[int, bool]:
        return sum(map(Levenshtein.distance, repeat(text), voters)), not text.isascii()

    best = min(voters, key=rank)
    for _ in range(_ROUNDS):
        voted = _voted(best, voters)
        if voted in ("", best) or rank(voted) >= rank(best):
            break
        best = voted
    return best


def _voted(text: str, voters: list[str]) -> str:
    # Even places are the gaps between characters, where a voter may insert.
    votes: dict[tuple[int, str], int] = defaultdict(int)
    for voter in voters:
        changes: dict[int, str] = {}
        edits: Any = Levenshtein.editops(text, voter).as_list()  # Its stub is wrong.
        for tag, ours, theirs in edits:
            place = 2 * ours + (tag != "insert")
            changes[place] = changes.get(place, "") + ("" if tag == "delete" else voter[theirs])
        for change in changes.items():
            votes[change] += 1
    if not (carried := [change for change, n in votes.items() if 2 * n > len(voters)]):
        return text
    places = ["", *(place for character in text for place in (character, ""))]
    for place, new in carried:
        places[place] = new
    return "".join(places)
