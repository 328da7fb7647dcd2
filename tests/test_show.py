import random
import shlex
import statistics
from pathlib import Path

import pytest

import metricclust as mc
from datasets import attacks

LINES = [
    "2024-03-01 12:00:00 INFO Served /a in 5ms",
    "2024-03-01 12:00:01 INFO Heartbeat sent",
    "2024-03-01 12:00:02 ERROR Failed \x1b[2J  ",
    "java.io.IOException: Broken pipe",
    "\tat a.B.c(B.java:1)",
    "2024-03-01 12:00:03 INFO Served /b in 1.5s",
    "2024-03-01 12:00:04 INFO Served /a in 20ms",
    "2024-03-01 12:00:05 INFO Served /a in 10ms",
    "2024-03-01 12:00:06 INFO Heartbeat sent",
]


@pytest.fixture
def log(run, write):
    run("cluster", write("my app.log", "\n".join(LINES)), "-m", "log", "--save", "m")
    return "my app.log"


def test_show_prints_whole_events_as_text(run, log):
    expected = [LINES[2].replace("\x1b", "\\x1b"), *LINES[3:5]]
    assert run("show m --cluster 2", log).out.splitlines() == expected
    assert run("show m - --cluster 2", stdin=Path(log).read_bytes()).out.splitlines() == expected
    assert "there is no cluster 3; the ids run up to 2" in run("show m --cluster 3", log).error
    assert run("show m - --cluster -2", stdin=b"unheard of\n").out == "unheard of\n"


def test_context_is_marked_as_by_grep(run, log):
    shown = run("show m --cluster 1 --context 1", log).out.splitlines()
    assert shown[:2] == [f"1-{LINES[0]}", f"2:{LINES[1]}"]
    assert shown[3:] == ["--", f"8-{LINES[7]}", f"9:{LINES[8]}"]


@pytest.mark.parametrize("context", [0, 1, 3])
def test_context_agrees_with_a_naive_search_across_chunks(write, monkeypatch, context):
    monkeypatch.setattr("metricclust.io.source.BLOCK", 16)
    words = random.Random(0).choices(["ox", "yak", "zebra"], [10, 9, 2], k=120)
    near = [
        at + 1 for at in range(120) if "zebra" in words[max(at - context, 0) : at + context + 1]
    ]
    for rows in (words, mc.read(write("w.txt", "\n".join(words)))):
        lines = list(mc.show(mc.cluster(rows, "edit", height=0), cluster=2, context=context))
        assert [line.number for line in lines] == near
        assert all(line.own == (line.text == "zebra") for line in lines)


def test_slots_count_values_and_sum_up_numbers(run, log):
    out = run("show m --cluster 0 --slots", log).out
    assert "/a ×3, /b ×1" in out and "least 5ms, median 15ms, greatest 1500ms" in out


@pytest.mark.parametrize("n", [1, 40, 41])
def test_the_median_is_exact(n):
    numbers = random.Random(n).choices(range(30), k=n)
    result = mc.cluster([f"wrote {number} bytes" for number in numbers], "log")
    found = mc.slots(result, cluster=0).slots[0].numbers
    expected = min(numbers), statistics.median(numbers), max(numbers)
    assert (found.least, found.median, found.greatest) == expected


@pytest.mark.parametrize(
    "words",
    [
        "cluster -m log --top 1 --clusters c.csv",
        "cluster -m log --mask Served --no-outcomes --height=0.1 --save m2 --report r.html",
        "cluster --metric log -k 2 --where level=INFO --workers 1",
        "diff -m log --at 12:00:03 --fail-on new",
    ],
)
def test_a_summary_ends_with_a_command_that_works(run, log, words):
    program, *command = shlex.split(run(words, log).out.splitlines()[-1])
    done = run("", *command)
    assert (program, done.status, done.err) == ("metricclust", 0, "")
    assert (
        done.out.splitlines()[0]
        == run("show m --cluster", str(2 * ("diff" in words)), log).out.splitlines()[0]
    )


def test_the_command_of_a_table_keeps_its_reading(run, write):
    write("t.txt", "name;town\nkiln;York\nkilt;Hull\nox;Leeds\n")
    out = run("cluster t.txt -c name -m edit --height 1 --save m").out
    assert out.endswith("\nmetricclust show m t.txt -c name --cluster 0\n")
    assert run("show m t.txt --cluster 0").out == "kiln\tYork\nkilt\tHull\n"
    assert "metricclust show" not in run("cluster -", stdin=b"kiln\n").out


def queries(generated, tunnel):
    """Twenty clients that ask for real sites and their hosts, and two that are infected."""
    rng = random.Random(0)
    sites = "news shop bank mail maps video music games travel weather recipes hotel".split()  # noqa: SIM905
    hosts = [f"{h}.{a}{b}.com" for a in sites for b in sites for h in ("www", "cdn", "static")]
    rows = [(f"c{n}", host) for n in range(20) for host in rng.sample(hosts, 5 + 6 * n)]
    rows += [("sweep", f"{n}.0.0.10.in-addr.arpa") for n in range(100)]
    return rows + [("c3", name) for name in generated] + [("c7", name) for name in tunnel]


GENERATORS = {
    "random letters": lambda rng: (
        "".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=rng.randint(8, 15))) + ".net"
    ),
    "digits with letters": lambda rng: f"{rng.randbytes(rng.randint(5, 9)).hex()}.top",
    "consonants and vowels": lambda rng: (
        "".join(rng.choice("dlnrst") + rng.choice("aeio") for _ in range(rng.randint(3, 6))) + ".kz"
    ),
    "end in entral": lambda rng: (
        "".join(rng.choices("aeinorst", k=rng.randint(2, 6))) + "central.eu"
    ),
    "no subdomain": lambda rng: (
        "".join(
            rng.sample(
                ["sea", "stone", "into", "relation", "hard", "on", "eastern", "heat", "rose"], 2
            )
        )
        + ".net"
    ),
}


@pytest.mark.parametrize(("reason", "kind"), list(zip(GENERATORS, attacks.TUNNELS, strict=True)))
def test_a_generator_and_a_tunnel_rank_first(reason, kind):
    rng = random.Random(1)
    rows = queries([GENERATORS[reason](rng) for _ in range(60)], attacks.tunnel(kind, 60))
    clients, names = zip(*rows, strict=True)
    first = {each.value: each for each in mc.rank(mc.cluster(names, "dns"), clients).values[:2]}
    assert reason in first["c3"].reasons[0].text
    assert first["c7"].reasons[0].text.startswith("60 rare subdomains of")


def test_the_command_ranks_and_leaves_out_known_domains(run, write):
    rows = queries([], attacks.tunnel("words", 60))
    write("q.csv", "client,query\n" + "".join(f"{client},{name}\n" for client, name in rows))
    command = "cluster q.csv -c query -m dns --top 1 --by"
    assert "rare subdomains of metrics-hub.io" in run(f"{command} client").out
    done = run(f"{command} client --allow {write('known.csv', '1,metrics-hub.io')}")
    assert "metrics-hub" not in done.out and "Left out by --allow: 60 of" in done.out
    assert "did you mean 'client'" in run(f"{command} clint").error
    assert (
        "--allow needs the metric dns"
        in run("cluster q.csv -c query -m edit --allow known.csv").error
    )


@pytest.mark.parametrize(
    "listed",
    [
        b"example.com\ngithub.io\nco.uk\n*.cloudfront.net",
        b'\xef\xbb\xbfrank,domain\r\n1,Example.com.\r\n2,"github.io"\r\n3,*.cloudfront.net\r\n',
        "# Ours\n0.0.0.0 example.com # too\n\n*.cloudfront.net\n".encode("utf-16"),
    ],
)
def test_a_known_domain_vouches_only_for_its_own_hosts(write, listed):
    known = ["example.com", "https://a.b.EXAMPLE.com/x", "d1.cloudfront.net"]
    others = ["example.com.evil.net", "notexample.com", "evil.github.io", "evil.co.uk"]
    rows = mc.read(write("n.txt", "\n".join(known + others)), allow=write("known", listed))
    assert mc.cluster(rows, "dns").items == others


def test_any_metric_ranks_by_what_nobody_else_has():
    lines = [f"user={user} msg=served" for user in ("ann", "bob", "eve")]
    found = mc.rank(mc.cluster([*lines, "user=eve level=error msg=denied"], "log"), "user")
    assert found.values[0].value == "eve" and found.n_values == 3
