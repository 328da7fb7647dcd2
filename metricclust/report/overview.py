"""What a run was and what to know about it, in sentences that every view shares."""

from __future__ import annotations

import numpy as np

from metricclust._core.text import number, plural, share
from metricclust._core.wording import argument, either
from metricclust.engine.model.predict import NOISE, NOVEL
from metricclust.engine.model.silhouettes import CLEAR, UNCLEAR
from metricclust.report import heights
from metricclust.report.facts import Facts, unit
from metricclust.times.clock import stamp

_NEARLY_ALL = 0.9
_SCORES_SHOWN = 6


def totals(facts: Facts) -> str:
    """`53,615 rows, 1,651 distinct, in 902 clusters`."""
    empty = 0 if facts.of_events else facts.unlabelled  # A blank line is a row, but no event.
    rows = plural(int(facts.sizes.sum()) + empty, unit(facts.metric))
    n_clusters, known = int(np.count_nonzero(facts.sizes[:NOVEL])), facts.result.n_clusters
    some = f"{n_clusters:,} of the model's " if n_clusters < known else ""
    distinct = f"{int(facts.distinct.sum()):,} distinct"
    masked = " once masked" if facts.metric.counts_forms else ""
    return f"{rows}, {distinct}{masked}, in {some}{plural(known, 'cluster')}"


def settings(facts: Facts) -> str:
    """`Metric dns, height 0.2, radius 0: exact`."""
    result = facts.result
    if result.refined:
        groups = f"{plural(result.n_clusters, 'refined group')}, radius {number(result.radius)}"
        return f"Metric {result.metric.name}, {groups}: no longer a cut of the tree"
    if result.error_bound == 0:
        exactness = "exact"
    else:
        bound, kind = result.error_bound, "mean " * (result.linkage == "average")
        error = "no error bound" if bound is None else f"{kind}distances within {number(bound)}"
        exactness = f"approximate ({plural(result.n_leaders, 'leader')}, {error})"
    cut = f"height {number(result.height)}, radius {number(result.radius)}"
    linkage = "" if result.linkage == "average" else f"{result.linkage} link, "
    return f"Metric {result.metric.name}, {linkage}{cut}: {exactness}"


def redactions(facts: Facts) -> list[str]:
    n = facts.n_redacted
    return [f"Redacted: {plural(n, 'credential')}, here and in any model or report"] * bool(n)


def quality(facts: Facts) -> list[str]:
    """The mean silhouette of a cut that was chosen from the data, and that of its best rivals."""
    judgement, chosen = facts.result.model.judgement, facts.result.n_clusters
    if judgement is None or judgement.mean is None:
        return []
    mean = f"Mean silhouette {judgement.mean:.2f}"
    if judgement.sampled:
        mean += f", on a sample of {judgement.sampled:,} distinct items"
    if facts.result.model.leaders.radius and judgement.leaders:
        mean += ", with each item in its leader's place"
    if judgement.mean <= UNCLEAR:
        mean += ": the data show no clear groups"
    elif judgement.mean < CLEAR:
        mean += ": the groups are weak, and may be due to chance"
    scores = judgement.scores
    rivals = sorted(scores, key=lambda k: (k != chosen, -scores[k]))[:_SCORES_SHOWN]
    listed = ", ".join(
        f"{scores[k]:.2f} at {k:,}{' (chosen)' * (k == chosen)}" for k in sorted(rivals)
    )
    return [mean, *[f"By number of clusters: {listed}"] * (len(rivals) > 1)]


def notes(facts: Facts) -> list[str]:
    """The time covered, the rows in no cluster, and whatever was not counted."""
    activity, sizes, row = facts.activity, facts.sizes, unit(facts.metric)
    found = [*filter(None, [facts.reason]), *facts.metric.notes()]
    found += quality(facts)
    if decisions := facts.result.model.decisions:
        edits = plural(sum(pin.edited for pin in decisions.pins), "edited row")
        found.append(f"Corrected by {edits} of a mapping")
    if activity.n_bins:
        found.append(f"From {stamp(activity.first.min())} to {stamp(activity.last.max())}")
    found += facts.remarks
    if facts.stand_ins:
        found.append("A saved model keeps one example for each leader: those are the members here")
    if (seen := int(facts.result.leader_counts.sum())) != sizes.sum():
        found.append(f"Sizes are of these {row}s alone; the model has seen {seen:,}")
    if sizes[NOISE]:
        small = f"in clusters of fewer than {facts.result.min_size:,}"
        found.append(f"Noise: {plural(int(sizes[NOISE]), row)} {small}")
    if sizes[NOVEL]:
        found.append(f"Novel: {plural(int(sizes[NOVEL]), row)} near no cluster")
    if facts.unlabelled and facts.of_events:
        found.append(f"In no cluster: {plural(facts.unlabelled, 'blank line')}")
    elif facts.unlabelled:
        found.append(f"In no cluster: {plural(facts.unlabelled, 'row')} with an empty key")
    found += redactions(facts)
    for name, values in facts.context.items():
        if not values.complete:
            found.append(f"Too many distinct values in {name} to hold: the rarest are not counted")
    return found


def hints(facts: Facts) -> list[str]:
    """What to try next."""
    result = facts.result
    sizes, total = result.sizes, int(result.sizes.sum())
    if len(sizes) < 2 or result.min_size > 1 or result.refined or sizes[0] < _NEARLY_ALL * total:
        return []
    # One item that is often repeated fills a cluster too, but nothing would split it.
    if 2 * np.count_nonzero(result.leader_labels == result.ids[0]) <= result.n_leaders:
        return []
    size = suggested_min_size(sizes)
    options = f"{argument('n_clusters')} with {argument('min_size', size)}"
    return [
        f"One cluster has {share(int(sizes[0]), total)} of the {unit(facts.metric)}s. To divide "
        f"the bulk, try {argument('n_clusters')} with {either('refine=True', '--refine')}.",
        f"If the others are outliers, try {options}, which counts them as noise.",
    ]


def suggested_min_size(sizes: np.ndarray) -> int:
    """The least round size that is above the second largest cluster and 2% of the rows."""
    floor = max(int(np.sort(sizes)[-2]) + 1, sizes.sum() / 50)
    return next(size for k in range(20) for m in (1, 2, 5) if (size := m * 10**k) >= floor)


def nearby(facts: Facts) -> tuple[list[tuple[float, int]], str]:
    """Heights with their numbers of clusters, and what those figures leave out."""
    result = facts.result
    counts = heights.nearby(result, facts.tree)
    caveats = []
    if result.refined:
        caveats.append("These are cuts of the tree, before refining.")
    elif result.min_size > 1:
        caveats.append("Small clusters are counted too.")
    elif dict(counts)[heights.used(result)] != result.n_clusters:
        caveats.append(f"The cut for {result.n_clusters:,} falls among merges of equal height.")
    if counts[-1][0] == heights.used(result) and counts[-1][1] > 1:
        caveats.append("The tree was built no higher.")
    return counts, " ".join(caveats)
