"""Every public function and class has an example, and it runs."""

import doctest
import re
from pathlib import Path

import numpy as np
import pytest

import metricclust as mc
from metricclust.distributed import connect
from metricclust.estimator import LeaderAverageLink
from metricclust.metrics.log.events import events
from metricclust.storage import locked

PUBLIC = [getattr(mc, name) for name in mc.__all__ if name != "metrics"]
PUBLIC += [getattr(mc.metrics, name) for name in mc.metrics.__all__]
PUBLIC += [connect, events, locked, LeaderAverageLink]


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_its_example_runs(public, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example", "mc": mc, "np": np, "re": re, "Path": Path}
    example = doctest.DocTestParser().get_doctest(public.__doc__, names, public.__name__, "", 0)
    failed, tried = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS, verbose=False).run(example)
    assert tried and not failed
