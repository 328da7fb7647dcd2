import os
from importlib import import_module

import pytest
from hypothesis import HealthCheck, settings

from metricclust._core import jit

pytest_plugins = ["tests.shell"]


@pytest.fixture(autouse=True)
def on_polars(request, monkeypatch):
    """Small files are read into lists. The tests of files run as large ones would instead."""
    if request.path.parent.name in ("io", "formats", "cli") or os.environ.get("ALL_ON_POLARS"):
        import_module("polars")
        monkeypatch.setattr("metricclust.io.columns.WORTH_USING", 0)
        monkeypatch.setattr("metricclust.io.series.FEW_ROWS", 0)


@pytest.fixture(autouse=True, scope="session")
def compiled():
    """Small jobs would do without the kernels, which are what most tests are about."""
    with jit.always_compiling():
        yield


settings.register_profile(
    "quick",
    max_examples=60,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.register_profile(
    "thorough", settings.get_profile("quick"), max_examples=2000, derandomize=False
)
settings.load_profile("quick")
