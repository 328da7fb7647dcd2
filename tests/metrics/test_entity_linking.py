import random
import string

import numpy as np
import pandas as pd
import pytest

import metricclust as mc
from datasets import people
from metricclust.metrics import Entity
from metricclust.metrics.entity import linking

BRANDS = ["Avola", "Dunmore", "Ketter", "Orsay"]
KINDS = ["Drill", "Sander", "Jigsaw", "Heat Gun", "Router"]
TRAITS = ["Brushless", "Slim", "Heavy Duty", "Green", "Grey", "Variable Speed", "Corded", "Pro"]


def shops(n, seed=0):
    """Two tables of the same products, which share only a brand, a kind and a model code."""
    rng, ours, theirs = random.Random(seed), [], []
    for _ in range(n):
        brand, kind, (a, b, c) = rng.choice(BRANDS), rng.choice(KINDS), rng.sample(TRAITS, 3)
        letters, digits = "".join(rng.choices(string.ascii_uppercase, k=3)), rng.randrange(9999)
        ours.append([f"{brand} {a} {kind} {letters}{digits}", f"{b}, boxed", rng.randrange(900)])
        theirs.append([f"{letters}-{digits} {c} {kind} by {brand}", "new", rng.randrange(900)])
    return [pd.DataFrame(rows, columns=["title", "about", "price"]) for rows in (ours, theirs)]


def stacked(*tables):
    return pd.concat([it.assign(table=at) for at, it in enumerate(tables)], ignore_index=True)


def links(labels, n):
    partners = {label: at for at, label in enumerate(labels[n:])}
    return {(at, partners[label]) for at, label in enumerate(labels[:n]) if label in partners}


def persons(n, **options):
    rows, truth = people.generate(n, **options)
    frame = pd.DataFrame(rows, columns=people.COLUMNS).drop(columns="id")
    return frame[~pd.Series(truth).duplicated()].reset_index(drop=True)


@pytest.fixture(scope="module")
def linked():
    frame = stacked(*shops(120))
    return frame, mc.cluster(frame, Entity(distinct="table"))


def test_products_are_linked_though_no_column_agrees(linked):
    _, result = linked
    found = links(result.labels, 120)
    assert len(found) >= 115 and all(a == b for a, b in found)
    assert "word things differently" in result.summary()
    assert "As wholes, the rows are" in repr(result.explain(0, 120))


def test_products_that_one_shop_lacks_stay_alone():
    ours, theirs = shops(240)
    frame = stacked(ours[:160], theirs[80:])
    found = links(mc.cluster(frame, Entity(distinct="table")).labels, 160)
    right = sum(a == b + 80 for a, b in found)
    assert right >= 76 and len(found) - right <= 4


def test_tables_with_nothing_in_common_are_not_linked():
    frame = stacked(shops(120)[0], shops(120, seed=1)[1])
    assert not links(mc.cluster(frame, Entity(distinct="table")).labels, 120)


def test_relatives_in_two_tables_are_not_linked():
    frame = persons(600, households=0.8).sort_values(["street", "postcode"])
    found = links(
        mc.cluster(stacked(frame[::2], frame[1::2]), Entity(distinct="table")).labels,
        len(frame[::2]),
    )
    assert len(found) <= 0.02 * len(frame)


def test_three_tables_are_linked():
    ours, theirs = shops(80)
    third = theirs.assign(title=theirs["title"].str.replace(" by ", " from "), about="", price=0)
    labels = mc.cluster(stacked(ours, theirs, third), Entity(distinct="table")).labels.reshape(
        3, -1
    )
    assert (labels == labels[0]).all(axis=0).mean() > 0.9


def test_the_space_gives_the_plain_distances(linked):
    frame, result = linked
    metric = result.metric
    keys = metric.prepare(metric.fold(frame.iloc[np.r_[:15, 120:135]].to_dict("records")))
    everyone = np.arange(len(keys), dtype=np.int32)
    plain = [[metric.distance(a, b) for b in keys] for a in keys]
    assert metric.space(keys).block(everyone, everyone).tolist() == plain


def test_the_order_of_the_rows_and_the_size_of_a_batch_change_nothing(linked, monkeypatch):
    frame, result = linked
    monkeypatch.setattr(linking, "_ROWS_AT_ONCE", 7)
    shuffled = frame.sample(frac=1, random_state=0)
    again = mc.cluster(shuffled, Entity(distinct="table"))
    assert again.metric == result.metric
    assert again.labels.tolist() == result.labels[shuffled.index].tolist()


def test_a_saved_model_links_new_rows(linked, tmp_path):
    frame, result = linked
    result.save(tmp_path / "a.model")
    model = mc.load(tmp_path / "a.model")
    assert model.metric == result.metric
    new = frame[:20].assign(table=2, about="used")
    assert np.mean(model.predict(new) == result.labels[:20]) >= 0.9


def test_columns_are_matched_by_header_and_by_content():
    ours = persons(120)[["given_name", "surname", "born", "phone", "town"]]
    theirs = ours.drop(columns="town").set_axis(["GivenName", "family", "dob", "tel"], axis=1)
    theirs = theirs.assign(points=range(0, 7 * len(ours), 7))
    result = mc.cluster(stacked(ours, theirs), Entity(distinct="table"))
    expected = {"GivenName": "given_name", "family": "surname", "dob": "born", "tel": "phone"}
    assert result.metric.matches == expected
    assert links(result.labels, len(ours)) == {(at, at) for at in range(len(ours))}
    assert "In one table only: town, points" in result.summary()
    assert "tel" not in result.golden() and "phone" in result.golden()


def test_several_columns_are_joined_to_match_one():
    ours = persons(80)[["given_name", "surname", "born"]].dropna()
    theirs = pd.DataFrame(
        {"name": ours["given_name"] + " " + ours["surname"], "born": ours["born"]}
    )
    metric = Entity(distinct="table", same_column={"given_name": "name", "surname": "name"})
    result = mc.cluster(stacked(ours, theirs), metric)
    assert "Matched columns: name = given_name = surname" in result.summary()
    assert result.n_clusters == len(ours)
    assert "equal" in repr(result.explain(0, len(ours))).splitlines()[-3]


def test_a_wrong_pair_of_columns_is_refused(linked):
    with pytest.raises(mc.InputError, match="same_column names 'cost'"):
        mc.cluster(linked[0], Entity(distinct="table", same_column={"cost": "price"}))
    with pytest.raises(mc.InputError, match="a dict or pairs"):
        Entity(same_column="cost=price")
