"""Repeat the paper's experiments, and write the tables and figures into docs/."""

import argparse
import time

from benchmarks.paper import linkage, picture, scans, spaces

PARTS = {"picture": picture, "scans": scans, "linkage": linkage, "spaces": spaces}

parser = argparse.ArgumentParser(prog="python -m benchmarks.paper", description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
for name in parser.parse_args().only or PARTS:
    start = time.perf_counter()
    try:
        PARTS[name].main()
    except OSError as error:
        raise SystemExit(f"{name}: {error}") from error
    print(f"\n{name} took {time.perf_counter() - start:.0f} s", flush=True)
