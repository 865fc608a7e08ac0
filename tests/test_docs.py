"""The examples in README.md and docs/ print what they show, and the docs name everything there is.

tests/support/manual.py says how to write an example.
"""
import contextlib
import re
import sqlite3

import pytest

from support import ROOT, manual
from support.manual import MANUAL, PAGES


def undocumented(names):
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in MANUAL)))
    assert names
    return sorted(set(names) - words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    manual.make_root(tmp_path)
    for example in [*manual.run_console(page, tmp_path), *manual.run_sql(page, tmp_path)]:
        assert example.is_true(), f"{example.source}prints:\n{example.printed}"


def test_every_table_and_column_is_named(pipeline):
    columns = [column for table in pipeline.tables()
               for column in pipeline.column("SELECT name FROM pragma_table_info(?, 'perf')", table)]
    assert undocumented(pipeline.tables() + columns) == []


def test_every_function_is_named(db):
    query = "SELECT name FROM pragma_function_list"
    with contextlib.closing(sqlite3.connect(":memory:")) as plain:
        built_in = {name for name, in plain.execute(query)}
    assert undocumented(set(db.column(query)) - built_in) == []


def test_the_queries_for_perf_commands_run(pipeline, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, schema in ("before", "old"), ("after", "new"):
        pipeline.attach(ROOT / f"examples/recorded/{name}.db", schema, readonly=1)
    queries = re.findall(r"\| `(SELECT .*)` \|", (ROOT / "docs/cookbook.md").read_text())
    assert [query for query in queries if not pipeline.rows(query)] == ["SELECT * FROM perf_branch"]


def test_links_lead_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(), re.M)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]


def test_the_readme_leads_to_every_page():
    linked = re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text())
    assert [page.name for page in MANUAL if page.name not in linked] == []
