import numpy as np
import pytest

import metricclust as mc
from metricclust.report import rare
from metricclust.report.facts import Facts
from metricclust.rows.labelled import Labelled
from metricclust.rows.protocol import Rows


def test_a_rare_spelling_surfaces_beside_the_usual_one(hosts):
    found = hosts.rare()
    (odd,) = found.odd
    assert odd.usual == ("printer.office.example.org", 700)
    assert odd.variants == [("printer.ofice.example.org", 2)]
    assert [cluster.size for cluster in found.smallest] == sorted(hosts.sizes)


def test_in_a_log_trouble_comes_first_and_a_rare_number_counts(log):
    state, status = log.rare().odd
    assert [(text[-16:], n) for text, n in state.variants] == [("RUNNING to ERROR", 3)]
    assert [(text[-10:], n) for text, n in status.variants] == [("status 503", 1)]
    # The request numbers and the stamps take too many values to list.
    slots = [(slot.name, slot.values) for slot in status.cluster.slots]
    assert slots == [("status <*>", [("200", 300), ("503", 1)])]
    assert "RUNNING to ERROR" in str(log.rare())


def test_noise_and_novel_items_are_listed():
    result = mc.cluster(["aaa", "aaa", "zzz"], "edit", height=1, min_size=2)
    batch = ["aab", "zzz", "hello", "hello"]
    rows = Rows(result.metric, batch, np.ones(4, int))
    found = Facts(Labelled(rows, result.clusters, result.predict(batch)))
    strays = [(each.name, each.members) for each in rare.find(found, 5).strays]
    assert strays == [("Novel", [("hello", 2)]), ("Noise", [("zzz", 1)])]


def test_domains_roll_up_their_clusters(hosts):
    found = hosts.domains(top=None)
    assert [(d.name, d.size, d.distinct, d.n_clusters) for d in found.domains] == [
        ("example.org", 702, 2, 1),
        ("example.com", 54, 12, 3),
        ("bigwidgetshop.com", 8, 1, 1),
        ("bigwidgetsh0p.com", 1, 1, 1),
    ]
    assert found.domains[1].families[0] == ("node<*>.example.com", 50)
    assert [each.domains for each in found.spanning] == [
        [("bigwidgetshop.com", 8), ("bigwidgetsh0p.com", 1)]
    ]
    assert hosts.domains(top=2).domains == found.domains[:2]
    assert "2 of 4 domains" in str(hosts.domains(top=2))


def test_domains_need_a_metric_for_names(log):
    with pytest.raises(mc.InputError, match="dns"):
        log.domains()


def test_a_rare_thread_is_no_variant_and_does_not_split_one():
    said = "Link to the store changed its state to"
    lines = [f"12:00:00 INFO [main] {said} up"] * 50 + [f"12:00:00 INFO [timer] {said} up"]
    lines += [f"12:00:00 INFO [{thread}] {said} down" for thread in ("main", "timer")]
    (odd,) = mc.cluster(lines, "log", n_clusters=1).rare().odd
    assert (odd.usual, odd.variants) == ((lines[0], 51), [(lines[-2], 2)])


def test_a_family_that_reaches_into_another_domain_stays_one():
    names = ["db1.widgets.com", "db2.widgets.com", "db3.widgets.com", "db1.widgets.org"]
    assert mc.cluster(names, "dns").domains().domains[0].families == [("db<*>.widgets.com", 3)]


def test_a_rare_variant_has_its_own_values_and_times():
    names = ["printer.example.org"] * 70 + ["printer.exarnple.org"] * 7
    clients = ["busy"] * 70 + [f"odd{n}" for n in range(7)]
    times = [f"2024-03-01 10:{n % 60:02}:00" for n in range(77)]
    result = mc.cluster(names, "dns")
    found = result.rare(show={"client": clients}, times=times)
    (seen,) = found.odd[0].seen
    assert seen.context == {"client": [(f"odd{n}", 1) for n in range(5)]}
    assert (seen.n_values, seen.last_seen - seen.first_seen) == ({"client": 7}, 360)
    variants = str(found).partition("Smallest")[0]
    assert "seen 03-01 10:10:00 to 10:16:00" in variants and "odd4, +2 more" in variants
    assert "busy" not in variants and "10:59" not in variants
    assert result.table(show={"client": clients})["top_client"][0].endswith("; +3 more")


def test_so_has_a_rare_wording_or_value_of_a_log_counted_in_parts():
    said = "Link to the store changed its state to"
    lines = [f"INFO [main] {said} up after try 1"] * 50 + [f"INFO [main] {said} up after try 7"]
    lines += [f"INFO [{thread}] {said} down after try 1" for thread in ("main", "timer")]
    lines = [f"12:00:00 {line}" for line in lines]
    result, hosts = mc.cluster(lines, "log", n_clusters=1), ["a"] * 50 + ["b", "c", "d"]
    (odd,) = result.rare(show={"host": hosts}).odd
    assert [seen.context["host"] for seen in odd.seen] == [[("b", 1)], [("c", 1), ("d", 1)]]


@pytest.mark.parametrize(
    ("sort", "first"),
    [("size", "busy.org"), ("distinct", "tunnel.net"), ("first-seen", "busy.net")],
)
def test_domains_follow_the_order(sort, first):
    names = ["busy.net", *["busy.org"] * 9, "ash.tunnel.net", "birch.tunnel.net"]
    times = [f"2024-03-01 10:{n:02}:00" for n in range(len(names))]
    assert mc.cluster(names, "dns").domains(1, sort=sort, times=times).domains[0].name == first
