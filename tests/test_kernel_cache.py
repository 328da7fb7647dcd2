"""Cached kernels are never stale, and a cache that fails only costs time."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import metricclust._core

KERNEL = """
from metricclust._core.jit import kernel
from metricclust.helpers import scaled

@kernel
def run(x):
    return scaled(x)
"""
HELPER = """
from metricclust._core.jit import helper
from metricclust.constants import FACTOR

@helper
def scaled(x):
    return FACTOR * x
"""


def test_a_kernel_follows_every_file_that_it_reaches(tmp_path):
    package = tmp_path / "metricclust"
    shutil.copytree(Path(metricclust._core.__file__).parent, package / "_core")
    for name, source in {"__init__": "", "kernels": KERNEL, "helpers": HELPER}.items():
        (package / f"{name}.py").write_text(source)

    def result(factor, before=""):
        (package / "constants.py").write_text(f"FACTOR = {factor}")
        code = (
            f"{before}from metricclust.kernels import run; print(run(1), len(run.stats.cache_hits))"
        )
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        command = [sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, cwd=tmp_path, env=environment, text=True).split()

    assert [result(2), result(2), result(3)] == [["2", "0"], ["2", "1"], ["3", "0"]]
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(file.read_bytes()[:40])
    assert result(3) == ["3", "0"]
    full_disk = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, (100, 100)); "
    assert result(4, full_disk if os.name == "posix" else "") == ["4", "0"]
