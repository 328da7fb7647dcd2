"""The log of an invented web shop, in several formats.

python -m datasets.logs 20000000 > big.log
python -m datasets.logs 1000 --style json
"""

import argparse
import json
import random
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from itertools import chain
from typing import NamedTuple


class Statement(NamedTuple):
    weight: float
    level: str
    logger: str
    message: str
    #: The exception that it logs, with a stack trace, where traces are asked for.
    exception: str = ""


STATEMENTS = [
    Statement(*row)
    for row in [
        (900, "INFO", "http.Server", "Served {path} to {ip} in {ms} ms with status {status}"),
        (300, "DEBUG", "cache.Store", "Cache hit for key {hex}"),
        (120, "DEBUG", "cache.Store", "Cache miss for key {hex}"),
        (40, "DEBUG", "cache.Store", "Evicted {small} entries, freeing {size}"),
        (160, "INFO", "auth.Sessions", "Session {uuid} opened for {user} from {ip}"),
        (140, "INFO", "auth.Sessions", "Session {uuid} closed after {small} requests"),
        (25, "WARN", "auth.Passwords", "Wrong password for {user} from {ip} port {port}"),
        (3, "WARN", "auth.Passwords", "Account {user} is locked for {small} minutes"),
        (10, "INFO", "auth.Roles", "Added {user} to group {group} on behalf of {user}"),
        (200, "INFO", "cart.Baskets", "Put {small} of SKU-{number} in basket {hex}"),
        (90, "INFO", "order.Checkout", "Order {number} placed: total={money} currency={currency}"),
        (150, "INFO", "order.Workflow", "Order {number} moved from {step}"),
        (70, "INFO", "pay.Gateway", "Charged {money} to card ending {port} (reference {token})"),
        (8, "WARN", "pay.Gateway", "Card declined for order {number}, code {small}"),
        (45, "INFO", "mail.Outbox", "Sent receipt to {user}@{domain} through {host}"),
        (4, "WARN", "mail.Outbox", "Mailbox {user}@{domain} is full; will retry in {small} min"),
        (80, "DEBUG", "db.Pool", "Pool state: active={small} idle={small} waiting={small}"),
        (14, "WARN", "db.Queries", "Slow query on table '{table}' took {ms} ms"),
        (20, "INFO", "db.Pool", "Connection from {ip}:{port} closed"),
        (20, "INFO", "db.Pool", "Connection from {ip}:{port} accepted"),
        (12, "INFO", "jobs.Scheduler", "Job {job} started"),
        (12, "INFO", "jobs.Scheduler", "Job {job} finished in {ms} ms"),
        (30, "INFO", "stock.Index", "Reindexed {number} products in shard {small}"),
        (30, "INFO", "http.Health", "Health check passed"),
        (5, "WARN", "http.Client", "Retrying call to {host} (attempt {small} of 50)"),
        (2, "WARN", "stock.Disk", "Volume /srv/data{small} is {small}% full"),
        (
            *(5, "ERROR", "pay.Gateway", "Could not charge order {number}"),
            "java.net.SocketTimeoutException: Read timed out after {ms} ms",
        ),
        (
            *(2, "ERROR", "order.Checkout", "Could not save order {number}"),
            "java.sql.SQLException: Deadlock found on table '{table}'",
        ),
        (0.7, "FATAL", "stock.Disk", "No space left on /srv/data{small}; writes are off"),
    ]
]


def _one_of(words: str) -> Callable[[random.Random], str]:
    choices = words.split()
    return lambda rng: rng.choice(choices)


def _uuid(rng: random.Random) -> str:
    text = rng.randbytes(16).hex()
    return f"{text[:8]}-{text[8:12]}-{text[12:16]}-{text[16:20]}-{text[20:]}"


_STEPS = ["NEW to PAID", "PAID to PACKED", "PACKED to SENT", "PAID to LOST"]
_PAGES = _one_of("cart search product account orders help")
_VALUES: dict[str, Callable[[random.Random], object]] = {
    "small": lambda rng: rng.randint(1, 49),
    "ms": lambda rng: round(rng.lognormvariate(4, 1)),
    "number": lambda rng: rng.randrange(100_000, 999_999),
    "port": lambda rng: rng.randrange(1024, 9999),
    "money": lambda rng: f"{rng.lognormvariate(3.5, 0.8):.2f}",
    "size": lambda rng: f"{rng.uniform(1, 900):.1f} {rng.choice(['B', 'KB', 'MB'])}",
    "ip": lambda rng: f"10.{rng.randrange(8)}.{rng.randrange(256)}.{rng.randrange(1, 255)}",
    "hex": lambda rng: rng.randbytes(6).hex(),
    "uuid": _uuid,
    "token": lambda rng: f"ch_{rng.randrange(10)}{rng.randbytes(8).hex().upper()}",
    "path": lambda rng: f"/{_PAGES(rng)}/{rng.randrange(5000)}",
    "host": lambda rng: f"{rng.choice(['relay', 'edge', 'api'])}{rng.randint(1, 9)}.example.net",
    "status": lambda rng: rng.choices([200, 302, 404, 500], [90, 6, 3, 0.4])[0],
    "step": lambda rng: rng.choices(_STEPS, [40, 35, 30, 1])[0],
    "user": _one_of("ada bela chen dara emil farah gus hana ivo jun kira lev mina noor otto pia"),
    "group": _one_of("admins buyers support finance"),
    "domain": _one_of("example.com example.org example.net"),
    "currency": _one_of("EUR USD GBP"),
    "table": _one_of("orders baskets products customers"),
    "job": _one_of("backup invoices cleanup sitemap export"),
    "thread": lambda rng: rng.choice(["main", "timer", f"http-{rng.randint(1, 16)}"]),
    "machine": _one_of("alder birch cedar"),
}


class _Values(dict[str, object]):
    """A new random value each time that a template asks for one."""

    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def __missing__(self, name: str) -> object:
        return _VALUES[name](self.rng)


#: Style -> the format of the time, and of the line. `{id}` is new on every line.
STYLES = {
    "log4j": ("%Y-%m-%d %H:%M:%S,{}", "{time} {level} [{thread}] shop.{logger} [{id}]: {message}"),
    "syslog": ("%b %d %H:%M:%S", "{time} {machine} {program}[{port}]: {message}"),
    "python": ("%Y-%m-%d %H:%M:%S,{}", "{time} - {program} - {level} - {message}"),
    "spring": (
        "%Y-%m-%dT%H:%M:%S.{}Z",
        "{time} {level:>5} {port} --- [{thread:>10}] s.{logger:<20} : {message}",
    ),
    "glog": ("%m%d %H:%M:%S.{}000", "{level[0]}{time} {port:>7} {program}.go:{small}] {message}"),
    "columns": ("%Y-%m-%d %H:%M:%S", "{time}, {level:<8}{program:<8}{message}"),
    "json": (
        "%Y-%m-%dT%H:%M:%S.{}Z",
        '{{"time":"{time}","level":"{level}","host":"{machine}","msg":{quoted},"trace":"{id}"}}',
    ),
    "logfmt": ("%Y-%m-%dT%H:%M:%S.{}Z", "ts={time} level={level} id={id} msg={quoted} by={user}"),
    "bare": ("", "{message}"),
}

_START = datetime(2025, 3, 14, 9)
_PER_SECOND = 4
# Drawing values is the slow part, so the lines of a long log reuse each draw a few times.
_BLOCK, _DRAWS = 100_000, 5_000
_FRAMES = ["run", "call", "invoke", "handle", "apply", "dispatch"]


def generate(
    count: int, seed: int = 0, style: str = "log4j", traces: bool = False
) -> Iterator[str]:
    """`count` events, as a stream. With `traces`, some have several lines."""
    return chain.from_iterable(lines for lines, _ in blocks(count, seed, style, traces))


def blocks(
    count: int, seed: int = 0, style: str = "log4j", traces: bool = False
) -> Iterator[tuple[list[str], list[int]]]:
    """The events a block at a time, with the place in `STATEMENTS` of the one that wrote each."""
    rng = random.Random(seed)
    clock, layout = STYLES[style]
    weights = [statement.weight for statement in STATEMENTS]
    for first in range(0, count, _BLOCK):
        size = min(_BLOCK, count - first)
        labels = rng.choices(range(len(STATEMENTS)), weights, k=min(size, _DRAWS))
        drawn = [(_draw(rng, STATEMENTS[label], layout, traces), label) for label in labels]
        drawn += rng.choices(drawn, k=size - len(drawn))
        ids = rng.randbytes(8 * size).hex(" ", 8).split()
        times = _times(rng, clock, first, size)
        lines = [
            text % {"time": time, "id": id}
            for (text, _), time, id in zip(drawn, times, ids, strict=False)
        ]
        yield lines, [label for _, label in drawn]


def _draw(rng: random.Random, statement: Statement, layout: str, traces: bool) -> str:
    """An event as a %-format that lacks only its time and id."""
    values = _Values(rng)
    message = statement.message.format_map(values).replace("%", "%%")
    values.update(
        statement._asdict(),
        message=message,
        quoted=json.dumps(message),
        program=statement.logger.partition(".")[0],
        time="%(time)s",
        id="%(id)s",
    )
    lines = [layout.format_map(values)]
    if traces and statement.exception:
        lines.append(statement.exception.format_map(values))
        for method in rng.sample(_FRAMES, rng.randint(2, 4)):
            logger = rng.choice(STATEMENTS).logger
            file = f"{logger.partition('.')[2]}.java:{rng.randint(20, 400)}"
            lines.append(f"\tat shop.{logger}.{method}({file})")
    return "\n".join(lines)


def _times(rng: random.Random, clock: str, first: int, count: int) -> Iterator[str]:
    before, fraction, after = clock.partition("{}")
    step = 1000 // _PER_SECOND
    endings = [
        [
            f"{tick * step + rng.randrange(step):03}{after}" * bool(fraction)
            for tick in range(_PER_SECOND)
        ]
        for _ in range(97)
    ]
    for second in range(first // _PER_SECOND, (first + count) // _PER_SECOND + 1):
        start = (_START + timedelta(0, second)).strftime(before)
        for ending in endings[second % 97]:
            yield start + ending


def sample() -> str:
    """The text of `sample.log`: `python -m datasets.logs 1500 --traces`."""
    return "\n".join(generate(1500, traces=True)) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description="Write an invented log to standard output.")
    parser.add_argument("count", type=int, help="how many events")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--style", choices=STYLES, default="log4j")
    parser.add_argument("--traces", action="store_true", help="add stack traces to errors")
    for lines, _ in blocks(**vars(parser.parse_args())):
        sys.stdout.write("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
