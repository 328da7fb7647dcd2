"""Inputs with plenty of ties, and metrics that watch how they are used."""

import random

from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

import metricclust as mc

words = st.lists(st.text("abc", max_size=5), min_size=1, max_size=24)


def edit(a, b):
    return Levenshtein.distance(a, b)


def edit_batch(rows, cols):
    return [[edit(a, b) for b in cols] for a in rows]


def edit_cutoff(a, b, limit):
    return edit(a, b) if edit(a, b) <= limit else float("inf")


#: Edit distance in every form that a user can hand over.
FORMS = {
    "built in": "edit",
    "plain": edit,
    "declared": mc.metric(edit, triangle=True),
    "batch": mc.metric(edit, batch=edit_batch),
    "declared batch": mc.metric(edit, triangle=True, batch=edit_batch),
    "cutoff": mc.metric(edit, triangle=True, cutoff=edit_cutoff),
    "rapidfuzz": Levenshtein.distance,
}


def variants(count, stems=20, length=(3, 12), alphabet="abcde", edits=3, seed=0):
    """Misspellings of a few random words."""
    rng = random.Random(seed)
    originals = ["".join(rng.choices(alphabet, k=rng.randint(*length))) for _ in range(stems)]
    found = []
    for word in rng.choices(originals, k=count):
        for _ in range(rng.randint(0, edits)):
            at = rng.randint(0, len(word))
            word = word[:at] + rng.choice(["", *alphabet]) + word[at + rng.randint(0, 1) :]
        found.append(word)
    return found


class Counting:
    def __init__(self, distance):
        self.distance, self.calls = distance, 0

    def __call__(self, a, b):
        self.calls += 1
        return self.distance(a, b)


class Opaque:
    """An object that allows nothing but its metric."""

    def __init__(self, secret):
        self.secret = secret

    def _refuse(self, *_):
        raise AssertionError("only the metric may look at an item")

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __bool__ = _refuse
    __getitem__ = __len__ = __iter__ = __add__ = __sub__ = __mul__ = __float__ = _refuse


def opaque_edit(a, b):
    return edit(a.secret, b.secret)
