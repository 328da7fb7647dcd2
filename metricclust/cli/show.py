"""The command `show`: its lines as text, and how a summary says to call it."""

import glob
import os
import shlex
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from metricclust._core.text import safe
from metricclust._core.texts import Texts, expression
from metricclust.cli import options
from metricclust.cli.groups import Parser
from metricclust.clustering import Clustering
from metricclust.engine.model.predict import NOVEL
from metricclust.io.destinations import is_stream
from metricclust.report.comparison import Comparison
from metricclust.tasks.show import Line

_LONGEST = 400
_UNPRINTABLE = expression(r"[^\t -~]")


def blocks(batches: Iterable[Texts]) -> Iterator[str]:
    for lines in filter(len, batches):
        lines = lines.changed(lines.matches(_UNPRINTABLE), lambda some: map(_printable, some))
        yield lines.packed("\n").decode()


def numbered(lines: Iterable[Line], several: bool) -> Iterator[str]:
    """Numbered and parted as by `grep -n`."""
    previous = None
    for line in lines:
        if previous and (line.file, line.number - 1) != (previous.file, previous.number):
            yield "--"
        place = [safe(line.file or "")] * several + [str(line.number)]
        yield (":" if line.own else "-").join([*place, _printable(line.text)])
        previous = line


def _printable(line: str) -> str:
    return "\t".join(map(safe, line.split("\t")))


def hint(args: Namespace, cluster: int, model: str | None) -> str:
    """The lines that end a summary; none if the rows cannot be read again.

    The command repeats what was typed, less the options that `show` has no use for. Without a
    model it clusters again, which gives the same ids.
    """
    if not all((name != "-" and not is_stream(name)) or os.path.isdir(name) for name in args.files):
        return ""
    commands = options.build()[1]
    kept = set(_flags(commands["show"]))
    if model:
        kept &= _flags(commands["predict"]).keys() - (() if args.own else ("-m", "--metric"))
        kept |= {"--mapping"} if args.command == "diff" else set()
    own = {option.flag: option.sets is None for option in args.metric_options if model}
    dropped = ArgumentParser(add_help=False, allow_abbrev=False)
    for flag, has_value in (_flags(commands[args.command]) | own).items():
        if flag not in kept or flag in ("--top", "--workers", "--slots"):
            dropped.add_argument(flag, action="store" if has_value else "store_true")
    end = args.typed.index("--") if "--" in args.typed else len(args.typed)
    words, names = dropped.parse_known_args(args.typed[:end])[1], args.typed[end:]
    if model and args.command == "cluster":  # That of `diff` is among the words already.
        words.insert(0, os.path.join(".", model) if model.startswith("-") else model)
    words = ["metricclust", "show", *words, "--cluster", str(cluster), *names]
    if len(shlex.join(words)) > _LONGEST and (pattern := _pattern_of(args.files)):
        first, files = words.index(args.files[0]), set(args.files)
        words = [
            pattern if at == first else word
            for at, word in enumerate(words)
            if at == first or word not in files
        ]
    which = "the new clusters' lines" if cluster < 0 else "a cluster's own lines"
    if len(command := shlex.join(words)) > _LONGEST:
        return f"\n\nTo see {which}, give the same input to show, with --cluster {cluster}."
    return f"\n\nTo see {which}:\n{command}" if safe(command) == command else ""


def _pattern_of(files: list[str]) -> str | None:
    """One that matches just these files."""
    backwards = [name[::-1] for name in files]
    start, end = map(os.path.commonprefix, (files, backwards))
    pattern = f"{glob.escape(start)}*{glob.escape(end[::-1])}"
    return pattern if sorted(glob.glob(pattern)) == sorted(files) else None


def hint_for_changes(args: Namespace, found: Comparison, model: Clustering | None) -> str:
    """For the worst change that has lines to show. A model lacks those of BEFORE."""
    for change in (*found.changed, *found.with_values):
        if model is None:
            return hint(args, change.id, None)
        if change.after:
            return hint(args, change.id if change.id in model.ids else NOVEL, args.model)
    return ""


def _flags(parser: Parser) -> dict[str, bool]:
    """Each flag, and whether it takes a value."""
    actions = (action for section in parser.sections.values() for action in section)
    return {flag: action.nargs != 0 for action in actions for flag in action.option_strings}
