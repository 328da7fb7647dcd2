"""The commands' options and help. Nothing heavy is imported, so that help is instant."""

import sys
import textwrap
from argparse import ArgumentError, ArgumentParser, Namespace, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from metricclust import __version__
from metricclust._core.errors import InputError
from metricclust.cli import values
from metricclust.io import INPUT_FORMATS, OUTPUT_FORMATS
from metricclust.metrics import BUILT_IN
from metricclust.metrics.options import BUILT_IN_OPTIONS, Option
from metricclust.report import SORTS, TOP

DEFAULT_METRIC = "normalized-edit"

_EXAMPLES = {
    "cluster": """\
  metricclust cluster names.txt --metric edit --height 2 --output labels.csv
  metricclust cluster dns.log.gz --column query --metric dns --show id.orig_h --rare
  metricclust cluster app.log --metric log --sort severity --report app.html --save app.model
  metricclust cluster firms.xlsx --column name --metric name --mapping names.csv
  metricclust cluster customers.xlsx --metric entity --output out.xlsx
  metricclust cluster plans.csv --metric gower --n-clusters 4 --refine
  metricclust cluster mash.tsv --metric precomputed --absent 1 --height 0.05""",
    "predict": """\
  metricclust predict app.model today.log --output labels.csv
  tail -f app.log | metricclust predict app.model - --novel --learn --save""",
    "update": "  metricclust update app.model today.log --report today.html",
    "diff": """\
  metricclust diff yesterday.log today.log --metric log
  metricclust diff app.log --metric log --last 1h
  metricclust diff good.model build.log --fail-on new,up""",
    "show": """\
  metricclust show app.model app.log --cluster 3 --context 2
  metricclust show app.log --metric log --cluster 3 --slots""",
    "match": "  metricclust match brands.txt dns.log.gz --column query --metric dns",
    "pairs": """\
  metricclust pairs names.txt --metric edit --within 2 --output pairs.csv
  metricclust pairs alleles.tsv --id sample --metric hamming --within 7""",
    "check": "  metricclust check names.txt --metric mine:distance",
}


class _Parser(ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(
            allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **settings
        )

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"metricclust: error: {message}\nTry '{self.prog} --help'.\n")


def parse(argv: Sequence[str]) -> Namespace:
    parser, commands = build()
    if not argv:
        parser.print_help(sys.stderr)
        parser.exit(2)
    # Subparsers take no file after an option, so the command's own parser is called.
    parser = commands.get(argv[0], parser)
    if argv[0] in commands:
        _add_own_metric(parser, argv[1:])
    args = (
        parser.parse_intermixed_args(argv[1:]) if argv[0] in commands else parser.parse_args(argv)
    )
    if not args.files and sys.stdin.isatty():
        parser.error("name a file, or - for standard input")
    args.files, args.typed = args.files or ["-"], list(argv[1:])
    return args


def _add_own_metric(parser: ArgumentParser, argv: Sequence[str]) -> None:
    """Load a metric that is named `module:function`, as it may bring options of its own."""
    scout = _Parser(prog=parser.prog, add_help=False)
    scout.add_argument("-m", "--metric", default="")
    scout.add_argument("--triangle", action="store_true")
    found, own = scout.parse_known_args(argv)[0], None
    if ":" in found.metric:
        from metricclust.metrics.loading import load

        own = load(found.metric, found.triangle)
        if (offered := parser.get_default("metric_options")) is not None:
            _add_options(parser, found.metric, [o for o in own.metric.options if o not in offered])
    elif found.triangle:
        raise InputError("--triangle is for your own function: give --metric module:function")
    parser.set_defaults(own=own)


def _add_options(parser: ArgumentParser, metric: str, options: Sequence[Option]) -> None:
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


def build() -> tuple[ArgumentParser, dict[str, ArgumentParser]]:
    firsts = "\n".join(examples.splitlines()[0] for examples in _EXAMPLES.values())
    parser = _Parser(
        prog="metricclust",
        description="Cluster domain names, log lines, names, records: anything with a distance.",
        epilog=f"examples:\n{firsts}\n\n'metricclust COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"metricclust {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    builders: dict[str, Callable[[ArgumentParser], None]] = {
        "cluster": _cluster,
        "predict": _predict,
        "update": _update,
        "diff": _diff,
        "show": _show,
        "match": _match,
        "pairs": _pairs,
        "check": _check,
    }
    for name, builder in builders.items():
        purpose = builder.__doc__ or ""
        command = subparsers.add_parser(
            name,
            help=purpose.partition(".")[0],
            description=textwrap.fill(" ".join(purpose.split()), 78),
            epilog=f"examples:\n{_EXAMPLES[name]}",
        )
        command.set_defaults(command=name)
        builder(command)
        first = {"predict": " MODEL", "update": " MODEL", "match": " WATCHLIST"}.get(name, "")
        command.usage = command.usage or f"metricclust {name}{first} FILE... [options]"
    return parser, dict(subparsers.choices)


def _group(parser: ArgumentParser, title: str) -> Callable[..., None]:
    """A way to add options: the flags, the name of the value (None for a switch), the help."""
    group = parser.add_argument_group(title)

    def add(flags: str, value: str | None, text: str, many: bool = False, **settings: Any) -> None:
        if many:
            settings |= {"action": "append", "default": []}
        settings = {"metavar": value, **settings} if value else {"action": "store_true", **settings}
        group.add_argument(*flags.split(), help=text + "; may be repeated" * many, **settings)

    return add


# fmt: off
def _cluster(parser: ArgumentParser) -> None:
    """Group the items of files. Prints the largest clusters, and writes what you ask for."""
    _clustering(parser)
    add = _results(parser)
    add("--rare", None, "print the smallest clusters, and the rare variants in large ones")
    add("--domains", None, "print the clusters of dns names by registered domain")
    add("--by", "NAME", "print the values of a column, such as clients, ranked by how unusual "
        "their items are")
    add("--tree", "FILE", "write the tree as Newick")
    add("--mapping", "FILE.csv", "write each spelling with its canonical one where that is sure, "
        "and else a suggestion; a rerun keeps your edits")
    add("--accept-all", None, "the mapping takes all its suggestions")
    add("--save", "MODEL", "write a model for predict and update")
    _resources(parser, memory=True)


def _predict(parser: ArgumentParser) -> None:
    """Label new items with a saved model. A pipe is labelled as its lines arrive. An item that
    fits no cluster is novel, labelled -2."""
    _model(parser)
    _input(parser, weights=False)
    add = _output(parser, "(default: standard output)", default="-")
    add("--novel", None, "write only the novel rows")
    add("--learn", None, "a novel item starts a cluster, so that each new kind is novel only once")
    add("--save", "MODEL", "with --learn: write the model at the end, also after a signal "
        "(default: in its place)", nargs="?", const=True, dest="keep")
    _resources(parser)


def _update(parser: ArgumentParser) -> None:
    """Add items to a saved model. Clusters keep their ids. Prints which are new, merged or
    split."""
    _model(parser)
    _input(parser)
    _results(parser)
    _resources(parser, memory=True)


def _diff(parser: ArgumentParser) -> None:
    """Say which clusters are new, gone, up or down. BEFORE may be a saved model. Exits with 0 if
    nothing has changed, and with 1 if something has."""
    parser.usage = (
        "metricclust diff BEFORE AFTER [options]\n"
        "       metricclust diff FILE... (--at TIME | --last DURATION) [options]"
    )
    _metric(parser)
    add = _group(parser, "comparing")
    add("--at", "TIME", "compare the rows from this time on with those before it")
    add("--last", "DURATION", "compare the end, such as 15m or 1h, with the rest")
    add("--fail-on", "CHANGE,...", "exit with 1 only for these: new, gone, up, down",
        type=values.changes, action="extend")
    add("--height", "H", "as for 'cluster'", type=values.distance)
    add("--radius", "R|auto", "as for 'cluster'", type=values.radius, default=0)
    _input(parser)
    add = _output(parser, "(- is standard output); only AFTER's rows are written")
    add("--clusters", "FILE", "write one row for each cluster, in the same formats")
    add("--report", "FILE.html", "write a page to explore the changes, which works offline")
    add("--show", "NAME", "look for new values in another column, or in a field of a log's lines",
        many=True)
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    _resources(parser, memory=True, scheduler=False)


def _show(parser: ArgumentParser) -> None:
    """Print the lines of one cluster. Without a model, the files are clustered again, and the same
    options give the same ids."""
    parser.usage = "metricclust show [MODEL] FILE... --cluster ID [options]"
    add = _group(parser, "showing")
    add("--cluster", "ID", "the cluster; -1 is noise, and -2 is what fits no cluster of the model",
        type=int, required=True)
    add("-C --context", "N", "add N lines before and after each, and number the lines",
        type=values.whole, default=0)
    add("--slots", None, "print the values of each <*> of its pattern instead, with the least, "
        "median and greatest of numbers")
    add("--top", "N|all", f"how many values to print for each <*> (default: {TOP})",
        type=values.count_or_all, default=TOP)
    _clustering(parser)
    _resources(parser, memory=True, scheduler=False)


def _match(parser: ArgumentParser) -> None:
    """Find the items that are near an entry of a watchlist. Under dns, these are imitations of
    the entries, each with its reason."""
    parser.add_argument("watchlist", metavar="WATCHLIST", help="a file of entries, such as brands")
    _metric(parser)
    add = _group(parser, "matching")
    add("--within", "D", "the largest distance of a hit (default: the metric's default height; "
        "under dns, every imitation)", type=values.distance)
    add("--watch-column", "NAME", "the watchlist's column, if it is a table", many=True)
    _input(parser)
    add = _output(parser, "(- is standard output)")
    add("--hits", None, "write only the rows that hit")
    add("--top", "N|all", "how many hits to print (default: all)", type=values.count_or_all)
    _resources(parser, scheduler=False)


def _pairs(parser: ArgumentParser) -> None:
    """List every pair of rows within a distance. Equal items are a pair too. The pairs are
    written as they are found, so there may be any number."""
    _metric(parser)
    add = _group(parser, "pairs")
    add("--within", "D", "the largest distance of a pair (default: the metric's default height)",
        type=values.distance)
    add("--id", "NAME", "a column that is not compared, and names the rows instead of their items")
    _input(parser, weights=False)
    _output(parser, "(default: standard output)", default="-", what="the pairs")
    _resources(parser, scheduler=False)


def _check(parser: ArgumentParser) -> None:
    """Test whether a distance is a metric. Searches the items for breaks of identity, symmetry
    and the triangle inequality, and exits with 1 if it finds one."""
    _metric(parser, declare=False)
    add = _group(parser, "search")
    add("--max-distances", "N", "how many distances to compute at most", type=values.count)
    _input(parser, weights=False)


def _clustering(parser: ArgumentParser) -> None:
    _metric(parser)
    add = _group(parser, "clusters")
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
    _input(parser)


def _metric(parser: ArgumentParser, declare: bool = True) -> None:
    add = _group(parser, "metric")
    add("-m --metric", "NAME", f"{', '.join(BUILT_IN)}, or your own as module:function "
        f"(default: {DEFAULT_METRIC})")
    if declare:
        add("--triangle", None, "your function obeys the triangle inequality, so calls may be "
            "saved; 'metricclust check' tests that")
    for names, options in BUILT_IN_OPTIONS.items():
        _add_options(parser, names, options)


def _model(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from 'cluster --save'")
    add = _group(parser, "metric")
    add("-m --metric", "module:function", "your own metric again; a model holds no code")
    add("--triangle", None, "as given to 'cluster'")


def _input(parser: ArgumentParser, weights: bool = True) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", default=[],
                        help="lines or a table, compressed or not; - is standard input")
    add = _group(parser, "input")
    add("-c --column", "NAME", "a column to compare; a.b for nested JSON", many=True,
        dest="columns")
    add("--ignore", "NAME", "a column to leave out", many=True)
    if weights:
        add("--weight-column", "NAME", "a column that says how many times each row counts")
    add("--time-column", "NAME", "a column of times; logs and Zeek logs need none")
    add("--format", "FORMAT", f"{', '.join(INPUT_FORMATS)} (default: from the file's name)",
        choices=INPUT_FORMATS)
    add("--encoding", "NAME", "such as cp1252 or utf-16 (default: utf-8)",
        default="utf-8")
    add("--record-start", "REGEX", "log: an event starts at each line that matches (default: "
        "stack traces join the line above)")
    add = _group(parser, "choosing rows")
    add("--where", "NAME=VALUE", "by a column, or by a field or the level of a log's lines; also "
        "NAME!=VALUE, NAME~REGEX and NAME!~REGEX", many=True)
    add("--since", "TIME", "from this time on, such as '2024-03-01 14:30' or 14:30")
    add("--until", "TIME", "before this time")
    add("--allow", "FILE", "dns: leave out the hosts of these known domains, such as a Tranco list")
    add = _group(parser, "tables, where the file is ambiguous")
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


def _output(parser: ArgumentParser, remark: str, default: str | None = None,
            what: str = "every row with its result") -> Callable[..., None]:
    add = _group(parser, "results")
    add("-o --output", "FILE", f"write {what}: .csv, .tsv, .jsonl, .parquet or .xlsx {remark}",
        default=default)
    add("--output-format", "FORMAT", f"{', '.join(OUTPUT_FORMATS)} (default: from the file's name, "
        "or csv)", choices=OUTPUT_FORMATS)
    return add


def _results(parser: ArgumentParser) -> Callable[..., None]:
    add = _output(parser, "(- is standard output)")
    add("--clusters", "FILE", "write one row for each cluster, in the same formats")
    add("--report", "FILE.html", "write a page to explore the clusters, which works offline")
    add("--show", "NAME", "give each cluster's commonest values of another column, of a field of a "
        "log's lines, or of the word file", many=True)
    add("--sort", "ORDER", f"{', '.join(SORTS)} (default: size)", choices=SORTS, default="size")
    add("--top", "N|all", f"how many clusters to print (default: {TOP})",
        type=values.count_or_all, default=TOP)
    return add


def _resources(parser: ArgumentParser, memory: bool = False, scheduler: bool = True) -> None:
    add = _group(parser, "resources")
    add("--workers", "N|all", "threads for a built-in metric (default: all cores), or processes "
        "for your own (default: 1)", type=values.workers)
    if memory:
        add("--max-memory", "SIZE", "refuse a job whose distinct items, links or matrix need more "
            "(default: 4GB)", type=values.size, default="4GB")
    if scheduler:
        add("--scheduler", "ADDRESS|local", "run on a Dask cluster; local starts one here")
# fmt: on
