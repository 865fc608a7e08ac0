"""Everything works on each format other than perf.data, though its samples may lack times, threads and modules."""
import contextlib
import json
import shutil
import sqlite3

import pytest

from support import RECORDINGS
from support.command import bash, perfsql
from support.database import Database

# In each file, `work` has a period of 30 and `read` one of 10, and `main` calls both.
FOLDED = "main;work 30\nmain;read_[k] 10\n"
WORK = "\t1100 work+0x4 (/bin/app)\n\t1200 main+0x8 (/bin/app)\n\n"
READ = "\tffffffff81000100 read+0x4 ([kernel.kallsyms])\n\t1210 main+0x18 (/bin/app)\n\n"
SCRIPT = "".join(f"app 7 [001] 5.{time:06}: 1 cycles:\n{WORK if time < 30 else READ}" for time in range(40))
BARE_SCRIPT = "".join(f"cycles:\n{WORK if time < 30 else READ}" for time in range(40))
KINDS = ["folded", "script", "bare script", "pprof"]
COSTS = "SELECT function, self_period, total_period FROM perf_report ORDER BY 1"
EXPECTED = [("main", 0, 40), ("read", 10, 10), ("work", 30, 30)]


def write(kind, path):
    path.write_text({"script": SCRIPT, "bare script": BARE_SCRIPT}.get(kind, FOLDED))
    if kind == "pprof":
        with contextlib.closing(Database()) as db:
            db.attach(path)
            path.write_bytes(db.value("SELECT perf_export('pprof')"))
    return path


@pytest.fixture(params=KINDS)
def path(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write(request.param, tmp_path / "profile")


def test_every_table_is_the_same_once_saved(serve, connect, path):
    db, plain = serve(path), connect()
    loaded = serve(db.save("kept.db"), readonly=1)
    plain.execute("ATTACH 'kept.db' AS perf")
    assert db.rows(COSTS) == EXPECTED and db.rows("SELECT * FROM perf_health") == []
    for table in db.plain_tables():
        first, *others = [sorted(side.rows(f"SELECT * FROM perf.{table}"), key=repr) for side in (db, loaded, plain)]
        assert others == [first, first], table


def test_table_functions(serve, path, either_source):
    db = serve(path, inlines=1)
    assert db.rows("SELECT function FROM perf_callers('work')") == [("work",), ("main",)]
    assert db.rows("SELECT function FROM perf_callees('main')") == [("main",), ("work",), ("read",)]
    for key in "symbol module file source_file line comm process pid tid cpu socket cpu_mode cgroup ts/1ms".split():
        assert db.value("SELECT sum(self_period) FROM perf_report_by(?)", key) == 40, key
    assert db.value("SELECT sum(self_period) FROM perf_annotate('work')") == 30
    assert db.value("SELECT sum(self_period) FROM perf_source('work')") == 30
    assert db.rows("SELECT DISTINCT delta_period FROM perf_diff('perf', 'perf')") == [(0,)]
    assert db.rows("SELECT * FROM perf_stream_diff('perf', 'perf')")
    with pytest.raises(sqlite3.OperationalError, match="has no wake-ups"):
        db.rows("SELECT * FROM perf_critical_path(0, 0, -1)")


def test_functions(serve, path, either_source):
    db = serve(path)
    assert db.rows("SELECT DISTINCT perf_file_id(id), perf_sample_field(id, 'addr'), perf_symbol(1, id), "
                   "perf_utid(99, ts), trace_dur() >= 0 FROM perf_sample") == [(0, None, None, None, 1)]
    with pytest.raises(sqlite3.OperationalError, match="time of day"):
        db.rows("SELECT perf_wall_time(1)")


def test_the_library(serve, path):
    db = serve(path)
    for module, name in db.rows("SELECT module, name FROM perfetto_stdlib WHERE kind IN ('table', 'view')"):
        db.perfetto(f"INCLUDE PERFETTO MODULE {module}; SELECT * FROM {name}")
    assert set(db.column("SELECT name FROM linux_perf_samples_summary_tree")) == {"main", "read", "work"}


def test_exports(serve, load, path):
    db = serve(path)
    assert load(db.value("SELECT perf_export('pprof')")).rows(COSTS) == EXPECTED
    assert db.value("SELECT length(perf_export('firefox'))") > 0


def test_all_kinds_merge_with_a_recording(serve, tmp_path):
    paths = [RECORDINGS / "switch-events.data", *(write(kind, tmp_path / kind) for kind in KINDS)]
    db = serve("\n".join(map(str, paths)), merge=1)
    for side in db, serve(db.save(tmp_path / "kept.db"), readonly=1):
        assert side.column("SELECT sum(period) FROM perf_script WHERE function = 'work' "
                           "GROUP BY event, perf_file_id(sample_id)") == [30] * len(KINDS)
        assert side.value("SELECT count(*) FROM perf_file WHERE samples > 0") == len(paths)


def test_a_recording_and_its_export_do_not_differ(bundled, tmp_path):
    db = bundled("sched-pipeline.data")
    (tmp_path / "export").write_bytes(db.value("SELECT perf_export('pprof')"))
    db.attach(tmp_path / "export", "export")
    assert db.rows("SELECT DISTINCT delta_period, z_period FROM perf_diff('perf', 'export') "
                   "WHERE event = 'cpu-clock'") == [(0, None)]


@pytest.mark.parametrize("line", ["report", "callers work", "callees main", "annotate work", "source work"])
def test_subcommands_that_list_functions(path, line):
    status, output, _ = perfsql(*line.split(), "-i", path, "--json")
    assert status == 0 and 30 in [row.get("self_period", row.get("period")) for row in json.loads(output)]


@pytest.mark.parametrize("line", ["threads", "stat", "health", "describe", "flamegraph -o out.svg", "save out.db",
                                  *(f"export --format {name} -o out" for name in ("folded", "pprof", "firefox"))])
def test_other_subcommands(path, line):
    status, _, errors = perfsql(*line.split(), "-i", path)
    assert status == 0 and "Warning" not in errors


@pytest.mark.parametrize("line", ["memory", "syscalls", "report --off-cpu"])
def test_subcommands_say_what_the_file_lacks(path, line):
    status, _, errors = perfsql(*line.split(), "-i", path)
    assert status == 2 and "has no" in errors


def test_tables_do_not_count_sums_as_samples(tmp_path):
    for kind, has_column in ("folded", False), ("script", True):
        for subcommand in "report", "callees", "threads":
            _, output, _ = perfsql(subcommand, "-i", write(kind, tmp_path / kind))
            assert ("samples" in output.splitlines()[1]) == has_column


def test_a_gate_passes_a_file_against_itself(path):
    status, _, errors = perfsql("diff", path, path, "--fail-above=1", "--flamegraph", "out.svg")
    assert status == 0 and "passed" in errors and "too few" not in errors


def test_a_gate_on_sums_goes_by_growth_alone(tmp_path):
    (tmp_path / "new").write_text(FOLDED.replace("30", "34"))
    files = write("folded", tmp_path / "old"), tmp_path / "new"
    assert [perfsql("diff", *files, f"--fail-above={limit}")[0] for limit in (9, 11)] == [1, 0]


@pytest.mark.parametrize("line", ["cat profile | perfsql report --csv", "perfsql report --csv < profile",
                                  "(sleep 0.3; cat profile) | perfsql report --csv"])
def test_a_pipe_comes_before_an_old_recording(path, line):
    shutil.copy(RECORDINGS / "switch-events.data", "perf.data")
    assert bash(line) == perfsql("report", "--csv", "-i", path)


def test_a_loops_list_is_no_profile(tmp_path):
    shutil.copy(RECORDINGS / "switch-events.data", tmp_path / "perf.data")
    loop = "printf 'a 1\\nb 2\\n' | while read -r line; do perfsql 'SELECT count(*) FROM perf_sample'; done"
    assert bash(loop, cwd=tmp_path) == (0, "282\n282\n", "")


@pytest.mark.parametrize("period, shown", [("", "2 f"), ("1000000 ", "2.00 ms f")])
def test_a_clock_without_periods_is_not_shown_as_time(tmp_path, period, shown):
    (tmp_path / "text").write_text("".join(f"app 1 {second}.000001: {period}{event}: 10 f (/app)\n"
                                           for second in (1, 2) for event in ("cpu-clock", "cycles")))
    clock_row = perfsql("report", "-i", str(tmp_path / "text"))[1].splitlines()[2]
    assert " ".join(clock_row.split()).endswith(f" 2 {shown} app")
