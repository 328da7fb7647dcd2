"""`metricclust predict`."""

from argparse import Namespace
from itertools import chain, islice

from metricclust.cli import results, settings
from metricclust.engine.assign import NOVEL
from metricclust.io import rows


def run(args: Namespace) -> None:
    results.check(args, [args.model, *args.files])
    model = settings.load_model(args)
    columns = results.Columns(model)
    with (
        settings.open_input(args, model.metric, model.leader_items, follow=True) as source,
        settings.runtime(args) as runtime,
    ):
        source.complete_layout()
        batches = source.batches(None if args.output == "-" else "labelling")
        first = list(islice(batches, 1))  # A live pipe's columns are known only now.
        with rows.opened(args, source, results.COLUMNS, outlast=False) as output:
            for batch in chain(first, batches):
                _, labels, distances = results.predicted(model, batch, runtime)
                only = labels == NOVEL if args.novel else None
                output.write(batch, columns(labels, distances), only)
