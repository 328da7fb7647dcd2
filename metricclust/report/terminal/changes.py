"""What a comparison found, and what an update did, for a terminal."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from metricclust._core.text import as_text, clip, clip_words, plural, safe
from metricclust._core.wording import either
from metricclust.engine.model.clusters import Clusters
from metricclust.engine.model.ids import Changes
from metricclust.metrics.protocol import Metric
from metricclust.report.comparison import Change, Comparison, SideTotals
from metricclust.report.facts import unit
from metricclust.report.terminal import LEVEL_STYLES, fails_quietly, new_domains
from metricclust.report.terminal.headings import Headed, Headings
from metricclust.report.terminal.layout import Line, Listing, render
from metricclust.times import periods
from metricclust.times.clock import stamp

_VALUES_SHOWN = 3
_LONGEST_VALUE = 120
_TWO_RUNS = "These look like two runs of one job, so they are compared by count"


def of_comparison(found: Comparison, width: int = 100, color: bool = False) -> str:
    return render(_lines(found, width), width, color)


def _lines(found: Comparison, width: int) -> Iterator[Line]:
    counts = {name: n for name, n in found.counts.items() if n and name != "same"}
    n_changed, n_clusters = sum(counts.values()), sum(found.counts.values())
    listed = ", ".join(f"{n:,} {name}" for name, n in counts.items())
    changed = f"{n_changed:,} of {plural(n_clusters, 'cluster')} changed: {listed}"
    headline = changed if counts else f"No change in {plural(n_clusters, 'cluster')}"
    yield Text(new_domains.headline(headline, bool(counts), found.n_new_domains), "bold")
    yield from (_side("Before:", found.before, found), _side("After: ", found.after, found))
    yield _TWO_RUNS if found.by == "count" else f"Rates are compared by {found.by}"
    yield from map(safe, found.notes)
    yield from new_domains.lines(found.new_domains, found.n_new_domains, width)
    if found.changed:
        yield ""
        yield from _listing(found.changed, found.metric, width)
        yield from _more(n_changed - len(found.changed))
    if found.with_values:
        title = Text("The same rate, but other values", "bold")
        yield ""
        yield (title.append(f": {plural(found.n_with_values, 'cluster')}", "not bold"))
        yield from _listing(found.with_values, found.metric, width)
        yield from _more(found.n_with_values - len(found.with_values))


def _side(title: str, side: SideTotals, found: Comparison) -> str:
    text = f"{title} {plural(side.rows, unit(found.metric))}"
    text += f" of {safe(side.name)}" * bool(side.name)
    if side.period is None:
        return text
    length = f" ({periods.in_words(side.period.seconds)})" * (found.by == "time")
    return f"{text}, {side.period}{length}"


def _more(n: int) -> list[str]:
    return [f"and {n:,} more; {either('top=None', '--top all')} lists them"] * bool(n)


def _listing(changes: Sequence[Change], metric: Metric, width: int) -> Iterator[Text]:
    heads = ["cluster", "change", "before", "after"]
    rows = [
        [Text(str(c.id), "dim"), _change(c), Text(f"{c.before:,}"), Text(f"{c.after:,}")]
        for c in changes
    ]
    if any(change.severity for change in changes):
        heads.append("level")
        for row, level in zip(rows, (change.severity or "" for change in changes), strict=True):
            row.append(Text(level, LEVEL_STYLES.get(level, "")))
    listing = Listing([*heads, "pattern"], rows, width)
    headings = Headings(list(map(_headed, changes)), metric)
    return listing.filled(_details(listing, change, headings) for change in changes)


def _headed(change: Change) -> Headed:
    """A lone line has nothing to generalize, and its values are what a reader wants."""
    size, example = change.before + change.after, change.example.rstrip()
    heading = example if size == 1 and "\n" not in example else change.pattern
    return Headed(change.id, size, change.pattern, heading, change.example)


def _change(change: Change) -> Text:
    text = Text(change.change, "dim" if change.change == "same" else "bold")
    if change.factor and change.change in ("up", "down"):
        times = max(change.factor, 1 / change.factor)
        text.append(f" {times:,.{int(times < 10)}f}×")
    return text


def _when(change: Change) -> str:
    if change.began is None:
        return ""
    word = {"new": "first at", "gone": "last at"}.get(change.change, "since")
    return f"{word} {stamp(change.began)[-len('12-31 23:59:59') :]}"


def _details(listing: Listing, change: Change, headings: Headings) -> list[Text]:
    lines = headings.lines(listing, headed := _headed(change))
    lines = listing.pattern(change.name) + lines if change.name else lines
    if not (headed.size == 1 or change.example == change.pattern or change.remarks):
        example = clip_words(headings.example(headed), 3 * listing.room - 30)
        if headings.metric.takes != "event" or any("<*>" in line.plain for line in lines):
            lines += listing.aside(Text(safe(example)))
    if fails_quietly(change.severity, change.failure):
        lines += listing.aside(Text(f"failure: {safe(change.failure or '')}"))
    for remark in change.remarks[:_VALUES_SHOWN]:
        lines += listing.aside(Text(safe(clip(remark, _LONGEST_VALUE))))
    return lines + (listing.aside(Text(when)) if (when := _when(change)) else [])


def of_update(
    old: Clusters,
    model: Clusters,
    changes: Changes | None,
    left_out: list[str],
    top: int | None,
    width: int,
) -> str:
    changes = changes or Changes((), {}, {})
    row, seen = unit(model.metric), int(model.leader_counts.sum())
    empty = "".join(f" {sentence}" for sentence in left_out)
    lines = [
        f"Added {plural(seen - int(old.leader_counts.sum()), row)}.{empty} The model has "
        f"{plural(seen, row)} in {plural(model.n_clusters, 'cluster')} "
        f"(before: {old.n_clusters:,}).",
        f"{len(changes.new):,} new, {len(changes.merged):,} merged, {len(changes.split):,} split.",
    ]
    sections = {
        "New": (model, dict.fromkeys(changes.new, "")),
        "Merged": (model, {at: f"from {_ids(ids)}: " for at, ids in changes.merged.items()}),
        "Split": (old, {at: f"into {_ids(ids)}: " for at, ids in changes.split.items()}),
    }
    for title, (result, remarks) in sections.items():
        if remarks:
            lines += ["", title, *_remarked(result, remarks, top, f"{row}s", width)]
    return "\n".join(lines)


def _ids(ids: tuple[int, ...]) -> str:
    return ", ".join(map(str, ids[:6])) + (f" and {len(ids) - 6:,} more" if len(ids) > 6 else "")


def _remarked(
    result: Clusters, remarks: dict[int, str], top: int | None, rows: str, width: int
) -> Iterator[str]:
    sizes = zip(result.ids.tolist(), result.sizes.tolist(), strict=True)
    shown = [(label, size) for label, size in sizes if label in remarks][:top]
    yield f"{'cluster':>7}  {rows:>11}  pattern"
    patterns = result.patterns_of([label for label, _ in shown])
    for (label, size), pattern in zip(shown, patterns, strict=True):
        start = f"{label:>7}  {size:>11,}  {remarks[label]}"
        yield start + clip(safe(as_text(pattern)), max(20, width - len(start)))
    if len(remarks) > len(shown):
        yield f"and {len(remarks) - len(shown):,} more; --top all lists them"
