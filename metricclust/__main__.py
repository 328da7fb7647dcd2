"""`python -m metricclust`."""

import sys

from metricclust.cli import main

if __name__ == "__main__":
    sys.exit(main())
