"""The command line. It parses options, calls the library and prints."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from metricclust._core.errors import MetricclustError
from metricclust._core.files import STOPS
from metricclust.cli import options


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command. Returns 0, or 1 for a fault or a change that it found, or 2 for a mistake."""
    if argv is None:
        # Rows come by the million and form no cycles, so frequent collections only cost time.
        gc.set_threshold(200_000)
        atexit.register(gc.freeze)
        # Threads come back from Polars and from kernels often, and each time must wait for the GIL.
        sys.setswitchinterval(2e-4)
        for stop in STOPS:
            if signal.getsignal(stop) is not signal.SIG_IGN:  # As under nohup.
                signal.signal(stop, _stop)
    if sys.stderr is None:  # This also keeps any output file from getting its descriptor.
        sys.stderr = open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        return _fail("standard output is closed; send it to /dev/null instead")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = options.parse(sys.argv[1:] if argv is None else argv)
        from metricclust.cli import commands

        status = commands.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        from metricclust.io.destinations import drop_output

        drop_output()
        return 0
    except KeyboardInterrupt:
        return 130
    except MetricclustError as error:
        return _fail(str(error))
    except MemoryError:
        return _fail("out of memory: lower the height, or thin the items with --radius auto")
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception:  # Python's own status would be 1, which says that something has changed.
        if argv is not None:
            raise
        with suppress(OSError):
            sys.excepthook(*sys.exc_info())
        return 2
    return status


def _stop(number: int, _frame: Any) -> None:
    """Unwind, so that no half-written file is left. A closing terminal hangs up more than once."""
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
    if number == signal.SIGINT:
        raise KeyboardInterrupt
    sys.exit(128 + number)


def _fail(message: str) -> int:
    from metricclust.cli.console import tell

    tell(f"error: {message}")
    return 2
