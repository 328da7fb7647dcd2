"""Parsing a command line. Nothing heavy is imported, so that help is instant."""

import os
import sys
import textwrap
from argparse import SUPPRESS, Namespace
from collections.abc import Sequence

from metricclust import __version__
from metricclust._core.errors import InputError
from metricclust.cli.groups import Parser, add_options
from metricclust.cli.usage import COMMANDS, COMMON_OPTIONS, EXAMPLES

# No argument can hold a NUL.
_END, _MARK = "--\0", "\0"


def parse(argv: Sequence[str]) -> Namespace:
    parser, commands = build()
    if not argv:
        parser.print_help(sys.stderr)
        parser.exit(2)
    # Subparsers take no file after an option, so the command's own parser is called.
    parser = commands.get(argv[0], parser)
    if argv[0] not in commands:
        return parser.parse_args(argv)
    if argv[0] == "warm":  # It reads no file.
        return parser.parse_args(argv[1:])
    # argparse loses `--` among intermixed arguments, so the names after it get a mark instead.
    typed, ending = list(argv[1:]), list[str]()
    if "--" in typed:
        typed, ending = typed[: typed.index("--")], typed[typed.index("--") + 1 :]
    _add_own_metric(parser, typed)
    parser.add_argument(_END, action="store_true", help=SUPPRESS)
    args = parser.parse_intermixed_args([*typed, _END, *(_MARK + name for name in ending)])
    for name in {"model", "watchlist"}.intersection(vars(args)):
        setattr(args, name, getattr(args, name).removeprefix(_MARK))
    args.files = [name.removeprefix(_MARK) for name in args.files]
    args.typed = typed + ["--"] * bool(ending) + ending
    if args.command == "predict":
        _free_input(args)
    if sys.stdin is None and "-" in (args.files or ["-"]):
        parser.error("standard input is closed; name a file")
    if not args.files and sys.stdin.isatty():
        parser.error("name a file, or - for standard input")
    args.files = args.files or ["-"]
    return args


def _free_input(args: Namespace) -> None:
    """In `--save *.log`, the first log is an input, and no place for the model."""
    if not isinstance(args.keep, str) or args.keep in args.files:
        return
    from metricclust.storage import is_model

    after = args.typed[args.typed.index("--save") + 2 :] if "--save" in args.typed else []
    listed = after[:1] and after[0] in args.files and os.path.exists(args.keep)
    if args.keep == "-" or (listed and not is_model(args.keep)):
        args.files.insert(args.files.index(after[0]) if listed else len(args.files), args.keep)
        args.keep = True


def _add_own_metric(parser: Parser, argv: Sequence[str]) -> None:
    """Load a metric that is named `module:function`, as it may bring options of its own."""
    scout = Parser(prog=parser.prog, add_help=False)
    scout.add_argument("-m", "--metric", default="")
    scout.add_argument("--triangle", action="store_true")
    scout.add_argument("--cache")
    found, own = scout.parse_known_args(argv)[0], None
    if ":" in found.metric:
        from metricclust.metrics.custom.loading import load

        own = load(found.metric, found.triangle, found.cache)
        if (offered := parser.get_default("metric_options")) is not None:
            add_options(parser, found.metric, [o for o in own.metric.options if o not in offered])
    elif found.triangle or found.cache:
        option = "--triangle" if found.triangle else "--cache"
        raise InputError(f"{option} is for your own function: give --metric module:function")
    parser.set_defaults(own=own)


def build() -> tuple[Parser, dict[str, Parser]]:
    firsts = "\n".join(examples.splitlines()[0] for examples in EXAMPLES.values())
    parser = Parser(
        prog="metricclust",
        description="Cluster domain names, log lines, names, records: anything with a distance.",
        epilog=f"examples:\n{firsts}\n\n'metricclust COMMAND --help' lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"metricclust {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, builder in COMMANDS.items():
        purpose = " ".join((builder.__doc__ or "").split())
        command = subparsers.add_parser(
            name,
            help=purpose.partition(".")[0],
            description=f"{textwrap.fill(purpose, 78)}\n\nexamples:\n{EXAMPLES[name]}",
            common=COMMON_OPTIONS[name].split(),
            add_help=False,
        )
        command.set_defaults(command=name)
        builder(command)
        command.add_to("help", "-h", "--help", action="help", help="show this help and exit")
        first = {"predict": " MODEL", "update": " MODEL", "match": " WATCHLIST"}.get(name, "")
        command.usage = command.usage or f"metricclust {name}{first} FILE... [options]"
    return parser, dict(subparsers.choices)
