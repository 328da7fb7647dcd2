"""The manual's examples: `pycon` blocks are doctests, and `console` blocks run in a shell.

A page's blocks run in order and share a folder. A block that reads METRICCLUST_DATA is a test of
its own, so it must not depend on the others.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import metricclust as mc
from metricclust.cli import options
from scripts import command_reference

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^```(pycon|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^\$ ((?:.*\\\n)*.*)\n", re.MULTILINE)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def name(page):
    return page.relative_to(ROOT).as_posix()


def examples():
    """Each page with its blocks, and then each block that needs the public data."""
    unset = not os.environ.get("METRICCLUST_DATA")
    needs_data = pytest.mark.skipif(unset, reason="METRICCLUST_DATA is not set")
    for page in PAGES:
        blocks = BLOCK.findall(page.read_text("utf-8"))
        on_data = [block for block in blocks if "METRICCLUST_DATA" in block[1]]
        if others := [block for block in blocks if block not in on_data]:
            yield pytest.param(page, others, id=name(page))
        for number, block in enumerate(on_data, 1):
            yield pytest.param(page, [block], id=f"{name(page)}-data-{number}", marks=needs_data)


def check_commands(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | {"PATH": path, "COLUMNS": "100", "PYTHONIOENCODING": "utf-8"}
    _, *parts = COMMAND.split(block)
    for command, shown in zip(parts[::2], parts[1::2], strict=True):
        done = subprocess.run(
            ["bash", "-c", command], env=environment, capture_output=True, encoding="utf-8"
        )
        assert done.returncode == 0, f"{command}\n{done.stderr}"
        shown = re.sub(r"\s*^\.\.\.$\s*", "...", shown, flags=re.MULTILINE)  # It may be no lines.
        assert doctest.OutputChecker().check_output(shown, done.stdout, FLAGS), (
            f"{command}\nprinted:\n{done.stdout}"
        )


@pytest.mark.parametrize(("page", "blocks"), list(examples()))
def test_examples(page, blocks, tmp_path, monkeypatch):
    if data := os.environ.get("METRICCLUST_DATA"):
        monkeypatch.setenv("METRICCLUST_DATA", os.path.abspath(data))
    (tmp_path / "datasets").symlink_to(ROOT / "datasets")
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for kind, block in blocks:
        if kind == "console":
            check_commands(block)
        else:
            example = doctest.DocTestParser().get_doctest(block, names, page.name, page.name, 0)
            runner = doctest.DocTestRunner(optionflags=FLAGS, verbose=False)
            assert not runner.run(example, clear_globs=False).failed
            names = example.globs


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name)
def test_links_lead_somewhere(page):
    text = page.read_text("utf-8")
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_command_reference_is_current():
    written = command_reference.PAGE.read_text("utf-8")
    assert written == command_reference.page(), "run `make command-reference`"


@pytest.mark.parametrize("command", options.build()[1])
def test_every_command_is_documented_with_its_options(command, run):
    text = command_reference.PAGE.read_text("utf-8")
    section = text.partition(f"\n## {command}\n")[2].partition("\n## ")[0]
    offered = re.findall(r"^  (?:-\w.*?, )?(--[a-z-]+)", run(f"{command} --help").out, re.MULTILINE)
    assert set(offered) - set(re.findall(r"--[a-z-]+", section)) == {"--help"}


def test_every_public_name_is_in_the_api_reference():
    text = (ROOT / "docs" / "reference" / "api.md").read_text("utf-8")
    public = {*mc.__all__, *(f"metrics.{each}" for each in mc.metrics.__all__)} - {"metrics"}
    assert public <= set(re.findall(r"^::: metricclust\.(\S+)", text, re.MULTILINE))


def test_every_table_that_a_benchmark_writes_has_its_place():
    for source in (ROOT / "benchmarks").rglob("*.py"):
        written = re.findall(r'pages\.write\("([^"]+)", "([^"]+)"', source.read_text("utf-8"))
        for page, marker in written:
            text = (ROOT / "docs" / page).read_text("utf-8")
            assert text.count(f"<!-- {marker} -->") == 1, (source.name, marker)
