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
