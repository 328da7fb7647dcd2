"""How well log lines are grouped by statement, beside Drain3 and tipping, all on their defaults.

    METRICCLUST_DATA=... python -m benchmarks.quality_logs

A cluster is right if it holds exactly the lines of one labelled template. Grouping accuracy is the
share of lines in right clusters. The F1 over groups counts each cluster and template once.
"""

import sys
from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean

import metricclust as mc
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


def _print_row(name: str, pairs: Sequence[tuple[float, ...]]) -> None:
    print(f"| {name} | " + " | ".join(f"{a:.3f} / {b:.3f}" for a, b in pairs) + " |")


def main() -> None:
    for title, raw in (("messages", False), ("raw lines", True)):
        logs = {system: load(system, raw) for system in public.LOG_SYSTEMS}
        print(f"\nGrouping accuracy / F1 over groups\n\n| {title} | {' | '.join(TOOLS)} |")
        print("|---" * (len(TOOLS) + 1) + "|")
        table = []
        for system, (lines, truth) in logs.items():
            table.append([scores(truth, tool(lines)) for tool in TOOLS.values()])
            _print_row(system, table[-1])
        columns = zip(*table, strict=True)
        _print_row("mean", [tuple(map(fmean, zip(*column, strict=True))) for column in columns])


if __name__ == "__main__":
    try:
        main()
    except FileNotFoundError as error:
        sys.exit(str(error))
