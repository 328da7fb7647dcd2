"""Host names in logs of queries, in lists of rules, and in any other layout."""

import pytest

import metricclust as mc
from metricclust.io import source


def dnsmasq(n, name, answer="192.0.2.9"):
    said = [f"query[A] {name} from 10.0.0.{n % 2}", f"forwarded {name} to 9.9.9.9"]
    return [
        f"Mar  4 10:00:{n:02} dnsmasq[7]: {text}" for text in [*said, f"reply {name} is {answer}"]
    ]


LOG = dnsmasq(0, "ledger.com") + dnsmasq(1, "legder.com", "NXDOMAIN") + dnsmasq(2, "example.org")


@pytest.mark.parametrize("block", [5, 1000])
def test_a_query_has_the_code_of_its_answer_and_other_lines_have_no_cluster(
    run, write, monkeypatch, block
):
    monkeypatch.setattr(source, "BLOCK", block)
    done = run("cluster -m dns -o -", write("a.log", "\n".join(LOG)))
    assert done.column("item") == LOG
    assert [bool(label) for label in done.column("cluster")] == [True, False, False] * 3
    assert done.column("rcode")[::3] == ["NOERROR", "NXDOMAIN", "NOERROR"]


def test_every_command_reads_a_query_log(run, write):
    write("a.log", "\n".join(LOG))
    write("brands.txt", "ledger.com\n")
    assert run("match brands.txt a.log -m dns --hits").column("query") == ["legder.com"]
    chosen = run("cluster a.log -m dns -c query -o - --where client=10.0.0.0 --since 10:00:01")
    assert chosen.column("query") == ["example.org"]
    assert "2 values in 3 rows" in run("cluster a.log -m dns --by client --save m").out
    assert run("predict m brands.txt --novel").rows == run("predict m a.log --novel").rows == []
    assert run("predict m - --novel", stdin="\n".join(dnsmasq(3, "zzqq.net")).encode()).column(
        "query"
    ) == ["zzqq.net"]


def test_a_hosts_file_and_rules_are_lists_of_names(run, write):
    hosts = write(
        "hosts", "# Ads\n0.0.0.0 a.example.com\tb.example.com # two\n\n::1 c.example.org\n"
    )
    rules = write(
        "rules.txt", "[Adblock Plus 2.0]\n! Ads\n||example.com^\nnews.net##.ad\nbare.io\n"
    )
    done = run("cluster -m dns -o -", hosts)
    assert done.column("line") == ["1", "2", "2", "3", "4"]
    assert done.column("name") == ["", "a.example.com", "b.example.com", "", "c.example.org"]
    assert run("cluster -m dns -o -", rules).column("name") == [
        "",
        "",
        "example.com",
        "",
        "bare.io",
    ]
    write("a.txt", "b.example.com\nc.example.org\nnews.net\nbare.io\n")
    assert run("cluster a.txt -m dns -o - --allow hosts").column("item") == ["news.net", "bare.io"]
    assert run("cluster a.txt -m dns -o - --allow rules.txt").column("item") == [
        "c.example.org",
        "news.net",
    ]
    assert len(run("cluster a.txt hosts rules.txt -m dns -o -").rows) == 14


def test_other_lines_are_refused_until_parse_says_where_the_name_is(run, write):
    write("a.log", "started\n10.0.0.1 asked ledger.com\n10.0.0.2 asked legder.com\n")
    assert "line 2: most lines are not host names" in (error := run("cluster a.log -m dns").error)
    assert "--parse" in error and len(run("cluster a.log -m dns --format lines -o -").rows) == 3
    for parse in (
        r"(?P<client>\S+) asked (?P<query>\S+)",
        r"(?P<client>\S+)(?= ).*(?<= )(?P<query>\S+)",
    ):
        done = run("cluster a.log -m dns -o - --save m --parse", parse)
        assert done.column("client") == ["", "10.0.0.1", "10.0.0.2"] and "match 1 line" in done.err
        assert done.column("cluster") == run("predict m a.log").column("cluster") == ["", "1", "0"]
    assert run("predict m - --format lines", stdin=b"ledger.com\n").column("cluster") == ["1"]
    assert "named groups" in run("cluster a.log -m dns --parse asked").error
    assert "no line matches" in run("cluster a.log -m dns --parse (?P<query>told)").error


def test_parse_makes_records_too(write):
    rows = mc.read(write("a.txt", "red 1\nred 2\nblue 90\n"), parse=r"(?P<colour>\w+) (?P<n>\d+)")
    assert mc.cluster(rows, "gower", height=0.1).items == [("red", 1), ("red", 2), ("blue", 90)]


def test_addresses_and_urls_are_no_reason_to_refuse(run, write):
    write(
        "a.txt",
        "# From the mail\nAda Quill <ada@example.com>\nhttps://example.com/a,b\nWORKGROUP<1d>\n",
    )
    assert len(run("cluster a.txt -m dns -o -").rows) == 4


def test_zeek_needs_no_column_under_dns(run, write):
    write(
        "a.log", "#separator \\x09\n#fields\tts\tid.orig_h\tquery\n1741082400.5\t10.0.0.1\ta.com\n"
    )
    assert "10.0.0.1" in run("cluster a.log -m dns --by client").out


def test_an_answer_goes_to_its_own_query(run, write):
    said = ["1 a.com. A IN", "2 a.com. AAAA IN"]
    said += [f"{said[1]} SERVFAIL 0.1 0 43", f"{said[0]} NOERROR 0.1 0 43"]
    write("a.log", "\n".join(f"[1741082401] unbound[7:0] info: 192.0.2.{text}" for text in said))
    assert run("cluster a.log -m dns -o -").column("rcode")[:2] == ["NOERROR", "SERVFAIL"]
    assert "those of unbound" in run("cluster a.log -m dns --format bind").error

    said = ["query[A] a.com from ::1"] * 2 + ["reply a.com is <CNAME>", "reply b.net is NXDOMAIN"]
    write("b.log", "\n".join(f"Mar  4 10:00:00 dnsmasq[7]: {text}" for text in said))
    assert run("cluster b.log -m dns -o -").column("rcode")[:2] == ["", "NXDOMAIN"]


def test_a_rule_for_one_path_does_not_allow_its_domain(run, write):
    write("rules.txt", "||a.com/ads/x.js\n||b.com^\n0.0.0.0 münchen.de\n")
    write("a.txt", "a.com\nb.com\nmünchen.de\n")
    assert run("cluster a.txt -m dns -o - --allow rules.txt").column("item") == ["a.com"]
