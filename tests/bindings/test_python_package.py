"""bindings/python, with the extension that is under test."""
import importlib.util
import json
import os
import shutil
import sqlite3

import pytest

from support import RECORDINGS, ROOT
from support.database import EXTENSION


@pytest.fixture
def perfsql():
    specification = importlib.util.spec_from_file_location("perfsql", ROOT / "bindings/python/perfsql/__init__.py")
    module = importlib.util.module_from_spec(specification)
    specification.loader.exec_module(module)
    module.loadable_path = lambda: str(EXTENSION)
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


def test_versions_agree(db):
    package = json.loads((ROOT / "bindings/node/package.json").read_text())
    assert package["version"] == db.value("SELECT perfsql_version()")
