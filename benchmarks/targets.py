"""Jobs that are easily slow, each as a multiple of a yardstick from the same run.

Given the names of some of its functions, it runs those and leaves the docs alone.
"""

import random
import string
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

import metricclust as mc
from benchmarks import measure, pages
from datasets import public

#: The job, its seconds, the yardstick, and its seconds.
Row = tuple[str, float, str, float]

WALLETS = "metamask.io", "coinbase.com", "binance.com", "ledger.com", "trezor.io"
FUNCTION = """
import metricclust as mc
mc.cluster([at * at % 997 for at in range(200)], {}, height=5).labels
"""


def written(path: Path, lines: Any) -> Path:
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


def command(*words: object) -> float:
    return measure.command(*words, statuses=(0, 1))[0]


def each_call(run: Callable[[Any], Any], items: list[Any]) -> float:
    run(items[0])
    return measure.timed(lambda: list(map(run, items[1:])))[1] / (len(items) - 1)


def first_runs(folder: Path) -> Iterator[Row]:
    def shell(*words: object) -> float:
        return measure.first_run(*measure.command_line(*words))

    words = written(folder / "words.txt", ["color", "colour", "shade"])
    names = written(folder / "names.txt", public.lines("tranco_1m", 1000))
    python, gap = partial(measure.first_run, sys.executable, "-c"), "lambda a, b: abs(a - b)"
    good = sorted((public.folder() / "builds").glob("*.pass.log.gz"))
    builds = [shell("diff", path, str(path).replace(".pass.", ".fail.")) for path in good]
    jobs = {
        "three words": shell("cluster", words),
        "200 items under a function": python(FUNCTION.format(gap)),
        "the same, declared a metric": python(FUNCTION.format(f"mc.metric({gap}, triangle=True)")),
        "1,000 names under `dns`": shell("cluster", names, "--metric", "dns"),
        f"`diff` of two builds, the median of {len(builds)}": median(builds),
        "the slowest of those": max(builds),
    }
    numba = measure.importing_numba()
    return ((f"first run: {job}", spent, "`import numba`", numba) for job, spent in jobs.items())


def million_names(folder: Path) -> Iterator[Row]:
    names, model = written(folder / "names.txt", public.lines("tranco_1m")), folder / "names.model"
    brands = written(folder / "brands.txt", WALLETS)
    new = written(folder / "new.txt", public.lines("phishing", 200))
    dns = "cluster", names, "--metric", "dns"
    jobs = {
        "`cluster --save`": (*dns, "--save", model),
        "`match`, 5 brands in a million names": ("match", brands, names),
        "`predict`, 200 names with their model": ("predict", model, new),
        "`--report` on them": (*dns, "--report", folder / "names.html"),
    }
    spent = measure.in_turns(3, *(partial(command, *words) for words in jobs.values()))
    fit, *others = zip(jobs, spent, strict=True)
    return (job + fit for job in others)


def models(_: Path) -> Iterator[Row]:
    new = public.lines("phishing", 2000)
    result, fit = measure.timed(partial(mc.cluster, public.lines("tranco_1m"), "dns"))
    one = each_call(lambda name: result.predict([name]), new[1000:1100])
    batch = measure.best_of_three(partial(result.predict, new[:1000]))
    yield "`predict`, one name from Python", one, "a batch of 1,000", batch
    update = measure.best_of_three(partial(result.update, new[:1000]))
    yield "`update` by 1,000 names", update, "the fit", fit


def logs(_: Path) -> Iterator[Row]:
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    lines, miner = public.lines("Hadoop_full", 60_000), TemplateMiner(None, TemplateMinerConfig())
    result = mc.cluster(lines[:50_000], "log")
    list(map(miner.add_log_message, lines[:50_000]))
    one = each_call(lambda line: result.predict([line]), lines[50_000:])
    yield "`predict`, one log line", one, "Drain3's `match`", each_call(miner.match, lines[50_000:])

    rng, miner = random.Random(0), TemplateMiner(None, TemplateMinerConfig())
    users = ("".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(20_000))
    lines = [f"Jan  5 10:00:00 gate sshd[7]: Invalid user {it} from 10.0.0.9" for it in users]
    ours = measure.timed(lambda: mc.cluster(lines, "log").patterns)[1]
    theirs = measure.timed(lambda: list(map(miner.add_log_message, lines)))[1]
    yield "20,000 lines, each with another user name", ours, "Drain3", theirs


def sets_and_tables(folder: Path) -> Iterator[Row]:
    glosses = public.lines("glosses")
    tenth, whole = (
        measure.timed(partial(mc.cluster, glosses[:n], "jaccard"))[1] for n in (10_000, 100_000)
    )
    yield "`jaccard`, 100,000 glosses", whole, "a tenth of them", tenth
    cells, spent = np.random.default_rng(0).integers(0, 1000, 500_000).astype(str), []
    for width in (10_000, 10):
        rows = [[f"x{at}" for at in range(width)], *cells.reshape(-1, width).tolist()]
        table = written(folder / "table.csv", map(",".join, rows))
        spent.append(command("cluster", table, "--metric", "gower"))
    yield "`gower`, a file of 50 rows and 10,000 columns", spent[0], "as 10 columns", spent[1]


PARTS = {each.__name__: each for each in (first_runs, million_names, models, logs, sets_and_tables)}


def main(only: list[str]) -> None:
    mc.warm()
    with tempfile.TemporaryDirectory() as folder:
        rows = [
            [job, yardstick, f"{spent:.3g}", f"{theirs:.3g}", f"{spent / theirs:.2g}×"]
            for part in only or PARTS
            for job, spent, yardstick, theirs in PARTS[part](Path(folder))
        ]
    table = pages.table(["job", "yardstick", "seconds", "yardstick's", "ratio"], rows, texts=2)
    if only:
        print(table)
    else:
        pages.write("performance.md", "targets", table)


if __name__ == "__main__":
    main(sys.argv[1:])
