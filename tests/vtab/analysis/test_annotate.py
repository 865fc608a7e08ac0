"""perf_annotate and perf_source, against objdump, addr2line, perf annotate and perf_report."""
import os
import re
import shutil
import sqlite3
from collections import Counter
from pathlib import Path

import pytest

from support import WORKLOADS, perftool
from support.binaries import Binary, compile_binary
from support.lines import instructions, recording_of
from support.perfabi import Type
from support.perfdata import Recording
from support.perfevent import Event
from support.programs import run

SOURCE = WORKLOADS / "annotated.cc"
FIGURES = "self_samples, self_period, total_samples, total_period"
SUMS = "sum(self_samples), sum(self_period), sum(total_samples), sum(total_period)"
SMALL = "int twice(int x) {\n  // TEXT\n  return 2 * x;\n}\nint main(int count) { return twice(count); }\n"


def line_of(text):
    number, = [number for number, line in enumerate(SOURCE.read_text().splitlines(), 1) if text in line]
    return number


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("annotated") / "app"
    run("c++", "-O2", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-Wl,--build-id", "-o", path,
        SOURCE)
    return Binary(path)


@pytest.fixture(scope="module")
def recorded(program):
    return perftool.record(program.path.with_name("perf.data"), [program.path], "-g", "-e", "cpu-clock:u", "-c", 100000)


def objdump(path):
    listing = run("objdump", "-dz", "--no-show-raw-insn", path)
    return [int(address, 16) for address in re.findall(r"^ *(\w+):\t", listing, re.M)]


def perf_annotate(path, module):
    """The samples at each address that has some."""
    text = run("perf", "annotate", "-i", path, "--stdio", "-n", "--no-source", "--dsos", module)
    samples = Counter()
    for count, address in re.findall(r"^ +([1-9]\d*) +: +([0-9a-f]+): ", text, re.M):
        samples[int(address, 16)] += int(count)
    return samples


@pytest.mark.parametrize("module", ["app", "libc.so.6"])
def test_every_sampled_function_is_as_objdump_and_perf_have_it(db, recorded, module):
    db.attach(recorded)
    path = db.value("SELECT DISTINCT name FROM stack_profile_mapping WHERE name LIKE '%/' || ?", module)
    listed, ours, theirs = objdump(path), Counter(), perf_annotate(recorded, module)
    for symbol in db.column("""SELECT DISTINCT symbol FROM perf_report
                               WHERE module = ? AND self_samples AND symbol NOT NULL""", module):
        rows = db.rows("""SELECT address - symbol_offset, address, self_samples FROM perf_annotate(?1)
                          WHERE module = ?2 AND symbol = ?1 AND instruction NOT NULL""", symbol, module)
        assert rows, symbol
        for start in {start for start, _, _ in rows}:
            addresses, first = [address for own, address, _ in rows if own == start], listed.index(start)
            assert addresses == listed[first:first + len(addresses)], symbol
        is_stub = symbol.endswith("@plt")  # perf annotates only some of these
        ours.update({address: count for _, address, count in rows if count and (address in theirs or not is_stub)})
    assert len(ours) > 10
    assert ours == theirs


@pytest.mark.parametrize("table", ["perf_annotate", "perf_source"])
def test_figures_add_up_to_the_report(serve, either_source, recorded, table):
    db = serve(recorded)
    recursive = set(db.column("SELECT function FROM perf_frame GROUP BY callsite_id, function HAVING count(*) > 1"))
    functions = db.rows(f"""SELECT function, symbol, {SUMS} FROM perf_report WHERE module = 'app' AND symbol NOT NULL
                            GROUP BY symbol""")
    assert "descend" in recursive and len(functions) > 5
    for function, symbol, *figures in functions:
        sums, = db.rows(f"SELECT {SUMS} FROM {table}(?1) WHERE symbol = ?1 AND module = 'app'", symbol)
        count = 2 if function in recursive else 4
        assert list(sums[:count]) == figures[:count], symbol


@pytest.mark.parametrize("function", ["churn", "stir", "work"])
def test_inlined_functions_add_up_to_the_report(serve, either_source, recorded, function):
    db = serve(recorded, inlines=1)
    own, total = db.rows("SELECT sum(self_samples), sum(total_samples) FROM perf_report WHERE function IN (?1, ?1 || "
                         "'.cold')", function)[0]
    assert total and db.rows("""SELECT sum(iif(inlined_function IS NULL, self_samples, 0)), sum(total_samples)
                                FROM perf_annotate(?)""", function) == [(own, total)]
    assert db.value("SELECT sum(total_samples) FROM perf_source(?)", function) == total


@pytest.fixture
def everywhere(program):
    """A sample at each instruction of the overloads of work, and of their cold part."""
    return recording_of(program, instructions(program, r"_Z4work[^\n]*"))


@pytest.mark.parametrize("inlines", [0, 1])
def test_unsampled_instructions_have_addr2lines_lines(load, either_source, program, inlines):
    db = load(recording_of(program, [program["main"] - program.base]), inlines=inlines)
    rows = db.rows("""SELECT address, source_file || ':' || line, inlined_function NOT NULL FROM perf_annotate('main')
                      WHERE symbol = 'main'""")
    answers = run("addr2line", "-aie", program.path, *(hex(address) for address, _, _ in rows)).split("0x0")[1:]
    chains = [re.findall(r"^\S+:\d+", answer, re.M) for answer in answers]
    assert len(rows) > 100 and any(inlined for _, _, inlined in rows)
    assert [(line.rpartition(":")[2], inlined) for _, line, inlined in rows] == [
        (chain[0].rpartition(":")[2], len(chain) > 1) for chain in chains]


def test_an_inlined_function_has_its_own_instructions_only(load, either_source, everywhere):
    db = load(everywhere, inlines=1)
    expected = db.rows("SELECT symbol, address FROM perf_annotate('work') WHERE inlined_function IN ('churn', 'stir')")
    assert len({symbol for symbol, _ in expected}) == 3
    assert sorted(db.rows("SELECT symbol, address FROM perf_annotate('churn')")) == sorted(expected)
    assert set(db.rows("SELECT function, inlined_function FROM perf_annotate('churn')")) == {("churn", None),
                                                                                             ("churn", "stir")}
    assert db.column("SELECT line FROM perf_source('stir')") == [line_of("unsigned stir")]


def test_inlined_code_counts_at_its_call_and_matches_come_heaviest_first(load, everywhere):
    db = load(everywhere)
    symbols = db.column("SELECT symbol FROM perf_report ORDER BY self_period DESC")
    for table in "perf_annotate", "perf_source":
        assert list(dict.fromkeys(db.column(f"SELECT symbol FROM {table}('work')"))) == symbols
    lines = db.rows("SELECT line, text, self_samples FROM perf_source('work') WHERE symbol = '_Z4workj'")
    first, last = lines[0][0], lines[-1][0]
    assert line_of("void work(unsigned") <= first < last < line_of("void work(const")
    assert [row[:2] for row in lines] == list(enumerate(SOURCE.read_text().splitlines(), 1))[first - 1:last]
    assert max(lines, key=lambda row: row[2])[0] == line_of("the hot call")
    assert line_of("the cold call") in db.column("SELECT line FROM perf_source('_Z4workj.cold') WHERE self_samples")


def test_recursion_events_and_weights(load, either_source, program):
    listing = run("objdump", "-d", "--no-show-raw-insn", "--disassemble=_Z7descendj", program.path)
    call, after = (program.base + int(address, 16)
                   for address in re.search(r"(\w+):\t(?:call|bl).*<_Z7descendj>\n *(\w+):", listing).groups())
    clock, faults = Event("cpu-clock", Type.SOFTWARE), Event("page-faults", Type.SOFTWARE, 2)
    recording, start = Recording(clock, faults), program["_Z7descendj"]
    program.map(recording, build_id=program.build_id)
    recording.sample([start, *[after] * 8000], event=clock, period=1)
    recording.sample([call, after], event=clock, period=2)
    recording.sample([program["main"], after, after], event=faults, period=4)
    recording.sample([program["main"]], event=clock, period=5)
    db = load(recording)
    hit = f"""SELECT event, address + {program.base}, {FIGURES}, total_pct FROM perf_annotate('descend'%s)
              WHERE total_samples"""
    assert db.rows(hit % "") == [("cpu-clock", start, 1, 1, 1, 1, 12.5), ("cpu-clock", call, 1, 2, 2, 3, 37.5),
                                 ("page-faults", call, 0, 0, 1, 4, 100)]
    assert db.rows(hit % ", (SELECT perf_selection(id, 0.5) FROM perf_sample WHERE id IN (1, 3))") == [
        ("cpu-clock", call, 1, 0.5, 1, 0.5, 50)]
    assert db.rows(hit % ", (SELECT perf_selection(3))") == []
    assert db.rows("SELECT total_samples, total_period FROM perf_source('descend') WHERE line = ?",
                   line_of("the recursive call")) == [(2, 3), (1, 4)]
    assert len(set(db.column("SELECT count(*) FROM perf_annotate('descend') GROUP BY event"))) == 1


def test_a_saved_profile_keeps_sampled_addresses_and_lines_without_the_binary(db, load, program, tmp_path):
    copy = Binary(shutil.copy(program.path, tmp_path))
    live = load(recording_of(copy, instructions(copy, "_Z4workj")))
    query = "SELECT line, inlined_function, self_samples FROM perf_annotate('work') WHERE self_samples"
    expected, saved = live.rows(query), live.save(tmp_path / "saved.db")
    copy.path.unlink()
    db.attach(saved, readonly=1)
    assert db.rows(query) == expected
    assert db.rows("SELECT count(*), count(instruction) FROM perf_annotate('work')") == [(len(expected), 0)]
    assert "the hot call" in db.value("SELECT text FROM perf_source('work') ORDER BY self_samples DESC LIMIT 1")


def test_runs_of_one_build_share_their_rows(db, recorded, tmp_path):
    for name in "a.data", "b.data":
        shutil.copy(recorded, tmp_path / name)
    db.attach(recorded, "one")
    db.attach(tmp_path / "*.data", "two", merge=1)
    assert db.rows("SELECT address, self_samples FROM two.perf_annotate('work')") == db.rows(
        "SELECT address, 2 * self_samples FROM one.perf_annotate('work')")


def test_without_a_disassembler(load, program, monkeypatch):
    db = load(recording_of(program, [program["_Z7descendj"] - program.base]))
    lines = db.rows("SELECT * FROM perf_source('descend')")
    advice = "SELECT advice FROM perf_health WHERE topic = 'disassembler'"
    assert not db.rows(advice)
    for library in "PERFSQL_ZYDIS", "PERFSQL_CAPSTONE":
        monkeypatch.setenv(library, "/nonexistent")
    assert db.rows("SELECT symbol_offset, instruction, self_samples FROM perf_annotate('descend')") == [(0, None, 1)]
    assert "nstall" in db.value(advice)
    assert len(lines) > 5 and db.rows("SELECT * FROM perf_source('descend') WHERE 1") == lines


@pytest.fixture
def small(tmp_path):
    """A source file, and a recording of its function twice."""
    source = tmp_path / "project/src/twice.c"
    source.parent.mkdir(parents=True)
    source.write_text(SMALL)
    binary = compile_binary(tmp_path / "twice", "-g", "-w", source)
    return source, recording_of(binary, instructions(binary, "twice"))


def texts(db):
    return db.column("SELECT text FROM perf_source('twice')")


@pytest.mark.parametrize("content, expected", [
    (b"\xef\xbb\xbfa\r\n\r\nc\rd", ["a", "", "c", "d"]),
    (b"caf\xe9\ncaf\xc3\xa9\nx\0y\n", ["caf\ufffd", "caf\u00e9", "x", None]),
    (b"", [None] * 4)])
def test_any_bytes_are_text(load, small, content, expected):
    small[0].write_bytes(content)
    assert texts(load(small[1])) == expected


@pytest.mark.parametrize("make", [os.mkfifo, Path.mkdir, lambda path: None,
                                  lambda path: (path.write_text(SMALL), os.truncate(path, (64 << 20) + 1))],
                         ids=["fifo", "folder", "absent", "too large"])
def test_only_regular_files_of_a_limited_size_are_read(load, small, make):
    small[0].unlink()
    make(small[0])
    assert load(small[1]).rows("SELECT line, text FROM perf_source('twice')") == [(n, None) for n in range(1, 5)]


def test_the_source_folder_is_searched_by_ever_shorter_tails(load, either_source, small, tmp_path, connect):
    folder, saved = tmp_path / "elsewhere", load(small[1]).save(tmp_path / "saved.db")
    for tail in "other.c", "twice.c", "src/twice.c", "project/src/twice.c":
        (folder / tail).parent.mkdir(parents=True, exist_ok=True)
        (folder / tail).write_text(SMALL.replace("TEXT", tail))
        db = connect()
        db.attach(saved if either_source == "saved" else tmp_path / "perf0.data", readonly=1, source=folder)
        assert texts(db)[1] == "  // " + tail.replace("other.c", "TEXT")


def test_samples_without_a_line_have_a_row(load, tmp_path):
    (tmp_path / "twice.c").write_text(SMALL)
    binary = compile_binary(tmp_path / "twice", "-w", tmp_path / "twice.c")
    addresses = instructions(binary, "twice")
    db = load(recording_of(binary, addresses))
    assert db.rows("SELECT source_file, line, text, self_samples FROM perf_source('twice')") == [
        (None, None, None, len(addresses))]


@pytest.mark.parametrize("table", ["perf_annotate", "perf_source"])
def test_wrong_uses(load, small, table):
    db = load(small[1])
    assert db.rows(f"SELECT * FROM {table}('[unknown]')") == []
    with pytest.raises(sqlite3.Error, match="twice"):
        db.rows(f"SELECT * FROM {table}('twise')")
    with pytest.raises(sqlite3.Error, match="option source: cannot open"):
        load(small[1], source=small[0].with_name("absent"))
