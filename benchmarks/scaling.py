"""How time and memory grow with the number of names."""

from functools import partial

import metricclust as mc
from benchmarks import measure, pages
from datasets import names, public

SIZES = [10_000, 30_000, 100_000, 300_000, 1_000_000, 3_000_000, 10_000_000]
#: The plot has all sizes. The table leaves those between to `peers`.
TABULATED = [10_000, 100_000, 3_000_000, 10_000_000]
#: Title -> options, and the most names to try.
JOBS = {
    "height 1": ({"height": 1}, 10_000_000),
    "height 2": ({"height": 2}, 10_000_000),
    "height 3": ({"height": 3}, 1_000_000),
    "whole tree": ({"n_clusters": 100}, 100_000),
}


def run(size: int, options: dict[str, int]) -> float:
    """Seconds."""
    items = public.lines("tranco_1m", size)
    items += names.generate(size - len(items))
    mc.cluster(items[:5000], "edit", **options)  # Compile first.
    return measure.timed(partial(mc.cluster, items, "edit", **options))[1]


def plot(found: dict[str, dict[int, tuple[float, float]]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    for at, (axes, label) in enumerate(
        zip(figure.subplots(1, 2), ("seconds", "peak GB"), strict=True)
    ):
        for (title, runs), colour in zip(found.items(), pages.COLOURS, strict=False):
            done = {size: figures[at] for size, figures in runs.items()}
            axes.loglog(list(done), list(done.values()), "o-", color=colour, label=title)
        axes.set(xlabel="names", ylabel=label)
        axes.yaxis.set_major_formatter("{x:g}")
        axes.grid(alpha=0.25)
    figure.axes[0].legend(frameon=False)
    pages.save(figure, "scaling")


def cell(figures: tuple[float, float] | None) -> str:
    if figures is None:
        return ""
    seconds, peak = figures
    return f"{measure.seconds(seconds)} s, {peak:.1f} GB"


def main() -> None:
    found = {
        title: {size: measure.isolated(run, size, options) for size in SIZES if size <= most}
        for title, (options, most) in JOBS.items()
    }
    rows = [[f"{size:,}", *(cell(runs.get(size)) for runs in found.values())] for size in TABULATED]
    pages.write("performance.md", "scaling", pages.table(["names", *JOBS], rows))
    plot(found)


if __name__ == "__main__":
    main()
