"""A person at a terminal is told why the first run is slow."""

import sys

import pytest

from metricclust._core import cache, jit


@pytest.mark.parametrize("terminal", [True, False])
def test_compiling_is_announced_once_and_only_on_a_terminal(terminal, monkeypatch, capsys):
    def one():
        return 1

    monkeypatch.setattr(jit._ANNOUNCER, "said", False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(cache.KernelCache, "load_overload", lambda *_: None)
    for _ in range(2):
        jit.kernel(one).compile(())
    assert capsys.readouterr().err.count("Compiling") == terminal
