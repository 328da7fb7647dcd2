import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from metricclust._core.text import clip, clip_words, safe, share
from metricclust.metrics import Log
from metricclust.report import alignment


@pytest.mark.parametrize(
    ("raw", "shown"),
    [
        ("bücher 東京", "bücher 東京"),
        ("\x1b[31mred\x07", r"\x1b[31mred\x07"),
        ("a\tb\r\n", r"a\tb\r\n"),
        ("\x9b2J", r"\x9b2J"),
        ("abc\u202etxt.exe", r"abc\u202etxt.exe"),
        ("pay\u200bpal\u3164", r"pay\u200bpal\u3164"),
        (b"caf\xf7".decode(errors="surrogateescape"), r"caf\xf7"),
    ],
)
def test_safe_spells_out_what_cannot_be_seen(raw, shown):
    assert safe(raw) == shown


@given(st.text(st.characters(exclude_categories=())))
def test_safe_text_has_no_control_or_format_character(text):
    assert not {unicodedata.category(c) for c in safe(text)} & {"Cc", "Cf", "Cs", "Zl", "Zp"}


@given(st.text("abcdefgh ", min_size=50, max_size=300), st.integers(1, 200))
def test_clipping_keeps_to_the_limit_and_to_both_ends(text, limit):
    for clipped in clip(text, limit), clip_words(text, limit):
        assert len(clipped) <= limit
        assert (clipped == text) == (len(text) <= limit)
        assert limit < 3 or (clipped[0], clipped[-1]) == (text[0], text[-1])


def test_clipping_spares_long_names_and_wildcards():
    text = "Handler: Thread[events,<*>,main] threw. " * 3 + "<*>…NoRouteToHostException: no route"
    for limit in range(80, len(text)):
        clipped = clip_words(text, limit)
        assert clipped.endswith("…NoRouteToHostException: no route")
        assert clipped.count("<") == clipped.count("<*>") == clipped.count(">")


def test_brief_drops_the_stamp_and_packages_but_not_host_names():
    brief = Log().brief
    assert brief("<*> WARN [main] org.shop.<*>.Cart: full") == "[main] …Cart: full"
    assert brief("2024-05-01T12:00:00Z ERROR no db.example.com") == "no db.example.com"
    assert brief("ERROR is a word here") == "ERROR is a word here"


def test_a_share_never_rounds_to_nothing_or_everything():
    assert [share(n, 10_000) for n in (1, 5000, 9999)] == ["<0.1%", "50.0%", ">99.9%"]


@given(st.text("ab 1"), st.text("ab 1"), st.sampled_from(["character", "word", "event"]))
def test_marked_pieces_make_up_the_text(text, reference, by):
    pieces = alignment.marked(text, reference, by)
    assert "".join(pieces) == text
    if by != "event":
        assert (len(pieces) == 1) == (text == reference)


def test_marks_fall_on_the_changes():
    assert alignment.marked("paypa1.com", "paypal.com") == ["paypa", "1", ".com"]
    assert alignment.marked("ran job_7_2", "ran job_9_0", "event", ["2"]) == ["ran ", "job_7_2", ""]
    assert alignment.marked("looma", "loompa") == ["loom", "", "a"]
    assert alignment.marked("job 12 FAILED", "job 7 DONE", "event") == ["job 12 ", "FAILED", ""]
