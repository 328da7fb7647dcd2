"""The groups of options that several commands share."""

from argparse import Action, ArgumentError, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Collection, Sequence
from typing import Any, NoReturn

from metricclust._core.errors import InputError
from metricclust.cli import values
from metricclust.io import INPUT_FORMATS, OUTPUT_FORMATS
from metricclust.metrics import BUILT_IN
from metricclust.metrics.options import BUILT_IN_OPTIONS, Option
from metricclust.report import SORTS, TOP

ARGUMENTS, COMMON = "arguments", "common options"


class Parser(ArgumentParser):
    """A parser whose help lists the arguments and the `common` options before all others."""

    def __init__(self, common: Collection[str] = (), **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **settings
        )
        self.common = common
        #: The arguments and options under each title of the help, in the help's order.
        self.sections: dict[str, list[Action]] = {ARGUMENTS: [], COMMON: []}
        self._groups = {title: self.add_argument_group(title) for title in self.sections}

    def add_to(self, title: str, *flags: str, **settings: Any) -> None:
        """`add_argument`, under this title of the help unless it is a common option."""
        if flags[-1] in self.common:
            title = COMMON
        if title not in self.sections:
            self.sections[title], self._groups[title] = [], self.add_argument_group(title)
        self.sections[title].append(self._groups[title].add_argument(*flags, **settings))

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"metricclust: error: {message}\nTry '{self.prog} --help'.\n")


def add_options(parser: Parser, metric: str, options: Sequence[Option]) -> None:
    title = f"options of the metric {metric}"
    for option in options:
        settings: dict[str, Any] = {"action": "store_const", "const": option.sets}
        if option.sets is None:
            action, parse = "append" if option.collect else "store", values.of_metric(option.parse)
            settings = {"action": action, "type": parse, "metavar": option.value}
        text = option.help.replace("%", "%%") + "; may be repeated" * bool(option.collect)
        try:
            parser.add_to(title, option.flag, dest=option.flag, help=text, **settings)
        except ArgumentError:
            raise InputError(
                f"{metric} cannot have the option {option.flag}: it is taken"
            ) from None
    parser.set_defaults(metric_options=[*(parser.get_default("metric_options") or ()), *options])


def add_group(parser: Parser, title: str) -> Callable[..., None]:
    """A way to add options: the flags, the name of the value (None for a switch), the help."""

    def add(flags: str, value: str | None, text: str, many: bool = False, **settings: Any) -> None:
        if many:
            settings |= {"action": "append", "default": []}
        settings = {"metavar": value, **settings} if value else {"action": "store_true", **settings}
        parser.add_to(title, *flags.split(), help=text + "; may be repeated" * many, **settings)

    return add


# fmt: off
def add_clustering(parser: Parser, writes: bool = True) -> None:
    add_metric(parser)
    add = add_group(parser, "clusters")
    add("--height", "H", "merge clusters that are at most H apart (default: the metric's own, "
        "or one from a sample)"
        + "; with several, --output has a column of labels for each" * writes,
        type=values.distance, many=True)
    add("-k --n-clusters", "K", "make K clusters, instead of cutting at a height; auto chooses K "
        "by the mean silhouette", type=values.count_or_auto)
    add("--linkage", "average|single|complete", "the distance between two clusters: the mean (the "
        "default), minimum or maximum distance between their items",
        choices=("average", "single", "complete"), default="average")
    add("--refine", None, "with -k: reassign items to the best of K clusters, as k-means does, so "
        "that outliers do not use up the clusters")
    add("--min-size", "N", "smaller clusters are noise, labelled -1", type=values.count, default=1)
    add("--radius", "R|auto", "represent all items within R of a leader by that leader, which is "
        "faster but approximate (default: 0, exact)", type=values.radius, default=0)
    add("--max-leaders", "N", "the maximum number of leaders for --radius auto (default: 20000)",
        type=values.count, default=20_000)
    add("--max-calls", "N", "compute at most N distances, and choose the radius to suit",
        type=values.count)
    add("--order", "canonical|input", "scan in an order that is independent of the input's (the "
        "default), or in input order", choices=("canonical", "input"), default="canonical")
    add("--unweighted", None, "count each leader once, as the paper does")
    add("--id", "NAME", "a column of row ids; it is not compared"
        + ", and names the leaves of --tree" * writes)
    add_input(parser)


def add_metric(parser: Parser, declare: bool = True) -> None:
    add = add_group(parser, "metric")
    add("-m --metric", "NAME", f"{', '.join(BUILT_IN)}, or your own as module:function "
        "(default: auto, which picks one that suits the input)")
    if declare:
        add("--triangle", None, "declare that your function obeys the triangle inequality, which "
            "saves calls; 'metricclust check' tests this")
        add_cache(add)


def add_cache(add: Callable[..., None]) -> None:
    add("--cache", "FILE", "keep your function's distances in this file, so that a later or "
        "restarted job computes only the new ones")


def add_metric_options(parser: Parser) -> None:
    for names, options in BUILT_IN_OPTIONS.items():
        add_options(parser, names, options)


def add_model(parser: Parser) -> None:
    parser.add_to(ARGUMENTS, "model", metavar="MODEL", help="a file from 'cluster --save'")
    add = add_group(parser, "metric")
    add("-m --metric", "module:function", "your own metric again, as a model stores no code")
    add("--triangle", None, "as given to 'cluster'")
    add_cache(add)


def add_input(parser: Parser, weights: bool = True) -> None:
    parser.add_to(ARGUMENTS, "files", nargs="*", metavar="FILE", default=[],
                  help="a file of lines or a table, compressed or not, or a folder or tar archive "
                  "of such files; - is standard input")
    add = add_group(parser, "input")
    add("-c --column", "NAME", "a column to compare; a.b for nested JSON", many=True,
        dest="columns")
    add("--ignore", "NAME", "a column to leave out", many=True)
    if weights:
        add("--weight-column", "NAME", "a column with each row's count")
    add("--time-column", "NAME", "a column of timestamps; not needed for logs")
    add("--format", "FORMAT", f"{', '.join(INPUT_FORMATS)}, or a log format such as syslog or "
        "dnsmasq (default: detected)")
    add("--parse", "REGEX", "make columns of the named groups in each line, such as "
        "'(?P<client>\\S+) asked (?P<query>\\S+)'")
    add("--encoding", "NAME", "the text encoding, such as cp1252 or utf-16 (default: utf-8)",
        default="utf-8")
    add("--record-start", "REGEX", "log: an event starts at each line that matches (default: "
        "stack traces join the line above)")
    add = add_group(parser, "filters")
    add("--where", "NAME=VALUE", "keep the rows with this value in a column or log field; also "
        "NAME!=VALUE, NAME~REGEX and NAME!~REGEX", many=True)
    add("--since", "TIME", "keep the rows from this time on, such as '2024-03-01 14:30' or 14:30, "
        "or 1h for the last hour of the input")
    add("--until", "TIME", "keep the rows before this time")
    add("--allow", "FILE", "dns: leave out the hosts of these known domains, such as a Tranco list")
    add = add_group(parser, "ambiguous tables")
    add("--separator", "CHAR", "the column separator")
    add("--quotes", "cells|text", "whether quotes enclose cells, or are ordinary text",
        choices=("cells", "text"))
    add("--header-row", "N", "the number of the header line", type=values.count)
    add("--no-header", None, "there is no header; columns are column_1, column_2 and so on",
        action="store_const", const=0, dest="header_row")
    add("--sheet", "NAME", "the sheet of a workbook to read", many=True)
    add("--decimal", ".|,", "the decimal mark", choices=(".", ","))
    add("--date-format", "FORMAT", "the date format, such as %%d/%%m/%%Y", many=True)
    add("--as-number", "NAME", "read a column as numbers", many=True)
    add("--as-text", "NAME", "gower: compare a column of numbers as categories", many=True)


def add_output(parser: Parser, remark: str, default: str | None = None,
               what: str = "every row with its result") -> Callable[..., None]:
    add = add_group(parser, "results")
    add("-o --output", "FILE", f"write {what}: .csv, .tsv, .jsonl, .parquet or .xlsx {remark}",
        default=default)
    add("--output-format", "FORMAT", f"{', '.join(OUTPUT_FORMATS)} (default: from the file's name, "
        "or csv)", choices=OUTPUT_FORMATS)
    return add


def add_slots(add: Callable[..., None]) -> None:
    add("--slots", None, "log: add the values of each <*> to the output, as a JSON list")


def add_redact(add: Callable[..., None]) -> None:
    add("--redact", "REGEX", "remove matching text from the model, the report and the summary; "
        "passwords and tokens are always removed", many=True)


def add_results(parser: Parser) -> Callable[..., None]:
    add = add_output(parser, "(- is standard output)")
    add_slots(add)
    add("--clusters", "FILE", "write one row for each cluster, in the same formats, or as Markdown "
        "(.md) for a ticket")
    add("--report", "FILE.html", "write an interactive HTML report, which works offline")
    add_redact(add)
    add("--show", "NAME", "list each cluster's most common values of a column or log field, or of "
        "'file' for its input files", many=True)
    add("--sort", "ORDER", f"{', '.join(SORTS)} (default: size)", choices=SORTS, default="size")
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    return add


def add_resources(parser: Parser, memory: bool = False, scheduler: bool = True) -> None:
    add = add_group(parser, "resources")
    add("--workers", "N|all", "threads for a built-in metric (default: all cores), or processes "
        "for your own (default: 1)", type=values.workers)
    if memory:
        add("--max-memory", "SIZE", "the memory budget; the distinct items must fit, and beyond "
            "that it affects only speed (default: 4GB)", type=values.size, default="4GB")
    if scheduler:
        add("--scheduler", "ADDRESS|local", "run on a Dask cluster; local starts one for this job")
# fmt: on
