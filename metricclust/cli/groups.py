"""The groups of options that several commands share."""

from argparse import ArgumentError, ArgumentParser
from collections.abc import Callable, Sequence
from typing import Any

from metricclust._core.errors import InputError
from metricclust.cli import values
from metricclust.io import INPUT_FORMATS, OUTPUT_FORMATS
from metricclust.metrics import BUILT_IN
from metricclust.metrics.options import BUILT_IN_OPTIONS, Option
from metricclust.report import SORTS, TOP


def add_options(parser: ArgumentParser, metric: str, options: Sequence[Option]) -> None:
    group = parser.add_argument_group(f"the metric {metric}")
    for option in options:
        settings: dict[str, Any] = {"action": "store_const", "const": option.sets}
        if option.sets is None:
            action, parse = "append" if option.collect else "store", values.of_metric(option.parse)
            settings = {"action": action, "type": parse, "metavar": option.value}
        text = option.help.replace("%", "%%") + "; may be repeated" * bool(option.collect)
        try:
            group.add_argument(option.flag, dest=option.flag, help=text, **settings)
        except ArgumentError:
            raise InputError(
                f"{metric} cannot have the option {option.flag}: it is taken"
            ) from None
    parser.set_defaults(metric_options=[*(parser.get_default("metric_options") or ()), *options])


def add_group(parser: ArgumentParser, title: str) -> Callable[..., None]:
    """A way to add options: the flags, the name of the value (None for a switch), the help."""
    group = parser.add_argument_group(title)

    def add(flags: str, value: str | None, text: str, many: bool = False, **settings: Any) -> None:
        if many:
            settings |= {"action": "append", "default": []}
        settings = {"metavar": value, **settings} if value else {"action": "store_true", **settings}
        group.add_argument(*flags.split(), help=text + "; may be repeated" * many, **settings)

    return add


# fmt: off
def add_clustering(parser: ArgumentParser) -> None:
    add_metric(parser)
    add = add_group(parser, "clusters")
    add("--height", "H", "merge clusters that are at most H apart (default: the metric's own, "
        "or one from a sample); with several, --output has a column of labels for each",
        type=values.distance, many=True)
    add("-k --n-clusters", "K", "make K clusters, instead of cutting at a height",
        type=values.count)
    add("--linkage", "average|single|complete", "how far apart two clusters are: the mean distance "
        "between their items (the default), the least or the greatest",
        choices=("average", "single", "complete"), default="average")
    add("--refine", None, "with -k: move each item to the group that fits it best, so that "
        "outliers do not use up the clusters")
    add("--min-size", "N", "smaller clusters are noise, labelled -1", type=values.count, default=1)
    add("--radius", "R|auto", "let items within R of a leader follow it: faster, and no longer "
        "exact (default: 0)", type=values.radius, default=0)
    add("--max-leaders", "N", "the most leaders that --radius auto leaves (default: 20000)",
        type=values.count, default=20_000)
    add("--order", "canonical|input", "scan in an order that ignores the input's (the default), "
        "or as given", choices=("canonical", "input"), default="canonical")
    add("--unweighted", None, "count each leader once, as the paper does")
    add("--id", "NAME", "a column that is not compared, and names a leaf of --tree for each row")
    add_input(parser)


def add_metric(parser: ArgumentParser, declare: bool = True) -> None:
    add = add_group(parser, "metric")
    add("-m --metric", "NAME", f"{', '.join(BUILT_IN)}, or your own as module:function "
        "(default: auto, which picks one that suits the input)")
    if declare:
        add("--triangle", None, "your function obeys the triangle inequality, so calls may be "
            "saved; 'metricclust check' tests that")
    for names, options in BUILT_IN_OPTIONS.items():
        add_options(parser, names, options)


def add_model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from 'cluster --save'")
    add = add_group(parser, "metric")
    add("-m --metric", "module:function", "your own metric again; a model holds no code")
    add("--triangle", None, "as given to 'cluster'")


def add_input(parser: ArgumentParser, weights: bool = True) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", default=[],
                        help="lines or a table, compressed or not, or a folder or a tar file of "
                        "those; - is standard input")
    add = add_group(parser, "input")
    add("-c --column", "NAME", "a column to compare; a.b for nested JSON", many=True,
        dest="columns")
    add("--ignore", "NAME", "a column to leave out", many=True)
    if weights:
        add("--weight-column", "NAME", "a column that says how many times each row counts")
    add("--time-column", "NAME", "a column of times; logs and Zeek logs need none")
    add("--format", "FORMAT", f"{', '.join(INPUT_FORMATS)}, or that of a log, such as syslog or "
        "dnsmasq (default: from the file)")
    add("--parse", "REGEX", "make columns of the named groups in each line, such as "
        "'(?P<client>\\S+) asked (?P<query>\\S+)'")
    add("--encoding", "NAME", "such as cp1252 or utf-16 (default: utf-8)",
        default="utf-8")
    add("--record-start", "REGEX", "log: an event starts at each line that matches (default: "
        "stack traces join the line above)")
    add = add_group(parser, "choosing rows")
    add("--where", "NAME=VALUE", "by a column, or by a field or the level of a log's lines; also "
        "NAME!=VALUE, NAME~REGEX and NAME!~REGEX", many=True)
    add("--since", "TIME", "from this time on, such as '2024-03-01 14:30' or 14:30, or 1h for the "
        "last hour of the rows")
    add("--until", "TIME", "before this time")
    add("--allow", "FILE", "dns: leave out the hosts of these known domains, such as a Tranco list")
    add = add_group(parser, "tables, where the file is ambiguous")
    add("--separator", "CHAR", "what parts the cells")
    add("--quotes", "cells|text", "whether quotes enclose cells, or are only text",
        choices=("cells", "text"))
    add("--header-row", "N", "the line that names the columns", type=values.count)
    add("--no-header", None, "no line does: they are column_1, column_2 and so on",
        action="store_const", const=0, dest="header_row")
    add("--sheet", "NAME", "a sheet of a workbook", many=True)
    add("--decimal", ".|,", "the decimal mark", choices=(".", ","))
    add("--date-format", "FORMAT", "how dates are written, such as %%d/%%m/%%Y", many=True)
    add("--as-number", "NAME", "read a column as numbers", many=True)
    add("--as-text", "NAME", "gower: compare a column of numbers as labels", many=True)


def add_output(parser: ArgumentParser, remark: str, default: str | None = None,
               what: str = "every row with its result") -> Callable[..., None]:
    add = add_group(parser, "results")
    add("-o --output", "FILE", f"write {what}: .csv, .tsv, .jsonl, .parquet or .xlsx {remark}",
        default=default)
    add("--output-format", "FORMAT", f"{', '.join(OUTPUT_FORMATS)} (default: from the file's name, "
        "or csv)", choices=OUTPUT_FORMATS)
    return add


def add_slots(add: Callable[..., None]) -> None:
    add("--slots", None, "log: the output gets the values of each <*>, as a JSON list")


def add_redact(add: Callable[..., None]) -> None:
    add("--redact", "REGEX", "keep this out of the model, the report and the summary, as passwords "
        "and tokens always are", many=True)


def add_results(parser: ArgumentParser) -> Callable[..., None]:
    add = add_output(parser, "(- is standard output)")
    add_slots(add)
    add("--clusters", "FILE", "write one row for each cluster, in the same formats")
    add("--report", "FILE.html", "write a page to explore the clusters, which works offline")
    add_redact(add)
    add("--show", "NAME", "give each cluster's commonest values of another column, of a field of a "
        "log's lines, or of the word file", many=True)
    add("--sort", "ORDER", f"{', '.join(SORTS)} (default: size)", choices=SORTS, default="size")
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    return add


def add_resources(parser: ArgumentParser, memory: bool = False, scheduler: bool = True) -> None:
    add = add_group(parser, "resources")
    add("--workers", "N|all", "threads for a built-in metric (default: all cores), or processes "
        "for your own (default: 1)", type=values.workers)
    if memory:
        add("--max-memory", "SIZE", "the distinct items must fit in it; with less, linking takes "
            "longer but gives the same result (default: 4GB)", type=values.size, default="4GB")
    if scheduler:
        add("--scheduler", "ADDRESS|local", "run on a Dask cluster; local starts one here")
# fmt: on
