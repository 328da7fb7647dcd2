"""`hunt`, the new domains of `diff` and `predict`, and the filters of `match`."""

import random
import re
from itertools import pairwise
from pathlib import Path
from string import ascii_lowercase, digits

import pytest

import metricclust as mc
from datasets import attacks
from metricclust.metrics.dns import families
from metricclust.metrics.dns.hosts import host_of

WORDS = """oak river morning yesterday under neighbour glass mountain red journey through paper sun
    electric winter against letter beautiful cow thunder simple day kitchen remember iron forest
    quick sea machine elephant salt garden never afternoon bird silver toward ink question
    brother""".split()  # noqa: SIM905
COLUMNS = ["kind", "client", "pattern", "names", "first_seen", "reason"]
USUAL = [
    (f"desk{n}", host) for n in range(6) for host in ("www.northwind.com", "mail.example.org") * 5
]
BROWSING = [
    *(("laptop", f"{host}.{w}shop.com") for w in WORDS for host in ("www", "static", "api")),
    *(("laptop", f"{word}.questions.org") for word in WORDS),
    *(("laptop", f"{word}.org") for word in WORDS[::3]),
]
JOINED = [f"{a}{b}.net" for a, b in zip(WORDS[:30], WORDS[::-1], strict=False)]


def drawn(n, length, suffix, seed=0, alphabet=ascii_lowercase):
    rng = random.Random(seed)
    return ["".join(rng.choices(alphabet, k=length)) + suffix for _ in range(n)]


def hunted(*planted, **options):
    rows = USUAL + BROWSING + [(client, name) for client, names in planted for name in names]
    clients, names = zip(*rows, strict=True)
    return mc.hunt(names, clients=clients, **options)


def brief(found):
    return [(each.kind, each.clients, len(each.names)) for each in found.findings]


def test_browsing_is_no_finding():
    found = hunted(("laptop", drawn(30, 10, ".lan")), ("desk1", drawn(30, 10, "")))
    assert not found and found.summary().startswith("No findings")
    assert found.table() == {name: [] for name in COLUMNS}


def test_a_credential_in_a_clients_name_is_redacted():
    found = hunted(("https://bob:hunter2secret@proxy.lan", JOINED))
    assert found.findings[0].clients == ["https://bob:REDACTED@proxy.lan"]


def test_a_generator_that_joins_words_is_found_and_outranks_a_person():
    assert brief(hunted(("printer", JOINED))) == [("generator", ["printer"], 30)]
    clients, names = zip(*USUAL, *BROWSING, *(("printer", name) for name in JOINED), strict=True)
    assert mc.rank(mc.cluster(names, "dns"), clients).values[0].value == "printer"


@pytest.mark.parametrize("kind", attacks.TUNNELS)
def test_a_tunnel_is_found(kind):
    found = hunted(("laptop", attacks.tunnel(kind, 50)))
    assert brief(found) == [("tunnel", ["laptop"], 50)]


def test_a_generator_under_unlisted_dynamic_dns_is_no_tunnel():
    [found] = hunted(("till", drawn(40, 9, ".example.net"))).findings
    assert (found.kind, len(found.names)) == ("generator", 40)


def test_a_slash_in_base64_starts_no_path():
    name = f"{'q+z8' * 15}.ab/cd.t.example.org"
    assert host_of(f"{name}.") == name
    assert host_of("example.com/js/app.min.js") == "example.com"


def test_response_codes_show_a_generator_whose_names_look_ordinary():
    names = [f"www.{name}" for name in JOINED[:10]]
    for code, expected in ("NOERROR", []), ("NXDOMAIN", [("generator", ["till"], 10)]):
        assert brief(mc.hunt(names, clients=["till"] * 10, rcodes=[code] * 10)) == expected


def test_the_clients_of_one_family_share_a_finding():
    same = [(f"desk{n}", drawn(40, 20, ".ru")) for n in range(5)]
    seeded = [(client, drawn(40, 9, ".biz", seed)) for seed, client in enumerate("ab")]
    found = hunted(*same, *seeded).findings
    assert {each.pattern: each.clients for each in found} == {
        r"[a-z]{20}\.ru": [client for client, _ in same],
        r"[a-z]{9}\.biz": ["a", "b"],
    }
    assert all(re.fullmatch(each.pattern, name) for each in found for name in each.names)


def test_look_alikes_of_the_watchlist_and_of_popular_domains():
    names = ["login.northwlnd.com", "northwind-static.com", "contoso-pay.net", "shop.contoso.com"]
    options = {"watchlist": ["contoso.com"], "allow": ["northwind.com"]}
    table = hunted(("till", names), **options).table()
    assert table["pattern"] == ["northwlnd.com", "contoso-pay.net"]
    assert "northwind.com" in table["reason"][0] and "brand contained" in table["reason"][1]
    assert not hunted(("till", names), allow=["northwlnd.com"])


def test_a_plain_list_gives_its_families():
    ordinary = [f"{a}{b}.com" for a, b in pairwise(WORDS)]
    shape = drawn(786, 32, ".top", alphabet=ascii_lowercase + digits)
    series = [f"parcel{n}.info" for n in range(25)]
    keyword = [f"{word}-tollpay.com" for word in WORDS]
    names = ordinary + shape + series + keyword
    table = mc.hunt(names).table()
    assert list(zip(table["pattern"], table["names"], strict=True)) == [
        (r"[a-z0-9]{32}\.top", 786),
        ("<*>tollpay<*>", 40),
        ("parcel<*>.info", 25),
    ]
    assert mc.hunt(names[::-1]).table() == table
    assert not mc.hunt(ordinary)


def test_runs_of_letters_are_those_of_a_plain_search():
    labels = ["banana-anan", "", "ab", "café1shop", "zzzzz"]
    codes, owners = families.grams(labels)
    runs = (re.findall("(?=([a-z]{4}))", label) for label in labels)
    expected = sorted({(run, at) for at, own in enumerate(runs) for run in own})
    assert list(zip(map(families.spelled, codes), owners.tolist(), strict=True)) == expected


def test_the_command_reads_a_resolvers_log_and_writes_its_findings(run, write):
    lines = [
        f"Mar  4 10:00:{at:02} dnsmasq[7]: {text}\n"
        for at, name in enumerate(JOINED)
        for text in (f"query[A] {name} from <b>", f"reply {name} is NXDOMAIN")
    ]
    log = write("pihole.log", "".join(lines))
    done = run(f"hunt {log} --output out.csv --report out.html")
    assert done.status == 1 and "seen 03-04 10:00:00 to 10:00:29" in done.out
    header, row = Path("out.csv").read_text("utf-8-sig").splitlines()
    assert header == ",".join(COLUMNS) and "30,03-04 10:00:00," in row and "do not exist" in row
    page = Path("out.html").read_text("utf-8")
    assert "&lt;b&gt;" in page and "<b>" not in page and all(name in page for name in JOINED)
    assert run(f"hunt {log} --allow {write('ok.txt', chr(10).join(JOINED))}").status == 0
    assert run("hunt -", stdin="".join(lines).encode()).status == 1
    assert log in run(f"hunt {log} --output {log}").error
    assert "no names" in run(f"hunt {write('empty.txt', '')}").error


def test_the_columns_of_a_table_or_a_frame_are_found_or_named(run, write):
    rows = "".join(f"2025-03-04 10:00:00,till,{name},3\n" for name in JOINED)
    table = mc.hunt(mc.read(write("a.csv", "timestamp,src_ip,qname,rcode\n" + rows))).table()
    assert (table["client"], table["first_seen"]) == (["till"], ["2025-03-04 10:00:00"])
    assert mc.hunt(pytest.importorskip("pandas").read_csv("a.csv")).table() == table
    write("b.csv", "when,who,what,how\n" + rows)
    assert "do not exist" in run("hunt b.csv -c what --clients who --rcodes how").out
    assert "--clients" in run("hunt b.csv -c what").out
    assert "did you mean 'who'" in run("hunt b.csv -c what --clients whom").error


KNOWN = ["login.northwindbank.com", "mail.example.org"] * 40
LOOK_ALIKE = "northwlndbank.com resembles northwindbank.com: confusable character"


def test_a_diff_reports_an_unseen_domain_in_an_old_cluster():
    after = [*KNOWN, "login.northwlndbank.com", "logon.northwindbank.com"]
    for before in KNOWN, mc.cluster(KNOWN, "dns"):
        found = mc.diff(before, after, "dns")
        assert found.has("new") and not found.counts["new"] and not found.has("up")
        assert LOOK_ALIKE in found.summary() and "No change" not in found.summary()
        assert [each.domain for each in found.new_domains] == ["northwlndbank.com"]
    assert not mc.diff(after, after, "dns") and not mc.diff(KNOWN, after, "edit").new_domains


def test_a_diffs_files_name_the_unseen_domain(run, write):
    before = write("a.txt", "\n".join(KNOWN))
    after = write("b.txt", "\n".join([*KNOWN, "login.northwlndbank.com"]))
    for option, cells in ("--output", [""] * 80 + [LOOK_ALIKE]), ("--clusters", [LOOK_ALIKE, ""]):
        done = run(f"diff {before} {after} -m dns --fail-on gone {option} -")
        assert done.column("new_domain") == cells


def test_a_cut_log_has_unseen_domains_too(write):
    rows = [f"2025-03-04 10:{at // 2:02}:00,{name}\n" for at, name in enumerate(KNOWN)]
    path = write("a.csv", f"time,query\n{''.join(rows)}2025-03-04 10:39:30,login.northwlndbank.com")
    found = mc.diff(mc.read(path, columns="query", time_column="time"), metric="dns", last="10m")
    assert [each.in_words() for each in found.new_domains] == [LOOK_ALIKE]


def test_predict_reports_an_unseen_domain_and_keeps_its_label(run, write):
    model = mc.cluster(KNOWN, "dns")
    model.save("m.model")
    names = ["login.northwlndbank.com", KNOWN[0], "oddity.net", "login.northwlndbank.com"]
    path, label = write("new.txt", "\n".join(names)), str(model.labels[0])
    done = run(f"predict m.model {path} --novel")
    assert done.column("cluster") == [label, "-2", label]
    assert done.column("new_domain") == [LOOK_ALIKE, "oddity.net", LOOK_ALIKE]
    assert run(f"predict m.model {path} --novel --learn").column("line") == ["1", "3"]
    assert run(f"predict m.model {path}").column("cluster") == [label, label, "-2", label]


def test_match_shows_clients_filters_by_reason_and_lists_typos_first(run, write):
    write("brands.txt", "ledger.com\n")
    write("q.csv", "client,query\na,ledger.app\nb,legder.com\nc,legder.com\nc,legder.com\n")
    command = "match brands.txt q.csv -c query -m dns"
    out = run(f"{command} --show client").out
    assert out.index("legder.com") < out.index("ledger.app") and "c ×2, b" in out
    assert run(f"{command} --reason suffix --hits").column("query") == ["ledger.app"]
    assert "'typo or swap'" in run(f"{command} --reason tpyo").error
    found = mc.match(["ledger.com"], ["ledger.app", "legder.com"], "dns", reasons=["typo"])
    assert found.entries == [None, "ledger.com"]


def test_a_pattern_never_poses_as_one_member():
    assert mc.cluster(["kqwhzrtplvxmb", "zxcvjhkwqrtpd"], "dns").patterns == ["<*>"]
