"""What the command makes of its words, its standard input and its surroundings."""
import os
import shutil
import socket
import subprocess

import pytest

from support import RECORDINGS
from support.command import COMMAND, bash, on_terminal, perfsql
from support.database import EXTENSION, leaky_host_environment
from support.programs import TIMEOUT, run

COUNT = "SELECT count(*) AS n FROM perf_sample"
OLD, NEW = "282\n", "2300\n"
INCLUDE = "INCLUDE PERFETTO MODULE linux.perf.samples;"
MACRO = "SELECT sum(self_count) AS n FROM _perf_callsites_for_samples!(perf_sample)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(RECORDINGS / "switch-events.data", "perf.data")
    shutil.copy(RECORDINGS / "sched-pipeline.data", "new.data")


@pytest.mark.parametrize("line, output", [
    (f"cat new.data | perfsql '{COUNT}'", NEW), (f"perfsql '{COUNT}' < new.data", NEW),
    (f"(sleep 0.5; cat new.data) | perfsql '{COUNT}'", NEW),
    (f"cat new.data | perfsql perf.data '{COUNT}'", OLD), (f"echo '{COUNT}' | perfsql", OLD),
    (f"(sleep 0.3; echo '{COUNT}') | perfsql", OLD),
    ("printf 'a\\n1\\n' | perfsql '.import --csv /dev/stdin t' 'SELECT a FROM t'", "1\n"),
    (f"printf 'a\\nb\\n' | while read -r word; do echo $word; perfsql '{COUNT}'; done", f"a\n{OLD}b\n{OLD}"),
    (f"perfsql '{COUNT}' <&-", OLD),
    ("cmp <(cat new.data | perfsql report -csv 2>&1) <(perfsql -i new.data report -csv 2>&1)", "")])
def test_standard_input(line, output):
    assert bash(line) == (0, output, "")


def test_a_slow_perf_is_awaited_through_a_wrapper(tmp_path):
    (tmp_path / "perf").write_text("#!/bin/sh\nsleep 0.5\ncat new.data\n")
    (tmp_path / "perf").chmod(0o755)
    assert bash(f"./perf record -o - | {{ perfsql '{COUNT}'; true; }}") == (0, NEW, "")


def test_a_perf_that_fails_is_noticed():
    assert "pipe" in bash(f"false | perfsql '{COUNT}'")[2]


@pytest.mark.parametrize("connect", [os.pipe, lambda: [end.detach() for end in socket.socketpair()]])
def test_an_input_that_stays_idle_is_not_awaited(connect):
    idle, held = connect()
    assert perfsql(COUNT, stdin=idle) == bash(f"perfsql '{COUNT}'; true", stdin=idle) == (0, OLD, "")
    os.close(idle)
    os.close(held)


def test_a_recording_on_standard_input_needs_a_question():
    status, _, errors = bash("cat new.data | perfsql")
    assert status == 2 and "give SQL or a subcommand" in errors


def test_perfettosql_inline():
    assert perfsql(INCLUDE + MACRO) == perfsql(INCLUDE, MACRO) == (0, OLD, "")
    assert perfsql("perf.data", "new.data", INCLUDE + MACRO) == (0, OLD, "")


def test_perfettosql_inline_after_a_script_of_definitions(tmp_path):
    (tmp_path / "definitions.sql").write_text(INCLUDE)
    assert perfsql("-f", "definitions.sql", MACRO) == (0, OLD, "")


def test_a_perfettosql_script_may_have_plain_views_and_span_joins():
    script = INCLUDE + """CREATE VIEW ran AS SELECT ts, 1 AS dur FROM perf_sample;
        CREATE VIEW whole AS SELECT start_ts AS ts, end_ts - start_ts + 1 AS dur FROM trace_bounds;
        CREATE VIRTUAL TABLE both USING SPAN_JOIN(ran, whole); SELECT count(*) FROM both; DROP VIEW ran;"""
    assert perfsql(script) == perfsql(input=script) == (0, OLD, "")


def test_perfettosql_among_dot_commands():
    script = (f"\ufeff-- it's a script\r\n{INCLUDE}\r\n.headers on\n{MACRO};\n.headers off\n"
              "create or replace perfetto macro twice(x Expr) returns Expr as $x * 2; /* a;\n.b */\n"
              "SELECT twice!(\n.5), 'a;''!(', 1 != 2;\nCREATE TABLE t(a);\n"
              "WITH c AS (SELECT twice!(4)) INSERT INTO t SELECT * FROM c;\nSELECT twice!(a) FROM t\ngo\n"
              "SELECT twice!(3) -- the end")
    assert perfsql(input=script) == (0, f"n\n{OLD}1.0|a;'!(|1\n16\n6\n", "")


def test_each_statement_is_answered_before_the_next_is_read():
    with subprocess.Popen([COMMAND], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True,
                          env=leaky_host_environment()) as shell:
        print(f"{INCLUDE} {MACRO};", file=shell.stdin, flush=True)
        assert shell.stdout.readline() == OLD
        print("SELECT gone;", file=shell.stdin, flush=True)
        assert shell.stdout.read() == "" and shell.wait(TIMEOUT) == 1


@pytest.mark.parametrize("character, name", [("\xa0", "no-break space (U+00A0)"), ("\u200b", "zero-width space"),
                                             ("\u2019", "curly quote"), ("\u3000", "ideographic space")])
def test_a_look_alike_is_named_with_its_place(tmp_path, character, name):
    script = f"SELECT '\xa0' AS \"\xa0\" WHERE 0; -- \xa0\nSELECT ts\nFROM{character}perf_sample;"
    (tmp_path / "pasted.sql").write_text(script)
    for status, _, errors in perfsql("-f", "pasted.sql"), perfsql(script), perfsql(input=script):
        assert status and name in errors and "at line 3, column 5," in errors


def test_a_look_alike_in_a_name_that_works_is_left_alone():
    assert perfsql("-header", "SELECT 1 AS a\xa0b") == (0, "a\xa0b\n1\n", "")
    assert "U+00A0" not in perfsql("SELECT 1 AS a\xa0b; SELECT gone!(1)")[2]


@pytest.mark.parametrize("flags", [[], ["-json"]])
def test_a_load_error_is_only_its_cause(tmp_path, flags):
    (tmp_path / 'a"\\n.data').write_bytes((tmp_path / "new.data").read_bytes()[:5000])
    status, output, errors = perfsql(*flags, 'a"\\n.data', "SELECT 1")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert errors.startswith("perfsql: ") and errors.count("perfsql: ") == 1 and 'a"\\n.data' in errors


def test_a_missing_extension():
    status, _, errors = perfsql(COUNT, environment={"PERFSQL_EXTENSION": "gone.so"})
    assert status == 2 and "gone.so" in errors and "PERFSQL_EXTENSION" in errors


def test_a_missing_library_is_named(tmp_path):
    run("cc", "-shared", "-xc", "/dev/null", "-o", "libgone.so")
    run("cc", "-shared", "-xc", "/dev/null", "-o", "needy.so", "-Wl,--no-as-needed", "-L.", "-lgone")
    os.remove("libgone.so")
    status, _, errors = perfsql(COUNT, environment={"PERFSQL_EXTENSION": "needy.so"})
    assert status == 2 and "libgone.so" in errors and ".so.so" not in errors


@pytest.mark.parametrize("place", ["lib", ".", "bin"])
def test_the_extension_is_found_near_the_command(tmp_path, place):
    prefix = tmp_path / 'a "b" \\c'
    for name in "bin", "lib":
        (prefix / name).mkdir(parents=True)
    shutil.copy(EXTENSION.parent / "bin/perfsql", prefix / "bin")
    shutil.copy(EXTENSION, prefix / place)
    os.symlink(prefix / "bin/perfsql", "link")
    assert run(tmp_path / "link", COUNT, env={**leaky_host_environment(), "PERFSQL_EXTENSION": ""}) == OLD


def test_an_unbuilt_checkout_says_to_run_make(tmp_path):
    os.mkdir("bin")
    shutil.copy(COMMAND, "bin")
    status, _, errors = bash("PERFSQL_EXTENSION= bin/perfsql")
    assert status == 2 and "run make" in errors


def test_only_a_profile_wins_over_a_subcommand(tmp_path):
    report = perfsql("report", "-csv")
    for content in "", "some notes\n":
        (tmp_path / "report").write_text(content)
        assert perfsql("report", "-csv") == report
    os.remove("report")
    os.mkdir("report")
    assert perfsql("report", "-csv") == report and report[0] == 0
    shutil.copy("new.data", "memory")
    assert perfsql("new.data", "SELECT perf_save('stat')")[0] == 0
    assert perfsql("memory", COUNT) == perfsql("stat", COUNT) == (0, NEW, "")


def test_options_may_precede_the_subcommand():
    before = perfsql("-i", "new.data", "-n", "1", "-csv", "report")
    assert before == perfsql("report", "-i", "new.data", "-n", "1", "-csv") and "cpu-clock" in before[1]
    assert "needs a program" in perfsql("-m", "8M", "--call-graph", "fp", "record")[2]


@pytest.mark.parametrize("words, advice", [
    (["reprot"], "'perfsql report'"), (["calers", "main", "-n", "3"], "'perfsql callers'"),
    (["flame"], "'perfsql flamegraph'"), (["new.data", "report"], "perfsql report -i new.data"),
    (["unrelated"], "cannot open")])
def test_slips(words, advice):
    status, _, errors = perfsql(*words)
    assert status == 2 and advice in errors


def test_a_terminal_gets_columns_warnings_and_no_control_bytes():
    status, output, errors = on_terminal("SELECT 'a' || char(155) AS name, 2 AS n")
    assert status == 0 and output.split()[:2] == ["name", "n"] and "\x9b" not in output
    assert errors.count("Warning (perf): ") in (1, 2, 3) and "perfsql health" in errors
    listed = on_terminal("-list", "SELECT 'a' || char(27) || 'b'")[1]
    assert "\x1b" not in listed and len(listed) > len("ab\n")
    assert on_terminal("-csv", COUNT)[1] == OLD and on_terminal("-noheader", COUNT)[1] == OLD
    assert on_terminal("SELECT 1", ".exit 7")[0] == 7
