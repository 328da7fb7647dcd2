"""The spelling that a family of look-alikes varies, which may be that of no member."""

from collections import Counter
from collections.abc import Sequence

from rapidfuzz.distance import Levenshtein

_MOST_VOTERS = 60
_ROUNDS = 3


def typical(spellings: Sequence[str]) -> str:
    """The most central spelling, changed wherever over half of them agree on another."""
    # An even sample of the sorted spellings, so that their order does not matter.
    voters = sorted(spellings)[:: -(-len(spellings) // _MOST_VOTERS)]

    def rank(text: str) -> tuple[int, bool]:
        return sum(Levenshtein.distance(text, voter) for voter in voters), not text.isascii()

    best = min(voters, key=rank)
    for _ in range(_ROUNDS):
        voted = _voted(best, voters)
        if not voted or rank(voted) >= rank(best):
            break
        best = voted
    return best


def _voted(text: str, voters: list[str]) -> str:
    # Even places are the gaps between characters, where a voter may insert.
    places = ["", *(place for character in text for place in (character, ""))]
    votes = Counter[tuple[int, str]]()
    for voter in voters:
        changes: dict[int, str] = {}
        for edit in Levenshtein.editops(text, voter):
            place = 2 * edit.src_pos + (edit.tag != "insert")
            new = "" if edit.tag == "delete" else voter[edit.dest_pos]
            changes[place] = changes.get(place, "") + new
        votes.update(changes.items())
    for (place, change), count in votes.items():
        if 2 * count > len(voters):
            places[place] = change
    return "".join(places)
