"""Diffs count a compiler's clones as their function, and pair code made at run time by its name."""
import pytest

from support import WORKLOADS, jit, perftool
from support.binaries import compile_binary, function, functions, library
from support.perfdata import Recording
from support.perffile import file_bytes

FIGURES = ("SELECT function, old_samples, new_samples, old_total_period, new_total_period FROM perf_diff('old', 'new') "
           "ORDER BY 1, 2")
STREAMS = "SELECT stream, status FROM perf_stream_diff('old', 'new', 99, 'function') ORDER BY 1"


def static(file, *names):
    return f'.file "{file}"\n' + "".join(function(name, binding="local") for name in names)


def sampling(folder, units, *stacks):
    """A stack is names, outermost first. A name that several units have is sampled in each."""
    binary, recording = library(folder / "app", *units), Recording()
    binary.map(recording)
    for *callers, leaf in map(str.split, stacks):
        for address in binary.addresses(leaf):
            recording.sample(user=[address, *(binary[name] + 1 for name in reversed(callers))], period=1)
    return recording


@pytest.mark.parametrize("plain, clone", [
    (functions("f"), static("a.c", "f.part.0")), (static("a.c", "f"), static("a.c", "f.constprop.0.isra.0")),
    (static("a.c", "f"), functions("f.lto_priv.0")), (static("a.c", "f"), functions("f.llvm.8812")),
    (functions("_Z1fi"), static("a.c", "_Z1fi.cold"))], ids=range(5))
def test_a_clone_pairs_with_its_function(compare, tmp_path, plain, clone):
    db = compare(*(sampling(tmp_path / side, [static("a.c", "other"), unit], "other", unit.split('"')[-2])
                   for side, unit in [("old", plain), ("new", clone)]))
    for query in FIGURES, FIGURES.replace("'old', 'new'", "'new', 'old'"):
        assert db.rows(query) == [("f", 1, 1, 1, 1), ("other", 1, 1, 1, 1)]


def test_a_call_of_a_functions_own_part_counts_once(compare, tmp_path):
    db = compare(sampling(tmp_path / "old", [functions("main", "f", "g"), static("a.c", "f.part.0")],
                          "main f f.part.0", "main f.part.0 g", "main f f.part.0 f f.part.0 g", "main f"),
                 sampling(tmp_path / "new", [functions("main", "f", "g")],
                          "main f", "main f g", "main f f g", "main f"))
    assert db.rows(FIGURES) == [("f", 2, 2, 4, 4), ("g", 2, 2, 2, 2), ("main", 0, 0, 4, 4)]
    assert db.rows(STREAMS) == [("main;f", "matched"), ("main;f;f;g", "matched"), ("main;f;g", "matched")]
    assert db.rows(STREAMS.replace("'old', 'new'", "'new', 'old'")) == db.rows(STREAMS)
    assert "f.part.0" in db.column("SELECT function FROM old.perf_report")


def test_a_clone_stays_with_the_static_function_of_its_file(compare, tmp_path):
    db = compare(sampling(tmp_path / "old", [static("a.c", "f"), static("b.c", "f", "f.cold")], "f", "f.cold"),
                 sampling(tmp_path / "new", [static("a.c", "f"), static("b.c", "f")], "f"))
    assert db.rows("SELECT file, old_samples, new_samples FROM perf_diff('old', 'new') ORDER BY 1") == [
        ("a.c", 1, 1), ("b.c", 2, 1)]


def test_a_go_function_named_cold_is_no_clone(compare, tmp_path):
    recording = sampling(tmp_path, [functions("runtime.main", "main.cold")], "runtime.main main.cold")
    assert [row[0] for row in compare(recording, recording).rows(FIGURES)] == ["main.cold", "runtime.main"]


def test_jit_functions_pair_across_processes(db, tmp_path, saved_copy, either_source):
    for side, processes in {"old": {11: "ab", 12: "ba", 13: "a"}, "new": {21: "b", 22: "aab"}}.items():
        recording = Recording()
        for pid, names in processes.items():
            code = {0x10000 + 16 * index: f"{name}.cold" for index, name in enumerate(names)}
            jit.write_map(tmp_path, code, pid)
            recording.mmap("//anon", 0x10000, 0x1000, pid=pid)
            for address in code:
                recording.sample(user=[address], pid=pid, period=1)
        (path := tmp_path / side).write_bytes(file_bytes(recording))
        if either_source == "saved":
            db.attach(saved_copy(path, symfs=tmp_path), side, readonly=1)
        else:
            db.attach(path, side, symfs=tmp_path)
    assert db.rows(FIGURES) == [("a.cold", 3, 2, 3, 2), ("b.cold", 2, 2, 2, 2)]
    assert db.column("SELECT DISTINCT module FROM perf_diff('old', 'new')") == ["[jit]"]
    assert db.column("SELECT status FROM perf_stream_diff('old', 'new')") == ["matched"] * 2


@pytest.mark.parametrize("inlines", [0, 1])
def test_two_builds_that_name_a_function_differently(db, tmp_path, inlines):
    for side, flag in ("old", "-fpartial-inlining"), ("new", "-fno-inline"):
        program = compile_binary(tmp_path / f"{side}-build", WORKLOADS / "split.c", "-O2", "-g", flag)
        if side == "old" and not program.addresses("churn.part.0"):
            pytest.skip("this compiler does not split functions")
        db.attach(perftool.record(tmp_path / f"{side}.data", [program.path], "-e", "cpu-clock:u"), side,
                  inlines=inlines)
    (old_name, old), (new_name, new) = (db.rows(f"SELECT function, self_samples FROM {side}.perf_report")[0]
                                        for side in ("old", "new"))
    assert (old_name, new_name) == ("churn.part.0", "churn")
    (name, old_samples, new_samples), = db.rows(
        "SELECT function, old_samples, new_samples FROM perf_diff('old', 'new') WHERE function LIKE 'churn%'")
    assert name == "churn" and old_samples >= old and new_samples == new
    assert db.rows("SELECT stream, status FROM perf_stream_diff('old', 'new', 1, 'function')") == [("churn", "matched")]
