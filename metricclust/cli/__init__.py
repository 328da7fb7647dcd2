"""The command line.

    files --readers--> chunks --selection--> batches of items --commands--> rows, views, models

No command holds its input: one pass counts the distinct items, and another labels the rows.
"""

import atexit
import gc
import io
import re
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from metricclust._core.errors import MetricclustError
from metricclust.cli import options

_ARGUMENT = re.compile(r"""(?<![\w'"])(max_memory|max_leaders|n_clusters|min_size)\b(=?)""")
_SETTING = re.compile(r"""(?<![\w'"])(radius|height|within)=(?:"(auto)")?""")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 if `check` finds a fault, or 2 after a user's mistake."""
    if argv is None:
        # Rows come by the million and form no cycles, so frequent collections only cost time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Unwind, so that no half-written file is left.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = options.parse(sys.argv[1:] if argv is None else argv)
        status = import_module(f"metricclust.cli.commands.{args.command}").run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        from metricclust.io.destinations import drop_output

        drop_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except MetricclustError as error:
        return _fail(_with_flags(str(error)))
    except MemoryError:
        return _fail("out of memory: lower the height, or thin the items with --radius auto")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    return status or 0


def _with_flags(message: str) -> str:
    """The library names its arguments; here they are options."""
    message = _ARGUMENT.sub(lambda m: f"--{m[1].replace('_', '-')}{' ' * len(m[2])}", message)
    message = message.replace("pass that one again", "pass that one again with --metric")
    return _SETTING.sub(lambda m: f"--{m[1]} {m[2] or ''}", message)


def _fail(message: str) -> int:
    from metricclust.cli.console import note

    note(f"error: {message}")
    return 2
