import gzip

import pytest

import metricclust as mc

FASTA = ">one;size=5; from a pond\nACGTAC\nGT\n\n>two\nacgtacga\n>three;size=2\nTTTTGGGG"
FASTQ = (
    "@one;size=5; from a pond\nACGTAC\nGT\n+\n@IIIII\n+I\n@two\nacgtacga\n+two\n>IIIIIII\n"
    "@three;size=2\nTTTTGGGG\n+\nIIIIIIII\n"
)


@pytest.mark.parametrize("text", [FASTA, FASTQ, FASTA.replace("\n", "\r\n")])
@pytest.mark.parametrize("name", ["in.FA", "in.fastq.gz", "in.txt", "-"])
def test_a_record_is_a_row_with_its_id_and_its_weight(run, write, text, name):
    data = gzip.compress(text.encode()) if name.endswith(".gz") else text.encode()
    write(name, data)
    found = run(f"cluster {name} --metric edit --height 1 --output -", stdin=data)
    assert found.column("id") == ["one;size=5;", "two", "three;size=2"]
    assert found.column("description") == ["from a pond", "", ""]
    assert found.column("sequence") == ["ACGTACGT", "acgtacga", "TTTTGGGG"]
    assert (found.column("cluster"), found.column("size")) == (["0", "0", "1"], ["6", "6", "2"])


@pytest.mark.parametrize("text", [FASTA, FASTQ])
def test_a_record_may_span_blocks(items, write, monkeypatch, text):
    monkeypatch.setattr("metricclust.io.source.BLOCK", 7)
    assert items(write("in.fa", text)) == ["ACGTACGT", "ACGTACGA", "TTTTGGGG"]


def test_sequences_and_lines_share_a_model(write):
    fasta, lines = mc.read(write("in.fa", FASTA)), mc.read(write("in.txt", "TTTTGGGG\n"))
    assert mc.cluster(fasta, "hamming", height=1).predict(lines).tolist() == [1]
    assert mc.cluster(lines, "edit", height=1).update(fasta).sizes.tolist() == [6, 3]


@pytest.mark.parametrize("text", ["> as you said\nyes\n", ">a\n>b\n", "@ada\nbob\n@eve\n"])
def test_other_text_is_still_lines(items, write, text):
    assert items(write("in.txt", text)) == text.splitlines()


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("in.fa", "ACGT\n>a\nAC\n", "line 1: a record of FASTA starts with >"),
        ("in.fa", ">a\nAC>b\nAC\n", "line 2: '>' cannot be part"),
        ("in.fa", ">a\nAC\n>b;size=many\nAC\n", "line 3: 'many'"),
        ("in.fq", "@a\nAC\n+\nII\n@b\nAC\n+\nI", "line 5: the file ends"),
        ("in.fq", "@a\nACG\n+\nII\n@b\nAC\n+\nII\n", "line 1: this record has not one quality"),
    ],
)
def test_a_broken_record_is_refused(items, write, name, text, cause):
    with pytest.raises(mc.InputError, match=cause):
        items(write(name, text))
