HOSTS = "legder.com\nshop.ledger.com\n\nlegder.com\nledger.com.login-check.app\nexample.org\n"


def test_imitations_with_their_reasons(run, write):
    write("brands.txt", "ledger.com\n")
    write("a.txt", HOSTS)
    out = run("match brands.txt a.txt -m dns").out
    assert "2 of 4 distinct items (3 of 5 rows)" in out
    assert "shop.ledger.com" not in out
    assert "and 1 more" in run("match brands.txt a.txt -m dns --top 1").out
    rows = run("match brands.txt a.txt -m dns -o -").rows
    assert [row["match"] for row in rows] == ["ledger.com", "", "", "ledger.com", "ledger.com", ""]
    assert all(bool(row["reason"]) == bool(row["match"]) for row in rows)
    assert run("match brands.txt a.txt -m dns --hits").column("line") == ["1", "4", "5"]


def test_a_watchlist_may_be_a_table(run, write):
    write("w.csv", "word,owner\nkiln,x\n")
    write("a.csv", "name,n\nkilt,1\n")
    command = "match w.csv a.csv -c name -m edit --within 1 -o -"
    assert "--watch-column" in run(command).error
    assert run(command, "--watch-column", "word").column("distance") == ["1"]


def test_records_match_by_column_name(run, write):
    write("w.csv", "y,x,note\n4,0,far\n")
    write("a.csv", "id,x,y\n1,3,0\n")
    command = "match w.csv a.csv --ignore id -m euclidean --within 9 -o -"
    assert run(command).column("distance") == ["5"]


def test_an_empty_watchlist_is_refused(run, write):
    assert "is empty" in run("match", write("w.txt", "\n"), write("a.txt", "a\n")).error


def test_a_watchlist_of_one_column_loses_no_entry(run, write):
    write("a.txt", "kiln\nlegder.com\n")
    write("w.csv", "ledger.com\npaypal.com\n")
    assert run("match w.csv a.txt -m dns -o -").column("match") == ["", "ledger.com"]
    write("w.csv", "kiln\nzebra\n")
    outcome = run("match w.csv a.txt -o -")
    assert outcome.column("match") == ["kiln", ""]
    assert "--watch-column" in outcome.err
    write("w.csv", "kiln,1\nzebra,2\n")
    assert "put a header above it" in run("match w.csv a.txt").error


def test_a_watchlist_has_the_dates_of_the_input(run, write):
    write("a.csv", "x,day\n1,13/01/2024\n5,14/03/2024\n")
    command = "match a.csv a.csv -m gower --within 0 --date-format %d/%m/%Y -o -"
    assert run(command).column("distance") == ["0", "0"]


def test_a_faulty_watchlist_shows_before_the_input_is_read(run, write):
    write("w.txt", "")
    write("a.csv", "a,b\n1,2,3\n")
    assert "the watchlist is empty" in run("match w.txt a.csv -c a").error


def test_punycode_is_shown_decoded_and_a_cut_list_says_so(run, write):
    brands = [f"{letter * 3}brand{letter * 3}" for letter in "abcefghjkpqstuvxyz2345"]
    brands.append("ledger")
    write("brands.txt", "".join(f"{brand}.com\n" for brand in brands))
    write("seen.txt", "xn--ledgr-esa.com\n" + "".join(f"{brand}.net\n" for brand in brands))
    shown = run("match brands.txt seen.txt --metric dns").out
    assert "xn--ledgr-esa.com (ledgér.com)" in shown
    (entries,) = (line for line in shown.splitlines() if line.startswith("By entry"))
    assert entries.endswith(f"+{len(brands) - entries.count('.com')} more")


def test_match_writes_punycode_decoded(run, write):
    write("brands.txt", "ledger.com\n"), write("a.txt", "xn--ledgr-esa.com\nlegder.com\n")
    assert run("match brands.txt a.txt -m dns --hits").column("decoded") == ["ledgér.com", ""]
