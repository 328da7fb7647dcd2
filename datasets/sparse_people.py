"""Invented records that say little: a name, a date of birth, a town and an email, often blank.

python -m datasets.sparse_people 1000 > people.csv
"""

import random
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count, islice

from datasets.names import typo
from datasets.people import print_csv, zipf

COLUMNS = ("first_name", "surname", "born", "town", "email")


def generate(
    n_rows: int, seed: int = 0, blank: float = 0.2, wrong: float = 0.2, most: int = 7
) -> tuple[list[tuple], list[int]]:
    """Rows in random order, and the person of each, who has up to `most`. The share `blank` of the
    cells is empty, and `wrong` of the others have an error."""
    rng = random.Random(seed)
    found = list(islice(_records(rng, blank, wrong, most), n_rows))
    rng.shuffle(found)
    return [cells for cells, _ in found], [person for _, person in found]


def _records(
    rng: random.Random, blank: float, wrong: float, most: int
) -> Iterator[tuple[tuple, int]]:
    given, surname, town = zipf(rng, 400, 2), zipf(rng, 2_000, 3), zipf(rng, 80, 3)
    provider = zipf(rng, 200, 2)
    for number in count():
        first, last = given(), surname()
        born = date(1940, 1, 1) + timedelta(rng.randrange(24_000))
        mailbox = rng.choice([f"{first}.{last}", first[0] + last, first + last[0], first])
        email = f"{mailbox}{rng.choice(['', rng.randrange(100)])}@{provider()}.example".lower()
        home = town()
        for _ in range(rng.randint(1, most)):
            cells = [first, last, str(born), home, email]
            errors = [
                rng.choice([typo(rng, first), typo(rng, first), first[:3], last]),
                rng.choice([typo(rng, last), typo(rng, last), surname(), first]),
                str(born + timedelta(rng.choice([-1, 1]) * rng.choice([1, 10, 30, 365, 3652]))),
                rng.choice([typo(rng, home), town()]),
                typo(rng, email),
            ]
            pairs = zip(cells, errors, strict=True)
            entered = [error if rng.random() < wrong else cell for cell, error in pairs]
            yield tuple("" if rng.random() < blank else cell for cell in entered), number


if __name__ == "__main__":
    print_csv("sparse records of people", COLUMNS, generate)
