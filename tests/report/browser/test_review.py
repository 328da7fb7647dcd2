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
    keys.type("rke")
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
    page.keyboard.type("aa")
    page.locator("h1").click()
    page.keyboard.type("jeAda")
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


COMMAND = "cluster firms.txt -m name --mapping map.csv --report r.html -o -"


def reviewing(report, run, write, names, address=""):
    write("firms.txt", "\n".join(names))
    run(COMMAND)
    report.page.goto("about:blank")
    return report.show("r.html", f"tab=review&{address}")


def rerun(report, run, command=COMMAND):
    """Each row's canonical and cluster, after a run with the download."""
    report.download("Download the mapping").save_as("map.csv")
    done = run(command)
    return done.column("canonical"), done.column("cluster")


def focused(page):
    return page.evaluate("document.activeElement.closest('[role=group]')?.ariaLabel")


def test_an_entity_is_split_and_two_cards_are_joined_and_then_renamed(report, run, write):
    rows = ["Ada Quill,ada@quill.org,0113 496 0001", "Ada Quil,ada@quill.org,(0113) 4960001"]
    rows += ["Ada Quill,,0113 496 0001", "Ada Quill,ada@quill.org,"]
    rows += ["Omar Finch,omar@example.org,01904 496 777", "Li Wen,li@wen.example,"]
    write("people.csv", "\n".join(["name,email,phone", *rows]))
    command = "cluster people.csv -m entity --mapping map.csv --report r.html -o -"
    assert run(command).column("cluster")[:4] == ["0"] * 4
    page = report.show("r.html", "tab=review&show=all")
    page.keyboard.type("jjsjs")
    page.keyboard.type("eOther\n")
    page.keyboard.type("jjmjm")
    page.keyboard.type("eBoth\n")
    page.keyboard.type("kkeAda\n")
    canonicals, clusters = rerun(report, run, command)
    assert sorted(canonicals[:4]) == ["Ada", "Ada", "Other", "Other"]
    assert canonicals[4:] == ["Both", "Both"]
    assert len(set(zip(canonicals, clusters, strict=True))) == len(set(clusters)) == 3


def test_the_head_of_a_suggestion_is_taken_out_and_the_rest_accepted(report, run, write):
    page = reviewing(report, run, write, FIRMS[:6] + FIRMS[10:14])
    page.keyboard.type("jjxa")
    page.keyboard.type("keAcme\n")
    canonicals, clusters = rerun(report, run)
    assert canonicals == ["Acme"] * 6 + ["Acme Trading East"] * 3 + ["Acme"]
    assert clusters == ["0"] * 6 + ["1"] * 3 + ["0"]


def test_a_name_stands_for_its_cluster_in_the_list(report):
    result = mc.cluster(FIRMS, "name").corrected({"Globex": "Big Customer"})
    page = report.show(result)
    report.search("big customer", "1 ")
    expect(page.locator("tr.row")).to_contain_text(["Big Customer"])


def test_enter_leaves_the_field_of_a_card_with_one_row(report, run, write):
    page = reviewing(report, run, write, ["Globex", "Globex", "Hooli"])
    page.keyboard.type("jeBig\nj")
    assert focused(page) == "Hooli"
    assert rerun(report, run)[0] == ["Big", "Big", "Hooli"]


def test_e_on_a_suggestion_edits_that_line(report, run, write):
    page = reviewing(report, run, write, FIRMS[:6] + FIRMS[10:14])
    page.keyboard.type("jjeEast\n")
    assert focused(page) == "Acme Trading East"
    assert rerun(report, run) == ([ACME] * 6 + ["East"] * 4, ["0"] * 6 + ["1"] * 4)


def pairs_of_words(report, n):
    words = [chr(0x4E00 + at) * 6 for at in range(n)]
    result = mc.cluster([*words, *words, *(f"{word}s" for word in words)], "edit", height=1)
    return report.show(result, "tab=review", mapping={})


def test_r_at_the_end_of_a_page_turns_it(report):
    page = pairs_of_words(report, 28)
    page.keyboard.type("jjjj" + "r" * 25)  # The first suggestion is left open.
    expect(page.locator("#found")).to_have_text("25 of 28 suggestions decided")
    assert "page=2" in page.url


def test_a_line_break_is_kept_and_an_empty_canonical_refused(report, run, write):
    write("a.csv", 'name\n"Acme\nTrading"\n"Acme\nTrading"\nGlobex\n')
    run(command := "cluster a.csv -c name -m name --mapping map.csv --report r.html -o -")
    page = report.show("r.html", "tab=review")
    page.keyboard.type("je")
    page.keyboard.press("ArrowRight")
    page.keyboard.type(" Ltd\nje")
    page.keyboard.press("Backspace")
    page.keyboard.press("Enter")
    expect(page.locator("#toast")).to_contain_text("cannot be empty")
    page.keyboard.press("Tab")
    expect(page.get_by_role("textbox").last).to_have_value("Globex")
    assert rerun(report, run, command)[0] == ["Acme\nTrading Ltd"] * 2 + ["Globex"]


def test_decisions_and_place_outlast_a_reload_and_changed_data(report, run, write):
    page = reviewing(report, run, write, FIRMS)
    unsaved = page.locator("#unsaved")
    focus(page, "Acme Trading East", "Accept")
    page.keyboard.type("ar")
    grown = [*FIRMS, *["ACME TRADING CORPORATION"] * 9, "Hooli"]  # Another spelling heads Acme.
    for change in page.reload, lambda: reviewing(report, run, write, grown):
        change()
        expect(page.locator("#found")).to_have_text("2 of 3 suggestions decided")
        expect(unsaved).to_have_text("2 decisions not downloaded yet")
        assert focused(page) == "Joan Smithson"
    reviewing(report, run, write, FIRMS[-5:])
    expect(page.locator("#panel")).to_contain_text("lacks the rows of 2 earlier decisions")
    page.keyboard.press("r")
    reviewing(report, run, write, grown)
    expect(unsaved).to_have_text("3 decisions not downloaded yet")
    canonicals, _ = rerun(report, run)
    expect(unsaved).to_have_text("")
    assert canonicals[10] == canonicals[0] == "ACME TRADING CORPORATION"
    page.reload()
    expect(page.locator("#found")).to_have_text("0 of 0 suggestions decided")
    expect(page.locator("#panel")).not_to_contain_text("earlier decision")


def test_decisions_about_other_rows_can_be_forgotten(report, run, write):
    reviewing(report, run, write, FIRMS[-5:]).keyboard.type("jjr")
    page = reviewing(report, run, write, ["Hooli"])
    report.button("Forget them").press("Enter")
    reviewing(report, run, write, FIRMS[-5:])
    expect(page.locator("#found")).to_have_text("0 of 1 suggestion decided")


def test_a_cell_with_spaces_is_no_second_member(report, run, write):
    reviewing(report, run, write, ["Globex", "Globex ", "Hooli", "HOOLI"])
    expect(report.button("With several members 1")).to_be_visible()


def test_a_key_draws_only_its_own_lines_again(report):
    result = mc.cluster(["word"] * 2 + [f"word{n}" for n in range(400)], "edit", height=9)
    page = report.show(result, "tab=review", mapping={})
    page.evaluate("window.before = [...document.querySelectorAll('.line')]")
    page.keyboard.type("jjar")
    expect(page.locator("#found")).to_have_text("2 of 400 suggestions decided")
    assert page.evaluate("before.filter((line) => !line.isConnected).length") == 2
