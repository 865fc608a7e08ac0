"""Runs the cases in sql/**/*.sql, each in a new connection, with recordings/ as the working directory.

Statements before the first case are the set-up of every case in the file. A case is

    -- test: its name
    SELECT 1, NULL;
    --> 1|NULL

with the rows of all its statements, in order. A last line `--> error: text` expects a failure whose message has `text`.
"""
import re
import sqlite3

import pytest

from support import RECORDINGS, TESTS

ERROR = "error: "


def cases():
    for path in sorted((TESTS / "sql").rglob("*.sql")):
        text = path.read_text()
        setup = text.partition("-- test: ")[0]
        for case in re.finditer(r"^-- test: ([^\n]*)\n(.*?)(?=^-- test: |\Z)", text, re.M | re.S):
            line = text.count("\n", 0, case.start()) + 1
            yield pytest.param(setup, case[2], id=f"{path.relative_to(TESTS)}:{line}: {case[1]}")


def execute(db, script):
    """Yields the rows of each statement. Those in PerfettoSQL go through perfetto_exec."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            is_dialect = re.search(r"PERFETTO |!\(|\s!\s*\(", statement, re.I)
            yield from db.perfetto(statement) if is_dialect else db.rows(statement)
            statement = ""
    yield from db.rows(statement)


@pytest.mark.parametrize("setup, script", cases())
def test_case(db, monkeypatch, setup, script):
    monkeypatch.chdir(RECORDINGS)
    expected = re.findall(r"^--> ?(.*)", script, re.M)
    assert expected, "a case must expect a row or an error"
    list(execute(db, setup))
    lines = []
    try:
        for row in execute(db, script):
            lines.append("|".join("NULL" if cell is None else str(cell) for cell in row))
    except sqlite3.Error as error:
        foreseen = expected[-1].startswith(ERROR) and expected[-1].removeprefix(ERROR) in str(error)
        lines.append(expected[-1] if foreseen else ERROR + str(error))
    assert lines == expected
