"""bindings/python, with the extension that is under test."""
import importlib
import json
import os
import shutil
import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import RECORDINGS, ROOT, browser
from support.database import EXTENSION

EVENTS = RECORDINGS / "switch-events.data"
PIPELINE = RECORDINGS / "sched-pipeline.data"


@pytest.fixture
def perfsql(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "bindings/python")
    module = importlib.import_module("perfsql")
    monkeypatch.setattr(module, "loadable_path", lambda: str(EXTENSION))
    return module


def test_connect_takes_any_path_and_typed_options(perfsql, tmp_path):
    odd = tmp_path / os.fsdecode(b"a&b=%41 \xff")
    shutil.copytree(RECORDINGS / "symfs", odd)
    db = perfsql.connect(shutil.copy(RECORDINGS / "switch-events.data", odd), symfs=odd, inlines=True, kallsyms=None)
    assert db.execute("SELECT function FROM perf_report LIMIT 1").fetchall() == [("burn",)]
    with pytest.raises(sqlite3.Error, match="not authorized"):
        db.execute("SELECT load_extension('x')")
    db.close()
    with pytest.raises(sqlite3.Error, match="gone.data"):
        perfsql.connect(tmp_path / "gone.data")


def test_a_python_without_extension_loading(perfsql):
    with pytest.raises(sqlite3.NotSupportedError, match="--enable-loadable-sqlite-extensions"):
        perfsql.load(object())


@pytest.mark.parametrize("script, parameters, rows", [
    ("SELECT cast_int!(?), ';--'", ["7"], [(7, ";--")]),
    ("SELECT ?; -- one; no more", [1], [(1,)]),
    ("\ufeffCREATE PERFETTO MACRO twice(x Expr) RETURNS Expr AS 2 * $x; -- a;b\r\nSELECT twice!(:n); /* ; */",
     {"n": 4}, [(8,)]),
    ("SELECT 1; /* last */ create perfetto table t AS SELECT 1 AS a;", [], []),
    ("INCLUDE PERFETTO MODULE linux.perf.samples; SELECT sum(self_count) FROM _perf_callsites_for_samples!(("
     "SELECT callsite_id FROM perf_sample WHERE id < ?))", [10], [(10,)])])
def test_perfetto_with_parameters(perfsql, pipeline, script, parameters, rows):
    assert perfsql.perfetto(pipeline, script, parameters).fetchall() == rows


def test_an_error_has_its_line(perfsql, db):
    with pytest.raises(sqlite3.Error, match="line 3"):
        perfsql.perfetto(db, "SELECT 1;\nSELECT 2;\nSELECT gone!(?)", [1])


def test_two_profiles(perfsql):
    count = "SELECT count(*) FROM {}.perf_sample"
    old, new = (perfsql.connect(path).execute(count.format("perf")).fetchone() for path in (EVENTS, PIPELINE))
    db = perfsql.connect(EVENTS, PIPELINE)
    assert old != new
    assert [db.execute(count.format(schema)).fetchone() for schema in ("old", "new")] == [old, new]


def test_the_arguments_of_sqlite3_connect(perfsql, tmp_path):
    class Mine(sqlite3.Connection):
        pass

    db = perfsql.connect(EVENTS, database=tmp_path / "notes.db", factory=Mine, isolation_level=None,
                         check_same_thread=False, threads=1)
    assert isinstance(db, Mine) and db.isolation_level is None
    with ThreadPoolExecutor() as pool:
        pool.submit(db.execute, "CREATE TABLE note AS SELECT id FROM perf_sample LIMIT 3").result()
    assert sqlite3.connect(tmp_path / "notes.db").execute("SELECT count(*) FROM note").fetchone() == (3,)
    with pytest.raises(sqlite3.Error, match="timeuot"):
        perfsql.connect(EVENTS, timeuot=1)


def test_a_dataframe_is_exact(perfsql):
    pandas = pytest.importorskip("pandas")
    db = perfsql.connect(EVENTS)
    db.row_factory = lambda cursor, row: {"row": row}
    big = 2**63 - 1
    frame = perfsql.dataframe(db, """SELECT :big AS a, 1 AS a, 0.5 AS b, :big AS c, 'x' AS d
                                     UNION ALL SELECT NULL, 2, 1, 0.5, NULL""", {"big": big})
    assert list(frame.columns) == ["a", "a", "b", "c", "d"]
    assert list(map(str, frame.dtypes)) == ["Int64", "int64", "float64", "object", "object"]
    assert [int(frame.iloc[0, 0]), frame.c[0]] == [big, big] and frame.iloc[1, 0] is pandas.NA
    empty = perfsql.dataframe(db.execute("SELECT 1 AS a, 2 AS b WHERE 0"))
    assert (list(empty.columns), len(empty)) == (["a", "b"], 0)


def test_a_dataframe_without_pandas(perfsql, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        perfsql.dataframe(perfsql.connect(EVENTS), "SELECT 1")


def test_a_flame_graph_is_of_one_event(perfsql, tmp_path):
    db = perfsql.connect(PIPELINE)
    with pytest.raises(ValueError, match="sched:sched_switch"):
        perfsql.flamegraph(db)
    perfsql.flamegraph(db, event="sched:sched_switch", unit="switches", reverse=True).save(tmp_path / "flame.svg")
    assert db.execute("""SELECT perf_flamegraph(stack, period, event, 'unit=switches&reverse=1') FROM perf_script
                         WHERE event = 'sched:sched_switch'""").fetchone() == ((tmp_path / "flame.svg").read_text(),)


def test_a_flame_graph_is_interactive_in_a_notebook(perfsql, tmp_path):
    name = '</title></svg><script>window.ran = 1</script>"&lt'
    graph = perfsql.flamegraph(perfsql.connect(EVENTS), "VALUES ('main;' || ?, 1), ('main;other', 3); -- two", [name])
    graph.svg += """<script>
        const frames = [...document.querySelectorAll("#frames > g")];
        const small = frames.find((frame) => frame.firstChild.textContent.startsWith("<"));
        const share = () => small.children[1].getAttribute("width") / frames[0].children[1].getAttribute("width");
        const before = share();
        small.dispatchEvent(new MouseEvent("click"));
        let isolated = false;
        try { parent.document; } catch { isolated = true; }
        parent.postMessage([small.firstChild.textContent, before, share(), isolated, "ran" in window], "*");</script>"""
    page = tmp_path / "notebook.html"
    page.write_text("<script>onmessage = (event) => document.body.dataset.result = JSON.stringify(event.data)</script>"
                    + graph._repr_html_(), encoding="utf-8")
    details, *rest = browser.result_of(page, "--virtual-time-budget=5000", "--disable-features=IsolateSandboxedIframes")
    assert details.startswith(name)
    assert rest == [pytest.approx(0.25, abs=0.01), pytest.approx(1), True, False]


@pytest.mark.parametrize("folder", [".", "bindings/node"])
def test_versions_agree(db, folder):
    package = json.loads((ROOT / folder / "package.json").read_text())
    assert package["version"] == db.value("SELECT perfsql_version()")
