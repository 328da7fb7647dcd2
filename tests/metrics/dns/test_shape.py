import random
import re
from string import ascii_lowercase

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import metricclust as mc
from metricclust.metrics import DNSShape

shape = DNSShape()
names = st.builds(
    str.__add__,
    st.text("abeqxz019-._é", max_size=14),
    st.sampled_from(["", ".com", ".net", ".co.uk", ".top", ".github.io", ".lan", "10.0.0.1"]),
)
quick = settings(derandomize=True, deadline=None, max_examples=60)


def test_generators_get_a_cluster_each():
    rng = random.Random(0)
    generators = [
        lambda: rng.randbytes(8).hex() + ".top",
        lambda: "".join(rng.choices(ascii_lowercase, k=rng.randint(22, 25))) + ".com",
        lambda: "".join(rng.choice("bdgklmt") + rng.choice("aeiou") for _ in range(4)) + ".ru",
        lambda: "-".join(rng.sample(["stone", "river", "night", "horse", "train"], 2)) + ".net",
    ]
    items = [generate() for generate in generators for _ in range(50)]
    labels = mc.cluster(items, "dns-shape").labels.reshape(4, 50)
    assert (labels == labels[:, :1]).all()
    assert len(set(labels[:, 0])) == 4


def test_words_differ_from_random_letters():
    assert shape("xkqjzvbwpfgh.com", "qzwxjkvbmfyg.com") < shape(
        "xkqjzvbwpfgh.com", "thestreetart.com"
    )


@quick
@given(st.lists(names, min_size=3, max_size=12))
def test_it_is_a_metric_and_its_space_agrees(items):
    keys = shape.prepare(shape.fold(items))
    d = np.array([[shape.distance(a, b) for b in keys] for a in keys])
    assert (d == d.T).all()
    assert not d.diagonal().any()
    assert (d[:, None, :] <= d[:, :, None] + d[None, :, :] + 1e-12).all()
    space, at = shape.space(keys), np.arange(len(keys), dtype=np.int32)
    assert (space.block(at, at) == d).all()
    assert (space.pairs(at, at[::-1]) == d[at, at[::-1]]).all()


@quick
@given(st.lists(names, min_size=1, max_size=9))
def test_the_pattern_matches_every_member(items):
    hosts = shape.fold(items)
    pattern = shape.pattern(shape.prepare(hosts), np.ones(len(items), int))
    assert all(re.fullmatch(pattern, host) for host in hosts)


def test_a_pattern_is_readable():
    keys = shape.prepare(["0a1b2c3d4e.com", "ff00ff00ff00.net"])
    assert shape.pattern(keys, np.ones(2, int)) == r"[a-f0-9]{10,12}\.(com|net)"
