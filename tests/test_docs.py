"""The examples in README.md and docs/ run and print what they show, and the docs name everything there is.

A page's ```sql blocks run in order in one sqlite3 shell. A ```text block right after one is its output, and a comment
`<!-- example: SQL -->` is set-up that readers do not see.
"""
import contextlib
import re
import sqlite3

import pytest

from support import RECORDINGS, ROOT, memory
from support.database import EXTENSION, shell

MANUAL = sorted(ROOT.glob("docs/*.md"))
EXAMPLE = re.compile(r"<!-- example:(?P<hidden>.*?)-->"
                     r"|^```sql\n(?P<sql>.*?)^```\n(?:\s*^```text\n(?P<output>.*?)^```)?", re.M | re.S)
SEPARATOR = "=== next example ==="
PAGES = [page for page in [*ROOT.glob("README.md"), *MANUAL] if EXAMPLE.search(page.read_text())]


def trimmed(text):
    """Versions of the shell align columns differently."""
    return [line.split() for line in text.strip("\n").splitlines()]


def undocumented(names):
    words = set(re.findall(r"\w+", " ".join(page.read_text() for page in MANUAL)))
    assert names
    return sorted(set(names) - words)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path):
    links = {"build/perfsql.so": EXTENSION, "perf.data": RECORDINGS / "sched-pipeline.data",
             **{path.name: path for path in RECORDINGS.iterdir()}}
    (tmp_path / "build").mkdir()
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    if page.name == "memory.md":
        memory.write_example(tmp_path, symfs=tmp_path)

    examples = list(EXAMPLE.finditer(page.read_text()))
    script = "".join(f".mode column\n.headers on\n{(example['sql'] or example['hidden']).strip()}\n;\n"
                     f".print {SEPARATOR}\n" for example in examples)
    outputs = shell(input=script.encode(), cwd=tmp_path).split(SEPARATOR)[:-1]
    for example, output in zip(examples, outputs, strict=True):
        if example["output"] is not None:
            assert trimmed(output) == trimmed(example["output"]), example["sql"]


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
    pipeline.attach(RECORDINGS / "switch-events.data", "before")
    queries = re.findall(r"\| `(SELECT .*)` \|", (ROOT / "docs/cookbook.md").read_text())
    assert [query for query in queries if not pipeline.rows(query)] == ["SELECT * FROM perf_branch"]


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *MANUAL]:
        for path, anchor in re.findall(r"\]\(([^):#]*)#?([^):]*)\)", page.read_text()):
            headings = re.findall(r"^#+ (.*)", (page.parent / path if path else page).read_text(), re.M)
            assert not anchor or anchor in [re.sub(r"[^\w -]", "", text).replace(" ", "-").lower() for text in headings]
