"""Decisions are made with keys alone, and the next run must keep them."""

import csv
from pathlib import Path

import pytest
from playwright.sync_api import expect

import metricclust as mc

pytestmark = pytest.mark.xdist_group("browser")

ACME = "Acme Trading Corp"
FIRMS = [ACME] * 6 + ["ACME TRADING CORPORATION"] * 2 + ["acme trading corp", " acme trading corp"]
FIRMS += ["Acme Trading East"] * 3 + ["ACME TRADING EAST", "Acme Trading West"]
FIRMS += ["John Smithson"] * 2 + ["Joan Smithson", "Globex", "GLOBEX"]


def rows_of(path, delimiter=","):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file, delimiter=delimiter))


def focus(page, variant, name):
    page.get_by_role("group", name=variant, exact=True).get_by_role("button", name=name).focus()


def test_the_next_run_keeps_a_reviewed_mapping(report, run, write):
    write("firms.csv", "name,n\n" + "".join(f"{name},1\n" for name in FIRMS))
    write("map.csv", "\ufeffVariant;Canonical;note\r\nInitech Inc;Initech;mine\r\n")
    command = "cluster firms.csv -c name -m name --mapping map.csv --report r.html -o -"
    run(command)
    page = report.show("r.html", "tab=review")
    progress, keys = page.locator("#found"), page.keyboard
    expect(progress).to_have_text("0 of 3 suggestions decided")
    focus(page, "ACME TRADING CORPORATION", "Take out")
    keys.type("jxja")  # The next member goes; East is accepted, and the focus moves on to West.
    keys.type("re")
    keys.type("=Smithson; J")  # Joan's suggestion stays open.
    keys.press("Enter")
    page.get_by_role("textbox", name="Canonical").first.fill("Acme")
    page.reload()
    expect(progress).to_have_text("2 of 3 suggestions decided, 1 taken out, 2 renamed")
    saved = report.download("Download the mapping")
    assert saved.suggested_filename == "map.csv"
    saved.save_as("map.csv")

    expected = dict.fromkeys(FIRMS, "Acme") | {"John Smithson": "'=Smithson; J"}
    expected |= {
        name: name.strip() for name in (*FIRMS[8:10], "Acme Trading West", "Joan Smithson")
    }
    expected |= dict.fromkeys(["Globex", "GLOBEX"], "Globex")
    for _ in range(2):
        assert {row["name"]: row["canonical"] for row in run(command).rows} == expected
        rows = {row["Variant"]: row for row in rows_of("map.csv", ";")}
        assert [name for name, row in rows.items() if row["suggestion"]] == ["Joan Smithson"]
        assert rows["Initech Inc"]["note"] == "mine"
        assert rows["GLOBEX"]["automatic"] == "Globex"
    page.reload()
    expect(progress).to_have_text("0 of 1 suggestion decided")


def test_a_decision_can_be_taken_back_and_the_head_taken_out(report, run, write):
    command = "cluster firms.txt -m name --mapping map.csv --report r.html -o -"
    write("firms.txt", "\n".join(FIRMS[:9] + FIRMS[-5:]))
    run(command)
    page = report.show("r.html", "tab=review")
    focus(page, "Joan Smithson", "Accept")
    page.keyboard.type("aae")
    page.keyboard.type("Nobody")
    page.keyboard.press("Escape")
    assert Path(report.download("Download the mapping").path()).read_bytes() == (
        Path("map.csv").read_bytes()
    )
    report.button("With several members 2").click()
    focus(page, ACME, "Take out")
    page.keyboard.press("x")
    report.download("Download the mapping").save_as("map.csv")
    assert run(command).column("canonical")[:9] == [ACME] * 6 + ["ACME TRADING CORPORATION"] * 3


def test_escape_drops_only_the_last_typing(report):
    page = report.show(mc.cluster(FIRMS, "name"), "tab=review")
    for keys in ["jeAcme", "jeOops"]:
        page.locator("h1").click()
        page.keyboard.type(keys)
    page.keyboard.press("Escape")
    expect(page.get_by_role("textbox").first).to_have_value("Acme")


def test_the_next_run_keeps_reviewed_entities(report, run, write):
    write(
        "people.csv",
        "name,email,phone\n"
        "Ada Quill,ada@quill.org,0113 496 0001\n"
        "Ada Quil,ada@quill.org,(0113) 4960001\n"
        "Ada Quill,,0113 496 0001\n"
        "Ada Quill,ada@quill.org,\n"
        "Omar Finch,omar@example.org,01904 496 777\n"
        "Li Wen,li@wen.example,\n",
    )
    command = "cluster people.csv -m entity --height 0.05 --report r.html -o -"
    assert len(set(run(command).column("cluster")[:4])) == 3
    page = report.show("r.html", "tab=review")
    assert report.texts(".review th")[1:] == ["name", "email", "phone"]
    typo = "Ada Quil | ada@quill.org | (0113) 4960001"
    report.button("Accept").first.focus()
    page.keyboard.type("aae")
    page.keyboard.type("Ada")
    focus(page, typo, "Take out")
    page.keyboard.press("Enter")
    report.download("Download the mapping").save_as("map.csv")
    for _ in range(2):
        assert run(f"{command} --mapping map.csv").column("canonical")[:4] == [
            "Ada",
            typo,
            "Ada",
            "Ada",
        ]
        assert not any(row["suggestion"] for row in rows_of("map.csv"))
