"""perfsql_try gives an error as a value."""


def test_success_and_failure(db):
    assert db.value("SELECT perfsql_try('CREATE TEMP TABLE t AS SELECT 7 AS a')") is None
    assert db.value("SELECT a FROM t") == 7
    assert db.value("SELECT perfsql_try('SELECT * FROM gone')") == "no such table: gone"
