"""The programs in docs/bindings.md print what the page shows, and its traps are real. `make test-bindings` runs this.

On that page, a block whose first line is a comment with a file's name is that file. Each ```sh block is a command, and
the ```text block after it is its output.
"""
import os
import re
import sys
from pathlib import Path

import pytest

from support import ROOT, manual
from support.programs import run

PAGE = (ROOT / "docs/bindings.md").read_text()
FILES = {name: text for text, name in re.findall(r"^```\w+\n((?:#|//) (\S+)\n.*?)^```", PAGE, re.M | re.S)}
SECTIONS = {heading: re.findall(r"^```sh\n(.*?)^```\s*^```text\n(.*?)^```", text, re.M | re.S)
            for heading, text in re.findall(r"^##+ ([^\n]+)\n(.*?)(?=^##|\Z)", PAGE, re.M | re.S)}
ATTACH_BY_URI = ("SELECT perf_attach(?, 'perf', ?)", "ATTACH 'file:' || ? || '?vfs=perf&' || ? AS perf")


@pytest.fixture(autouse=True)
def root(tmp_path, tmp_path_factory, monkeypatch):
    """Works in a copy of the repository's root that holds the page's files. The compilers' caches are shared."""
    manual.make_root(tmp_path)
    (tmp_path / "node_modules").symlink_to(ROOT / "build/node/node_modules")
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}:{ROOT / 'build/datasette/bin'}")
    for cache in "GOCACHE", "CARGO_TARGET_DIR":
        monkeypatch.setenv(cache, str(tmp_path_factory.getbasetemp() / cache))
    for name in "MAKEFLAGS", "SQLITE_USE_URI":
        monkeypatch.delenv(name, raising=False)


def edit(name, *replacements):
    text = FILES[name]
    for old, new in replacements:
        assert old in text
        text = text.replace(old, new)
    Path(name).write_text(text)


def bash(command):
    return run("bash", "-ec", command)


def output(heading):
    [(command, _)] = SECTIONS[heading]
    return bash(command)


def check(heading):
    for command, shown in SECTIONS[heading]:
        example = manual.Example(command, shown, bash(command))
        assert example.is_true(), f"{command}prints:\n{example.printed}"


def test_no_command_is_left_out():
    assert sum(map(len, SECTIONS.values())) == PAGE.count("```sh\n") > 0


@pytest.mark.parametrize("heading", [heading for heading, examples in SECTIONS.items() if examples])
def test_the_page(heading):
    check(heading)


@pytest.mark.parametrize("heading, name, changes", [
    ("Python", "top.py", [('":memory:"', '":memory:", uri=True')]),
    ("Node", "top.js", [("  .get(", "  .run(")]),
    ("Go", "top.go", []),
    ("Rust", "top.rs", [("query_row", "execute"), (", |_| Ok(())", "")]),
    ("Java", "Top.java", []),
    ("R", "top.R", []),
])
def test_uri_names_are_on_where_the_page_says(heading, name, changes, monkeypatch):
    monkeypatch.setenv("SQLITE_USE_URI", "1")  # Only better-sqlite3 reads it.
    edit(name, ATTACH_BY_URI, *changes)
    check(heading)


def test_the_exact_hash_is_the_one_that_javascript_shows(db):
    db.rows("SELECT perf_attach('tests/recordings/switch-events.data', 'perf', 'symfs=tests/recordings/symfs')")
    [exact] = db.column("SELECT max(stack_hash) FROM perf_script")
    rounded, big = run("node", "hash.js").split()
    assert big == f"{exact}n" and int(rounded) != exact


def test_a_pool_in_go_needs_the_hook():
    # The first connection is taken out of the pool, so that the query gets a second one.
    hold = ("defer db.Close()", """_, err = db.Exec("SELECT perf_attach(?, 'first')",
                                                    "tests/recordings/sched-pipeline.data")
                                   check(err)
                                   _, err = db.Begin()
                                   check(err)""")
    edit("top.go", hold)
    check("Go")
    edit("top.go", hold, (", ConnectHook: attach", ""))
    with pytest.raises(AssertionError, match="no such table: perf_report"):
        output("Go")


def test_a_recording_is_a_database_only_after_a_first_load():
    edit("pool.py", ('connect(":memory:").close()', ""))
    with pytest.raises(AssertionError, match="no such vfs: perf"):
        run("python3", "pool.py")


def test_go_refuses_a_kernel_address_as_unsigned():
    edit("top.go", ("switch-events", "sched-pipeline"), ("samples int64", "samples uint64"),
         ("self_samples", "(SELECT min(ip) FROM perf_sample)"))
    with pytest.raises(AssertionError, match=r'\("-\d+"\) to a uint64'):
        output("Go")


def test_java_cuts_a_time_read_as_an_int():
    edit("Top.java", ("self_samples", "(SELECT min(ts) FROM perf_sample)"),
         ("rows.getLong(3)", 'rows.getLong(3) + " " + rows.getInt(3)'))
    whole, cut = map(int, output("Java").split()[-2:])
    assert whole != cut and (whole - cut) % 2**32 == 0


def test_datasette_refuses_a_recording():
    with pytest.raises(AssertionError, match="is not a database"):
        bash("datasette tests/recordings/switch-events.data --get /")


def test_a_query_in_datasette_can_write_a_file():
    bash("datasette --load-extension build/perfsql.so --plugins-dir plugins "
         "--get \"/_memory.csv?sql=SELECT+perf_save('made.db')\"")
    assert run("sqlite3", "made.db", "SELECT count(*) FROM perf_sample") == "282\n"
