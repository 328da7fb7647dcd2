"""How well log lines are grouped by statement, beside Drain3 and tipping, all on their defaults.

    METRICCLUST_DATA=... python -m benchmarks.quality_logs

A cluster is right if it holds exactly the lines of one labelled template. Grouping accuracy is the
share of lines in right clusters. The F1 over groups counts each cluster and template once.
The table is written into docs/logs.md.
"""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from statistics import fmean

import metricclust as mc
from benchmarks import pages
from datasets import public

Labels = Sequence[Hashable]


def ours(lines: list[str]) -> Labels:
    return mc.cluster(lines, "log").labels.tolist()


def drain(lines: list[str]) -> Labels:
    from drain3 import TemplateMiner
    from drain3.template_miner_config import TemplateMinerConfig

    miner = TemplateMiner(config=TemplateMinerConfig())
    return [miner.add_log_message(line)["cluster_id"] for line in lines]


def tip(lines: list[str]) -> Labels:
    import tipping

    return tipping.parse(lines, return_templates=False, return_masks=False)[0]


TOOLS: dict[str, Callable[[list[str]], Labels]] = {
    "metricclust": ours,
    "Drain3": drain,
    "tipping": tip,
}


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


def main() -> None:
    # For each system: its messages, then its raw lines.
    logs = [[load(system, raw) for raw in (False, True)] for system in public.LOG_SYSTEMS]
    rows = []
    for name, tool in TOOLS.items():
        found = [[scores(truth, tool(lines)) for lines, truth in both] for both in logs]
        means = [_cell(column) for column in zip(*found, strict=True)]
        if tool is ours:
            for system, both in zip(public.LOG_SYSTEMS, found, strict=True):
                rows.append([system, *(_cell([pair]) for pair in both)])
            rows.append([f"**{cell}**" for cell in ("mean", *means)])
        else:
            rows.append([f"{name}, mean", *means])
    pages.write("logs.md", "quality", pages.table(["system", "messages", "raw lines"], rows))


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
