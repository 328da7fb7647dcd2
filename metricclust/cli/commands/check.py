"""`metricclust check`."""

from argparse import Namespace

import metricclust as mc
from metricclust._core.text import safe
from metricclust.cli import settings
from metricclust.io.counting import Counted


def run(args: Namespace) -> int:
    metric = settings.metric(args)
    with settings.open_input(args, metric) as source:
        items = Counted(source, metric).examples
        metric = settings.weighted(metric, args, source)
        found = mc.check_metric(metric, items, max_distances=args.max_distances)
    print("\n".join(map(safe, str(found).split("\n"))))
    return 0 if found.ok else 1
