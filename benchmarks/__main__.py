"""Run the benchmarks, each in a process of its own. They rewrite their tables in docs/."""

import argparse
import subprocess
import sys

PARTS = [
    "peers",
    "commands",
    "targets",
    "logs",
    "scaling",
    "large",
    "cliffs",
    "kernels",
    "calls",
    "budget",
    "distances",
    "precomputed",
    "models",
    "distributed",
    "watchlist",
    "clients",
    "hunt",
    "report",
    "quality_names",
    "quality_entities",
    "quality_logs",
    "quality_records",
]

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", choices=PARTS, action="append", help="run just this part")
for part in parser.parse_args().only or PARTS:
    if subprocess.run([sys.executable, "-m", f"benchmarks.{part}"]).returncode:
        sys.exit(f"the benchmark {part} failed")
