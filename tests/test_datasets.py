import gzip
from collections import Counter
from pathlib import Path

import ncompress
import numpy as np
import pytest

from datasets import names, public, samples, synthetic, uci


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A stand-in for UCI's site, and an empty data folder."""
    monkeypatch.setattr(uci, "HOME", (tmp_path / "home").as_uri())
    monkeypatch.setenv("METRICCLUST_DATA", str(tmp_path / "data"))

    def publish(name, *contents, rows=2):
        monkeypatch.setitem(uci.SOURCES, name, uci.SOURCES[name]._replace(rows=rows))
        for file, content in zip(uci.SOURCES[name].files, contents, strict=True):
            (tmp_path / "home" / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "home" / file).write_bytes(content)

    return publish


def test_a_set_in_two_parts_is_unpacked_and_joined(home):
    home("shuttle", ncompress.compress(b"1 2 3 4 5 6 7 8 -9 1\n"), b"9 8 7 6 5 4 3 2 1 4\n\n")
    matrix, classes = public.vectors("shuttle")
    assert matrix.tolist() == [[1, 2, 3, 4, 5, 6, 7, 8, -9], [9, 8, 7, 6, 5, 4, 3, 2, 1]]
    assert classes == ["1", "4"]


def test_a_leading_class_goes_last_and_the_download_is_kept(home):
    home("votes", b"left,?" + b",y" * 15 + b"\r\nright" + b",n" * 16 + b"\r\n")
    assert not public.present("votes")
    assert public.records("votes", 1) == ([(None, *"y" * 15)], ["left"])
    home("votes", b"")
    assert public.table("votes")[1]["class"] == "right"


def test_kdd99_stays_compressed_and_loses_its_full_stops(home):
    home("kdd99", gzip.compress((b"0,udp,x,y" + b",0.50" * 37 + b",calm.\n") * 2))
    rows, classes = public.records("kdd99")
    assert (rows[0]["protocol_type"], rows[0][-1], classes) == ("udp", 0.5, ["calm", "calm"])


@pytest.mark.parametrize(
    ("content", "message"), [(b"<html>Moved</html>", "1 cells, not 17"), (b"", "0 rows, not 2")]
)
def test_a_wrong_download_leaves_no_file(home, content, message):
    home("pendigits", content)
    with pytest.raises(OSError, match=message):
        public.path("pendigits")
    assert not public.present("pendigits")


def test_a_missing_set_says_what_to_do(home):
    with pytest.raises(OSError, match=r"cannot download .*METRICCLUST_DATA"):
        public.path("letter")
    with pytest.raises(FileNotFoundError, match=r"blocklistproject.*METRICCLUST_DATA"):
        public.path("phishing")
    with pytest.raises(KeyError, match="choose from"):
        public.path("iris")


def test_lines_are_read_from_the_folder(home):
    (public.folder() / "dns").mkdir(parents=True)
    (public.folder() / "dns/phishing.txt.gz").write_bytes(gzip.compress(b"a\r\nb\xf7\rc\nd\n"))
    assert public.lines("phishing", 2) == ["a", "b\\xf7\rc"]


def test_names_are_distinct_and_seeded():
    made = names.generate(5_000, seed=1)
    assert len(set(made)) == 5_000
    assert made == names.generate(5_000, seed=1) != names.generate(5_000, seed=2)
    assert any("01." in name for name in made)


@pytest.mark.parametrize("file", samples.SAMPLES)
def test_the_committed_samples_are_the_generated_ones(file):
    committed = Path(samples.__file__).with_name(file).read_text().splitlines()
    assert committed == samples.SAMPLES[file]()


def test_the_synthetic_sets_fit_the_papers_description():
    assert synthetic.circle().shape == (28_000, 2)
    points, groups = synthetic.gaussian()
    assert Counter(groups.tolist()) == {0: 1_000, 1: 1_000, 2: 1_000, 3: 1_078}
    for group, mean in enumerate([(0, 0), (0, 8), (7, 7)]):
        assert np.allclose(points[groups == group].mean(axis=0), mean, atol=0.15)
        assert np.allclose(np.cov(points[groups == group].T), np.eye(2), atol=0.15)
    assert np.array_equal(points, synthetic.gaussian()[0])
