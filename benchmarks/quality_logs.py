"""How well log lines are grouped by statement, against Drain3 and tipping, all on their defaults.

    METRICCLUST_DATA=... python -m benchmarks.quality_logs

A cluster is right if it holds exactly the lines of one labelled template. Grouping accuracy is the
share of lines in right clusters. The F1 over groups counts each cluster and template once.
Text accuracy is the share of lines whose pattern is spelled as their labelled template is.
Noise is the share of events that are novel to a model of the other half of their log.
The tables are written into docs/quality.md.
"""

import random
import re
import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from statistics import fmean

import metricclust as mc
from benchmarks import pages
from datasets import public
from metricclust.engine.model.predict import NOVEL
from metricclust.metrics.log.events import events

Labels = Sequence[Hashable]


def ours(lines: list[str], outcomes: bool) -> Labels:
    return mc.cluster(lines, mc.metrics.Log(outcomes=outcomes)).labels.tolist()


def drain(lines: list[str]) -> Labels:
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def our_patterns(lines: list[str]) -> list[str]:
    result = mc.cluster(lines, mc.metrics.Log(outcomes=False))
    patterns = dict(zip(result.ids.tolist(), result.patterns, strict=True))
    return [patterns[label] for label in result.labels.tolist()]


def drain_patterns(lines: list[str]) -> list[str]:
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner = TemplateMiner(config=TemplateMinerConfig())
    ids = [miner.add_log_message(line)["cluster_id"] for line in lines]
    patterns = {each.cluster_id: each.get_template() for each in miner.drain.clusters}
    return [patterns[each] for each in ids]


def text_accuracy(truth: list[str], found: list[str]) -> float:
    """White space does not count, and slots with only punctuation between them are one."""

    def plain(pattern: str) -> str:
        return re.sub(r"<\*>(?:\W*?<\*>)+", "<*>", "".join(pattern.split()))

    return fmean(plain(a) == plain(b) for a, b in zip(truth, found, strict=True))


def rule_accuracy(lines: list[str]) -> float:
    """The share of lines that get their own cluster from the first rule that matches them."""
    result = mc.cluster(lines, "log")
    rules = [(re.compile(rule["regex"]), rule["cluster"]) for rule in result.rules()]
    found = (next((label for regex, label in rules if regex.match(it)), None) for it in lines)
    return fmean(a == b for a, b in zip(found, result.labels.tolist(), strict=True))


def tip(lines: list[str]) -> Labels:
    import tipping

    return tipping.parse(lines, return_templates=False, return_masks=False)[0]


PEERS: dict[str, Callable[[list[str]], Labels]] = {"Drain3": drain, "tipping": tip}


def scores(truth: Labels, found: Labels) -> tuple[float, float]:
    """Grouping accuracy, and the F1 over groups."""
    templates, clusters = Counter(truth), Counter(found)
    both = Counter(zip(truth, found, strict=True))
    right = [size for (a, b), size in both.items() if templates[a] == size == clusters[b]]
    return sum(right) / len(truth), 2 * len(right) / (len(templates) + len(clusters))


def load(system: str, raw: bool) -> tuple[list[str], list[str]]:
    """A system's raw lines or bare messages, and the template of each."""
    rows = public.table(f"{system}.labels")
    lines = public.lines(system) if raw else [row["message"] for row in rows]
    return lines, [row["template"] for row in rows]


def _cell(pairs: Iterable[tuple[float, float]]) -> str:
    """The mean of each score."""
    return " / ".join(f"{fmean(column):.3f}" for column in zip(*pairs, strict=True))


def noise(system: str, outcomes: bool) -> float:
    """The share of a random half of the events that is novel to a model of the other half."""
    items = ["\n".join(event) for event in events(public.lines(system))]
    random.Random(0).shuffle(items)
    half = len(items) // 2
    model = mc.cluster(items[:half], mc.metrics.Log(outcomes=outcomes))
    return float((model.predict(items[half:]) == NOVEL).mean())


def main() -> None:
    # For each system: its messages, then its raw lines.
    logs = [[load(system, raw) for raw in (False, True)] for system in public.LOG_SYSTEMS]
    settings = [partial(ours, outcomes=outcomes) for outcomes in (False, True)]
    found = [
        [scores(truth, tool(lines)) for tool in settings for lines, truth in both] for both in logs
    ]
    rows = [
        [system, *(_cell([pair]) for pair in pairs)]
        for system, pairs in zip(public.LOG_SYSTEMS, found, strict=True)
    ]
    rows.append([f"**{cell}**" for cell in ("mean", *map(_cell, zip(*found, strict=True)))])
    for name, tool in PEERS.items():
        found = [[scores(truth, tool(lines)) for lines, truth in both] for both in logs]
        rows.append([f"{name}, mean", *map(_cell, zip(*found, strict=True)), "", ""])
    header = ["system", "messages", "raw lines", "messages, by outcome", "raw lines, by outcome"]
    pages.write("quality.md", "logs", pages.table(header, rows))

    shares = [
        [
            *(text_accuracy(truth, tool(messages)) for tool in (our_patterns, drain_patterns)),
            rule_accuracy(raw),
        ]
        for (messages, truth), (raw, _) in logs
    ]
    shares.append([fmean(column) for column in zip(*shares, strict=True)])
    named = zip([*public.LOG_SYSTEMS, "mean"], shares, strict=True)
    rows = [[name, *(f"{share:.3f}" for share in own)] for name, own in named]
    header = ["system", "text of patterns", "text of Drain3's", "rules"]
    pages.write("quality.md", "patterns", pages.table(header, rows))

    systems = [*public.LOG_SYSTEMS, "Hadoop_full"]
    rows = [[name, *(f"{noise(name, on):.2%}" for on in (False, True))] for name in systems]
    pages.write("quality.md", "noise", pages.table(["log", "bare templates", "by outcome"], rows))


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
