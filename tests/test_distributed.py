"""A real scheduler and worker processes, on loopback."""

import os
import socket
import threading
import time
from contextlib import suppress
from pathlib import Path
from unittest import mock

import dask.bag
import dask.dataframe
import numba
import numpy as np
import pandas as pd
import psutil
import pytest

import metricclust as mc
from datasets import logs
from metricclust.cli import main
from metricclust.distributed import OnCluster, connect
from tests.examples import FORMS, Opaque, edit, opaque_edit, variants
from tests.test_storage import ROOT, sample

pytestmark = pytest.mark.xdist_group("dask")


@pytest.fixture(scope="module")
def client():
    with connect("local", workers=2) as client:
        yield client


def computed(labels, client):
    return list(client.compute(labels).result())


def test_a_local_cluster_listens_on_loopback_only(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [each for process in processes for each in process.net_connections()]
    assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}


@pytest.mark.parametrize("name", sorted(mc.metrics.BUILT_IN.keys() - {"precomputed"}))
def test_every_built_in_metric_gives_one_machines_labels(name, client):
    items = sample(name)
    if isinstance(items, pd.DataFrame):
        spread = dask.dataframe.from_pandas(items, npartitions=3)
    else:
        spread = dask.bag.from_sequence(list(items), npartitions=3)
    for options in ({}, {"n_clusters": 7, "radius": 0.02}):
        expected = mc.cluster(items, name, **options)
        result = mc.cluster(spread, name, client=client, **options)
        assert computed(result.labels, client) == expected.labels.tolist()
        assert result.sizes.tolist() == expected.sizes.tolist()


def test_workers_compile_a_numba_function(client):
    metric = mc.metric(numba.njit(lambda a, b: abs(a[0] - b[0]) + abs(a[1] - b[1])), triangle=True)
    points = np.random.default_rng(0).random((2500, 2))
    here, there = (mc.cluster(points, metric, height=0.02, client=each) for each in (None, client))
    assert np.array_equal(here.labels, there.labels)


def test_workers_share_the_passes(client):
    items = variants(2500)
    tree = mc.cluster(items, "edit", n_clusters=3, max_memory=1e6, client=client).dendrogram
    assert np.array_equal(tree.merges, mc.cluster(items, "edit", n_clusters=3).dendrogram.merges)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("options", [{"height": 2}, {"height": 4, "radius": 2}])
def test_so_does_every_form_of_a_users_metric(form, options, client):
    items = variants(400)
    result = mc.cluster(items, FORMS[form], client=client, **options)
    assert np.array_equal(result.labels, mc.cluster(items, "edit", **options).labels)


@pytest.mark.parametrize(
    "partitions", [[["aaaa"], ["aaab", "aabb"]], [["aabb", "aaab"], [], ["aaaa"]]]
)
def test_the_partitioning_changes_nothing(partitions, client):
    items = [item for part in partitions for item in part]
    bag = dask.bag.from_sequence(partitions, partition_size=1).flatten()
    result = mc.cluster(bag, "edit", height=1, radius=1, client=client)
    expected = mc.cluster(items, "edit", height=1, radius=1)
    assert computed(result.labels, client) == expected.labels.tolist()


def test_a_series_with_weights_predicts_and_updates(client):
    frame = pd.DataFrame(
        {"word": ["kiln", "zebra", "kilt", "zebra"], "n": [1, 5, 1, 1]}, [3, 5, 7, 9]
    )
    spread = dask.dataframe.from_pandas(frame, npartitions=2)
    result = mc.cluster(spread["word"], "edit", height=1, weights=spread["n"], client=client)
    assert result.labels.compute(scheduler="sync").to_dict() == {3: 1, 5: 0, 7: 1, 9: 0}
    new = dask.bag.from_sequence(["kilo", "other"])
    assert computed(result.predict(new, client=client), client) == [1, -2]
    assert computed(result.update(new, client=client).labels, client) == [1, 2]


@pytest.mark.parametrize("filesystem", ["fsspec", "arrow"])
def test_labels_line_up_with_a_frame_whose_partitions_dask_fuses(filesystem, client, tmp_path):
    rng = np.random.default_rng(0)
    for part, size in enumerate(rng.integers(20, 400, 8)):
        columns = {
            "name": "abcdefgh"[part] * 4,
            "n": part + 1,
            "day": pd.Timestamp(2020 + part, 1, 1),
        }
        columns |= {f"x{at}": rng.random(size) for at in range(9)}
        pd.DataFrame(columns).to_parquet(tmp_path / f"{part}.parquet")
    frame = dask.dataframe.read_parquet(tmp_path, filesystem=filesystem)
    assert frame["name"].optimize().npartitions < frame.npartitions
    jobs = [
        (frame["name"], "edit", frame["n"]),
        (frame[["name", "n"]], "hamming", None),
        (frame[["day", "n"]], lambda a, b: abs(a["n"] - b["n"]), None),
    ]
    for rows, metric, weights in jobs:
        result = mc.cluster(rows, metric, height=0, weights=weights, client=client)
        labelled = frame.assign(cluster=result.labels)
        for query in (labelled, labelled[["n", "cluster"]], labelled[labelled["n"] > 2]):
            found = query.compute(scheduler="sync")
            assert found.groupby("n")["cluster"].nunique().max() == 1
            sizes = found.groupby("cluster")["n"].agg("size" if weights is None else "sum")
            assert sizes.tolist() == result.sizes[sizes.index].tolist()


def test_rows_stay_on_the_workers(client):
    bag = dask.bag.range(50_000, npartitions=4).map(lambda n: f"job {n} done in {n % 97} ms")
    result = mc.cluster(bag, "log", client=client)
    assert len(result.items) == 1 and result.sizes.tolist() == [50_000]
    assert "50,000 events" in result.summary()


def test_the_commonest_spelling_represents_its_cluster(client):
    bag = dask.bag.from_sequence(["WWW.EXAMPLE.COM."] + ["example.com"] * 9, npartitions=2)
    assert mc.cluster(bag, "dns", client=client).representatives == ["example.com"]


def test_a_frame_with_gaps_under_a_users_function(client):
    frame = dask.dataframe.from_pandas(pd.DataFrame({"a": [1, 1, 9], "b": np.nan}), npartitions=2)
    result = mc.cluster(frame, lambda a, b: abs(a["a"] - b["a"]), height=1, client=client)
    assert computed(result.labels, client) == [0, 0, 1]


def test_an_exception_that_cannot_travel_is_still_named(client):
    def locked(a, b):
        if {a, b} == {77, 401}:
            raise KeyError(threading.Lock())
        return abs(a - b)

    with pytest.raises(mc.MetricError, match="KeyError"):
        mc.cluster(range(500), locked, height=1, client=client)


def test_objects_without_keys(client):
    texts = ["kiln", "zebra", "kilt", "zebra"]
    bag = dask.bag.from_sequence(texts, npartitions=2).map(Opaque)
    result = mc.cluster(bag, opaque_edit, height=1, client=client)
    assert computed(result.labels, client) == [0, 1, 0, 1]


def test_an_exception_on_a_worker_arrives_with_its_cause(client):
    with pytest.raises(mc.MetricError, match="ZeroDivisionError") as caught:
        mc.cluster(
            [*range(1, 500), -77], lambda a, b: abs((a - b) / (a + b)), height=1, client=client
        )
    assert set(caught.value.items) == {77, -77}
    assert isinstance(caught.value.__cause__, ZeroDivisionError)
    with pytest.raises(mc.InputError, match=r"position 0, None, in partition 1, is missing"):
        mc.cluster(dask.bag.from_sequence(["a", None], npartitions=2), client=client)


def test_a_worker_killed_in_mid_run_changes_no_label(client, tmp_path):
    home, marker, calls = os.getpid(), tmp_path / "killed", []

    def fatal(a, b):
        calls.append(None)
        if len(calls) == 5000 and os.getpid() != home and not marker.exists():
            with suppress(FileExistsError):  # Of two workers that get here at once, one lives.
                marker.touch(exist_ok=False)
                psutil.Process().kill()
        return edit(a, b)

    items = variants(800)
    result = mc.cluster(items, fatal, height=2, client=client)
    assert marker.exists()
    assert np.array_equal(result.labels, mc.cluster(items, "edit", height=2).labels)


def test_a_function_is_tied_to_no_worker_that_could_be_replaced(client):
    with mock.patch.object(client, "submit", wraps=client.submit) as submit:
        assert list(OnCluster(client)(abs, [-1, -2])) == [1, 2]
    unpacking, *tasks = (call.kwargs["workers"] for call in submit.call_args_list)
    assert unpacking is None and all(tasks)


def test_a_long_task_is_waited_for_only_while_there_are_workers(client, monkeypatch):
    monkeypatch.setattr("metricclust.distributed._PATIENCE_SECONDS", 0.05)
    assert list(OnCluster(client)(time.sleep, [0.3])) == [None]
    mapper = OnCluster(client)
    assert mapper.workers
    monkeypatch.setattr(client, "nthreads", dict)
    monkeypatch.setattr(client, "wait_for_workers", mock.Mock(side_effect=TimeoutError))
    with pytest.raises(mc.InputError, match="no worker"):
        list(mapper(time.sleep, [0.5]))


def test_a_closed_port_is_an_error(capsys):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Bound, so that nobody else has it, and not listening.
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        assert main(["cluster", str(ROOT / "datasets/sample.txt"), "--scheduler", address]) == 2
    assert f"cannot reach a Dask scheduler at {address}" in capsys.readouterr().err


@pytest.fixture
def both(client, tmp_path, monkeypatch, capsys):
    """Run a command on one machine and on the cluster. The summaries must agree."""
    monkeypatch.chdir(tmp_path)

    def run(command, here, there):
        assert main([*command.split(), "--output", here]) == 0
        summary = capsys.readouterr().out
        assert (
            main([*command.split(), "--output", there, "--scheduler", client.scheduler.address])
            == 0
        )
        assert capsys.readouterr().out == summary

    return run


def split(name, header):
    lines = (ROOT / "datasets" / name).read_text().splitlines(keepends=True)
    for part in range(3):
        Path(f"{part}.{name}").write_text(
            "".join(lines[:header] + lines[header + part :: 3]) + "\n"
        )
    return " ".join(f"{part}.{name}" for part in range(3))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("sample.txt", "--metric dns"),
        ("sample.log", "--metric log --rare"),
        ("sample.log", "--metric log --sort first-seen"),
        ("sample.csv", "--metric gower --show plan"),
    ],
)
def test_workers_read_the_files_and_write_a_part_for_each(name, options, both):
    command = f"cluster {split(name, header=name.endswith('csv'))} {options}"
    both(command, "whole.csv", "part-*.csv")
    parts = [pd.read_csv(f"part-{part}.csv", dtype=str) for part in range(3)]
    assert pd.concat(parts, ignore_index=True).equals(pd.read_csv("whole.csv", dtype=str))
    both(command, "whole.csv", "joined.csv")
    assert Path("joined.csv").read_bytes() == Path("whole.csv").read_bytes()


@pytest.mark.parametrize(
    ("style", "options"),
    [("log4j", "--metric log --rare"), ("syslog", "--metric log"), ("bare", "--metric edit")],
)
def test_workers_share_one_large_file(style, options, both, client, monkeypatch, capsys):
    size = Path("app.log").write_text("\n".join(logs.generate(800, style=style, traces=True)))
    monkeypatch.setattr("metricclust.io.source.BLOCK", size // 8)
    monkeypatch.setattr("metricclust.io.cutting.PIECE", size // 4)
    result = mc.cluster(mc.read("app.log"), options.split()[1], height=0, client=client)
    assert len(result.labelled().rows._spools) > 2
    command = f"cluster app.log --height 0.1 {options}"
    both(command, "whole.csv", "joined.csv")
    assert Path("joined.csv").read_bytes() == Path("whole.csv").read_bytes()
    summaries = []
    for where in ([], ["--scheduler", client.scheduler.address]):
        assert main([*command.split(), "--show", "file", *where]) == 0
        summaries.append(capsys.readouterr().out)
    assert summaries[0] == summaries[1]


def test_workers_need_no_copy_of_the_module_with_your_function(both):
    Path("only_here.py").write_text("def gap(a, b): return abs(len(a) - len(b))")
    Path("words.txt").write_text("\n".join(variants(900)))
    both("cluster words.txt --metric only_here:gap --height 1", "whole.csv", "joined.csv")
    assert Path("joined.csv").read_bytes() == Path("whole.csv").read_bytes()
