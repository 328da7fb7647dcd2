"""Writing tables and figures into the docs."""

import io
import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs"

#: Told apart by the colour-blind too (Okabe and Ito's palette).
COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"]
GREY = "#666666"


def table(header: Sequence[str], rows: Iterable[Sequence[object]], texts: int = 1) -> str:
    """The columns after the first `texts` hold numbers."""
    rule = ["---"] * texts + ["--:"] * (len(header) - texts)
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, rule, *rows])


def write(page: str, name: str, text: str) -> None:
    """Print the text, and put it between `<!-- name -->` and `<!-- end -->` in the page."""
    print(f"\n{name}\n{text}", flush=True)
    file = DOCS / page
    section = re.compile(rf"<!-- {re.escape(name)} -->\n.*?<!-- end -->", re.DOTALL)
    new = f"<!-- {name} -->\n{text}\n<!-- end -->"
    content, found = section.subn(lambda _: new, file.read_text(encoding="utf-8"))
    if found != 1:
        raise ValueError(f"{file} must have one place for {name!r}, but has {found}")
    file.write_text(content, encoding="utf-8")


def machine() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{os.cpu_count()} cores, {system}, Python {platform.python_version()}"


def processor() -> str:
    from llvmlite import binding

    popcount = "with" if binding.get_host_cpu_features().get("avx512vpopcntdq") else "without"
    return (
        f"{machine()}; the processor is a {binding.get_host_cpu_name()} {popcount} AVX-512 popcount"
    )


def save(figure: "Figure", name: str) -> None:
    """As a PNG of few colours, to keep the repository small."""
    from PIL import Image

    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    drawn = io.BytesIO()
    figure.savefig(drawn, format="png", dpi=100)
    (DOCS / "images").mkdir(exist_ok=True)
    image = Image.open(drawn).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    image.save(DOCS / "images" / f"{name}.png", optimize=True)
