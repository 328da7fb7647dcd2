import random
from datetime import datetime, timedelta

import pytest

import metricclust as mc


@pytest.fixture(scope="session")
def log_lines():
    """An hour of a service, out of order, with one rare state, one rare status and two crashes."""
    rng, start = random.Random(0), datetime(2024, 5, 1, 12)
    messages = [
        *(f"INFO app.Http: Served request {n} with status 200" for n in range(300)),
        "INFO app.Http: Served request 7 with status 503",
        *(
            f"INFO app.Jobs: Job {n} has now moved on from the state RUNNING to DONE"
            for n in range(80)
        ),
        *["INFO app.Jobs: Job 5 has now moved on from the state RUNNING to ERROR"] * 3,
        *(f"WARN app.Pool: Only {n} connections left" for n in range(20)),
        *["FATAL app.Main: Out of disk\njava.io.IOException: full\n\tat a.b.C.d(C.java:1)"] * 2,
    ]
    return [f"{start + timedelta(seconds=rng.randrange(3600))},000 {text}" for text in messages]


@pytest.fixture(scope="session")
def log(log_lines):
    return mc.cluster(log_lines, mc.metrics.Log(outcomes=False), height=0.2)


@pytest.fixture(scope="session")
def hosts():
    counts = {
        "printer.office.example.org": 700,
        "printer.ofice.example.org": 2,
        **{f"node{n}.example.com": 5 for n in range(10, 20)},
        "mail.example.com": 3,
        "www.example.com": 1,
        "bigwidgetshop.com": 8,
        "bigwidgetsh0p.com": 1,
    }
    return mc.cluster([name for name, count in counts.items() for _ in range(count)], "dns")
