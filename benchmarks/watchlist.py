"""Watchlists of brands against a million domains. It writes its table into docs/performance.md.

METRICCLUST_DATA=... python -m benchmarks.watchlist
"""

from collections import Counter
from functools import partial

import metricclust as mc
from benchmarks import pages
from benchmarks.measure import peak_gigabytes, timed
from datasets import public
from metricclust.metrics.dns import imitation

REASONS = [imitation.TYPO, imitation.CONFUSABLE, imitation.OTHER_SUFFIX, imitation.CONTAINED]
WALLETS = ["myetherwallet.com", "binance.com", "ledger.com", "metamask.io", "trezor.io"]


def busiest_sites(count: int) -> list[str]:
    """The registered domains with the most hosts among Cisco Umbrella's top 20,000."""
    hosts = Counter(map(mc.metrics.DNS().registered_domain, public.lines("umbrella_20k")))
    return sorted(hosts, key=lambda domain: (-hosts[domain], domain))[:count]


def main() -> None:
    watchlists = {"1,000 brands": busiest_sites(1000), "5 wallets": WALLETS}
    mc.match(WALLETS, public.lines("lookalikes"), "dns")  # Compile first.
    rows = []
    for watchlist, data in [
        ("1,000 brands", "tranco_1m"),
        ("5 wallets", "tranco_1m"),
        ("5 wallets", "lookalikes"),
    ]:
        names = public.lines(data)
        found, seconds = timed(partial(mc.match, watchlists[watchlist], names, "dns"))
        reasons = Counter(found.reasons)
        counts = [len(names), *(reasons[reason] for reason in REASONS)]
        rows.append([f"{watchlist} in `{data}`", *(f"{n:,}" for n in counts), f"{seconds:.1f}"])
    table = pages.table(["search", "names", *REASONS, "seconds"], rows)
    footer = f"Peak memory was {peak_gigabytes():.1f} GB."
    pages.write("performance.md", "watchlist", f"{table}\n\n{footer}")


if __name__ == "__main__":
    main()
