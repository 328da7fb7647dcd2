"""Invented customer records: several for some people, with typos, gaps and placeholders.

python -m datasets.people 1000000 > people.csv
"""

import argparse
import csv
import random
import sys
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import accumulate, count, islice

from datasets.names import brand, typo

COLUMNS = ("id", "given_name", "surname", "born", "street", "town", "postcode", "phone", "email")

_PROVIDERS = ["example.com"] * 3 + ["example.org", "example.net", "mail.example"]
_PLACEHOLDERS = {"phone": "000-000-0000", "email": "unknown@example.com", "born": "1900-01-01"}


def generate(n_rows: int, seed: int = 0, households: float = 0.1) -> tuple[list[tuple], list[int]]:
    """Rows in random order, and the person of each. The share `households` of people have the
    surname, the address and the phone of the one before."""
    rng = random.Random(seed)
    found = list(islice(_records(rng, households), n_rows))
    rng.shuffle(found)
    rows = [(f"C{number:07}", *cells) for number, (cells, _) in enumerate(found, 1)]
    return rows, [person for _, person in found]


def zipf(rng: random.Random, size: int, syllables: int) -> Callable[[], str]:
    """Draws names, a few of which are common."""
    names = [brand(rng, syllables).title() for _ in range(size)]
    weights = list(accumulate(1 / rank for rank in range(5, size + 5)))
    return lambda: rng.choices(names, cum_weights=weights)[0]


def _records(rng: random.Random, households: float) -> Iterator[tuple[list[str], int]]:
    given, surname = zipf(rng, 3_000, 2), zipf(rng, 50_000, 3)
    street, town = zipf(rng, 20_000, 2), zipf(rng, 2_000, 3)
    districts: dict[str, int] = {}
    person: dict[str, str] = {}
    for number in count():
        if not person or rng.random() >= households:
            place, kind = town(), rng.choice(["Street", "Road", "Avenue", "Lane"])
            district = districts.setdefault(place, rng.randrange(1000, 10_000))
            person = {
                "surname": surname(),
                "street": f"{rng.randint(1, 200)} {street()} {kind}",
                "town": place,
                "postcode": f"{district}{rng.randrange(10)}",
                "phone": f"{district // 10}-{rng.randrange(1000):03}-{rng.randrange(10_000):04}",
            }
        person["given_name"] = given()
        person["born"] = str(date(1940, 1, 1) + timedelta(rng.randrange(24_000)))
        mailbox = f"{person['given_name']}.{person['surname']}{rng.randrange(100)}".lower()
        person["email"] = f"{mailbox}@{rng.choice(_PROVIDERS)}"
        for _ in range(rng.choice([1, 1, 1, 1, 2, 2, 3, 5])):
            yield [_entered(rng, name, person[name]) for name in COLUMNS[1:]], number


def _entered(rng: random.Random, column: str, value: str) -> str:
    luck = rng.random()
    if luck < 0.08:
        return _PLACEHOLDERS.get(column, "") if luck < 0.04 else ""
    if luck < 0.16 and column in ("born", "postcode", "phone"):
        return value[:-1] + str(rng.randrange(10))
    return typo(rng, value) if luck < 0.16 else value.upper() if luck < 0.2 else value


def print_csv(what: str, columns: tuple[str, ...], rows_of: Callable[[int, int], tuple]) -> None:
    """The command line of a generator of records."""
    parser = argparse.ArgumentParser(description=f"Print {what} as CSV.")
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerows([columns, *rows_of(options.count, options.seed)[0]])


if __name__ == "__main__":
    print_csv("invented customer records", COLUMNS, generate)
