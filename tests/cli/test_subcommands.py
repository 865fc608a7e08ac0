"""The subcommands that are queries, on recordings whose answers are known."""
import collections
import gzip
import json
import os
import pty
import resource
import shutil
import subprocess

import pytest

from support import RECORDINGS, WORKLOADS, memory, perftool, table
from support.binaries import compile_binary, function, functions, library
from support.command import COMMAND
from support.database import leaky_host_environment
from support.perfabi import Field, Type
from support.perfdata import Recording
from support.perfevent import Event
from support.perffile import file_bytes
from support.programs import TIMEOUT
from support.terminal import terminal

SYMBOLS = [f"--symfs={RECORDINGS / 'symfs'}", f"--kallsyms={RECORDINGS / 'kallsyms.txt'}"]
PIPELINE = ["-i", RECORDINGS / "sched-pipeline.data", *SYMBOLS]
SYSCALLS = ["-i", RECORDINGS / "syscalls/perf.data"]
MS = 1000000
ODD = "it's ${events}"


def perfsql(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stdin": subprocess.DEVNULL, **options}
    return subprocess.run([COMMAND, *arguments], stderr=subprocess.PIPE, text=True, env=leaky_host_environment(),
                          timeout=TIMEOUT, **options)


def output(*arguments):
    done = perfsql(*arguments)
    assert done.returncode == 0, done.stderr
    return done.stdout


def rows(*arguments):
    return json.loads(output(*arguments, "-json"))


def figures(key, value, *arguments):
    return {row[key]: row[value] for row in rows(*arguments)}


def error(*arguments):
    done = perfsql(*arguments)
    assert done.returncode == 2, done.stdout
    return done.stderr


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    names = functions("main", "parse", "parse.part.0", "render")
    return library(tmp_path_factory.mktemp("program") / "program", names + function("long_one", 400))


def write_profile(path, program, parse=30, render=10, faults=3, clock="cpu-clock"):
    """`server` parses for a millisecond in each sample, and then the process ODD renders."""
    time = Event(clock, Type.SOFTWARE, ["cpu-clock", "task-clock"].index(clock))
    fault = Event("page-faults", Type.SOFTWARE, 2)
    recording = Recording(fault, time)
    for pid, name in (100, "server"), (200, ODD):
        recording.comm(name, pid=pid, tid=pid, time=1)
        program.map(recording, pid=pid, tid=pid, time=2)
    work = [(100, "parse", time)] * parse + [(200, "render", time)] * render + [(200, "parse.part.0", fault)] * faults
    for index, (pid, name, event) in enumerate(work):
        recording.sample([program[name], program["main"] + 4], event=event, pid=pid, tid=pid, time=(1000 + index) * MS,
                         period=MS if event is time else 1)
    path.write_bytes(file_bytes(recording))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, program):
    monkeypatch.chdir(tmp_path)
    write_profile(tmp_path / "perf.data", program)


@pytest.mark.parametrize("arguments, expected", [
    ([], {"parse": 30, "render": 10, "parse.part.0": 3}),
    (["-n", "1"], {"parse": 30, "parse.part.0": 3}),
    (["-n0", "--event", "page-faults"], {"parse.part.0": 3}),
    (["--children", "-n", "1", "-e", "CPU-CLOCK"], {"main": 0}),
    (["--comm", ODD], {"render": 10, "parse.part.0": 3}),
    (["--comm", f"server,{ODD}", "--pid=100"], {"parse": 30}),
    (["--time", "25ms-0.035s"], {"parse": 5, "render": 5}),
    (["--time", "-2ms"], {"parse": 2}),
    (["--time=39000us-"], {"render": 1, "parse.part.0": 3}),
    (["--under", "parse"], {"parse": 30, "parse.part.0": 3}),
    (["--where", "pid = 100 OR pid = 200 -- both", "--where", "period = 1"], {"parse.part.0": 3}),
])
def test_report_counts_the_chosen_samples(arguments, expected):
    assert figures("function", "self_samples", "report", *arguments) == expected


def test_report_groups_by_keys_and_is_exact():
    assert figures("time_ns", "self_samples", "report", "--by", "ts/25ms", "-e", "cpu-clock") == {0: 25, 25 * MS: 15}
    assert figures("comm", "self_pct", "report", "--by=Comm, function", "--time=10ms-31ms") == {
        "server": pytest.approx(2000 / 21, rel=1e-14), ODD: pytest.approx(100 / 21, rel=1e-14)}


def test_no_filter_means_no_selection():
    assert "perf_selection" not in output("report", "--sql", "--event", "cpu-clock")


def test_scheduler_events_stay_out_of_the_default_report():
    done = perfsql("report", *PIPELINE, "-json")
    assert {row["event"] for row in json.loads(done.stdout)} == {"cpu-clock"}
    assert "6 other events" in done.stderr
    assert len({row["event"] for row in rows("report", *PIPELINE, "--event", "all")}) == 7


def test_trees():
    assert figures("tree", "samples", "callers", "render") == {"render": 10, "  main": 10}
    assert figures("tree", "samples", "callees", "-e", "cpu-clock", "--min-pct", "30") == {"main": 40, "  parse": 30}
    assert figures("tree", "samples", "callees", "--pid", "100", "--depth", "0") == {"main": 30}


def test_long_function_shows_its_hot_parts(tmp_path, program):
    recording = Recording()
    program.map(recording)
    recording.sample([program["long_one"] + 200])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    whole = rows("annotate", "long_one")
    if len(whole) == 1:
        pytest.skip("no disassembler is installed")
    assert len(output("annotate", "long_one", "--all").splitlines()) > len(whole) >= 100
    shown = output("annotate", "long_one").splitlines()[2:]
    assert [line.endswith("...") for line in shown] == [True] + [False] * 7 + [True]
    assert f"{program['long_one'] + 200 - program.base:x}" in shown[4]


def test_threads_have_the_times_of_their_states():
    expected = collections.Counter()
    for row in table("expected/sched-pipeline.thread-state.tsv"):
        if row["state"] == "Running":
            expected[int(row["tid"])] += int(row["dur_ns"])
    found = figures("tid", "running_dur", "threads", *PIPELINE, "--comm", "worker,compactor")
    assert len(found) == 2 and found == {tid: expected[tid] for tid in found}
    assert figures("name", "samples", "threads", "-e", "cpu-clock") == {"server": 30, ODD: 10}


def test_syscalls_take_conditions_on_calls_too():
    assert figures("syscall", "errors", "syscalls", *SYSCALLS, "--where", "error = 'ENOENT'") == {
        "chdir": 50, "access": 1}


def test_memory(tmp_path):
    memory.write_example(tmp_path, tmp_path)
    source = ["memory", "-i", "memory.data", "--symfs=."]
    assert figures("data", "samples", *source, "-e", "page-faults") == {"//anon": 50, "[heap]": 12}
    assert figures("data", "pct", *source, "-e", "mem-loads", "-n", "1") == {"[heap]": 100 * 12000 / 15360}
    assert figures("data", "hitm", *source, "--cache-lines", "--where", "tid = 101", "-n", "1") == {"counters": 10}


def test_stat_of_a_recording_gives_totals():
    assert figures("counter", "value", "stat") == {"page-faults": 3, "cpu-clock": 40 * MS}


def test_sleeps_are_cut_to_the_range_of_time():
    def asleep(*arguments):
        return figures("comm", "total_period", "report", *PIPELINE, "--off-cpu", "--by", "comm", *arguments)["worker"]

    assert asleep("--time", "-200ms") + asleep("--time", "200ms-") == asleep()
    assert asleep("--time", "200ms-210ms") <= 10 * MS


def test_sleeps_weigh_once_where_switches_read_counters():
    source = ["-i", RECORDINGS / "switch-counters.data", "--comm", "worker"]
    thread, = rows("threads", *source)[:1]
    sleeps, = rows("report", *source, "--off-cpu", "--by", "comm")
    assert sleeps["total_period"] == thread["asleep_dur"]


def test_live_recording_agrees_with_perf_report(tmp_path):
    compile_binary(tmp_path / "split", "-O1", "-g", "-fno-omit-frame-pointer", WORKLOADS / "split.c")
    perftool.record(tmp_path / "live.data", [tmp_path / "split"], "-g", "-e", "cpu-clock")
    expected = {name: row.self_period for (_, module, name), row in perftool.report("live.data").items()
                if module == "split" and row.self_samples and not name.startswith("0x")}
    found = figures("function", "self_period", "report", "-i", "live.data", "--where", "module = 'split'")
    assert found["churn"] == expected["churn"]
    for listing in "annotate", "source":
        assert sum(row["self_period"] for row in rows(listing, "churn", "-i", "live.data")) == expected["churn"]


def test_samples_without_times_threads_or_modules(tmp_path):
    recording = Recording(Event("cpu-clock", Type.SOFTWARE, 0, Field.IP | Field.PERIOD))
    recording.sample([0x1000], period=7)
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    for subcommand in "threads", "callers", "callees", "stat":
        assert [row["samples"] for row in rows(subcommand)] == [1]
    assert output("export", "--format", "folded", "-o", "-").endswith("[unknown] 7\n")
    assert "[unknown]" in output("flamegraph", "-o", "-")
    assert "no samples with times" in error("export", "--format", "trace", "-o", "-")
    assert "too few samples" in error("diff", "perf.data", "perf.data", "--fail-above=0")


def test_saved_and_merged_files():
    output("save", "-o", "saved.db")
    assert rows("report", "-i", "saved.db", "--under", "parse") == rows("report", "--under", "parse")
    assert "--readonly=1" in perfsql("report", "-i", "saved.db", "--sql").stderr
    assert figures("function", "self_samples", "report", "--merge", "-i", "saved.db", "-i", "perf.data")["parse"] == 60
    assert sum(row["samples"] for row in rows("threads", "--merge", "-i", "saved.db", "-i", "perf.data")) == 86


FILTERS = ["--comm", "worker", "--time", "10ms-400ms", "--under", "worker_main", "--where", "cpu >= 0"]


@pytest.mark.parametrize("source, arguments", [
    *((PIPELINE, words) for words in [
        ["report", "-n", "3", "-e", "all"], ["report", "--by", "comm,line", "--children", *FILTERS],
        ["report", "--off-cpu", *FILTERS], ["callers", "parse_request", *FILTERS], ["callees", "--off-cpu"],
        ["annotate", "parse_request", *FILTERS], ["source", "worker_main"], ["threads"], ["threads", *FILTERS],
        ["stat"], ["health"], ["describe"], ["describe", "perf_script"]]),
    (["-i", "perf.data"], ["report", "--comm", ODD]),
    (SYSCALLS, ["syscalls", "--time", "100us-"]),
    (["-i", RECORDINGS / "pipeline.stat"], ["stat"]),
    (["-i", "memory.data", "--symfs=."], ["memory"]),
    (["-i", "memory.data", "--symfs=."], ["memory", "--cache-lines"]),
    (["perf.data", "perf.data"], ["diff", "--pid", "200"]),
])
def test_pasted_query_gives_the_same_rows(tmp_path, source, arguments):
    if "memory" in arguments:
        memory.write_example(tmp_path, tmp_path)
    expected = rows(*arguments, *source)
    pasted = rows(*source, output(*arguments, *source, "--sql", "-json"))
    assert expected and pasted == [pytest.approx(row) for row in expected]


@pytest.mark.parametrize("arguments", [
    ["flamegraph", "--reverse", "--title", ODD, *FILTERS], ["flamegraph", "--off-cpu"],
    *(["export", "--format", name, *FILTERS] for name in ("firefox", "pprof", "folded", "trace")),
    ["export", "--format", "trace", "--comm", "worker"], ["export", "--format", "pprof", "--off-cpu"],
])
def test_pasted_query_writes_the_same_file(tmp_path, arguments):
    output(*arguments, *PIPELINE, "-o", "direct")
    output(*PIPELINE, output(*arguments, *PIPELINE, "-o", ODD, "--sql"))
    assert (tmp_path / ODD).read_bytes() == (tmp_path / "direct").read_bytes()


def test_pasted_query_saves():
    output("perf.data", output("save", "saved.db", "--sql"))
    assert rows("report", "-i", "saved.db") == rows("report")


def test_pictures_choose_cpu_time_and_name_it(tmp_path):
    done = perfsql("export", "--format=folded", "-o", "-")
    assert sorted(done.stdout.splitlines()) == [f"{ODD};main;render {10 * MS}", f"server;main;parse {30 * MS}"]
    assert "cpu-clock" in done.stderr and "page-faults" in done.stderr
    output("flamegraph")
    picture = (tmp_path / "flamegraph.svg").read_text()
    assert "cpu-clock" in picture and "parse.part.0" not in picture


def test_export_keeps_the_filters(tmp_path):
    output("export", "--format", "pprof", "--comm", "server", "-o", "out")
    assert b"parse" in gzip.decompress((tmp_path / "out").read_bytes())
    trace = json.loads(output("export", "--format", "trace", "--pid", "200", "-e", "cpu-clock", "-o", "-"))
    assert [event["name"] for event in trace["traceEvents"] if event["ph"] != "M"] == ["render"] * 10


def test_output_never_replaces_the_input(tmp_path):
    before = (tmp_path / "perf.data").read_bytes()
    os.symlink("perf.data", "link")
    for arguments in (["flamegraph", "-o", "link"], ["flamegraph", "--merge", "-i", "*.data", "-o", "./perf.data"],
                      ["diff", "perf.data", "link", "--flamegraph", "perf.data"]):
        assert "is the profile" in error(*arguments)
    assert (tmp_path / "perf.data").read_bytes() == before


def test_failed_write_leaves_the_old_file(tmp_path):
    (tmp_path / "old.svg").write_text("old")
    done = perfsql("flamegraph", "-o", "old.svg",
                   preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == 2 and "old.svg" in done.stderr
    error("flamegraph", "-o", "old.svg", "--time", "9s-")
    assert (tmp_path / "old.svg").read_text() == "old"
    assert sorted(os.listdir()) == ["old.svg", "perf.data"]


def test_terminal_gets_no_control_bytes(tmp_path):
    recording = Recording()
    recording.comm("\x1b[2J")
    recording.sample([0x1000])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    leader, follower = pty.openpty()
    perfsql("export", "--format", "folded", "-o", "-", stdout=follower)
    os.close(follower)
    shown = os.read(leader, 1000)
    os.close(leader)
    assert b"[2J" in shown and b"\x1b" not in shown


def test_terminal_gets_no_binary():
    leader, follower = pty.openpty()
    done = perfsql("export", "--format", "pprof", "-o", "-", stdout=follower)
    os.close(leader), os.close(follower)
    assert done.returncode == 2 and "terminal" in done.stderr


@pytest.mark.parametrize("new, threshold, status, words", [
    ({}, "0", 0, "passed"),
    ({"render": 50}, "99", 1, "render (program) grew by 100.00%"),
    ({"render": 50}, "100%", 0, "passed"),
    ({"render": 15}, "1", 0, "may be noise"),
    ({"parse": 1}, "1", 0, "passed"),
    ({"parse": 6, "render": 0}, "5", 2, "'new.data' has too few samples of cpu-clock"),
    ({"parse": 1}, "5", 0, "less than half"),
    ({"render": 15}, "5", 0, "cpu-clock: old 40.0 ms in 40 samples, new 45.0 ms in 45 samples"),
    ({"faults": 60}, "5", 1, "page-faults"),
    ({"clock": "task-clock"}, "5", 2, "lacks the event cpu-clock"),
    ({"parse": 0, "render": 0}, "5", 2, "no sample of cpu-clock"),
    *(({"render": 50}, typo, 2, "--fail-above") for typo in ("", "5x", "1,5", "-1", "nan", ".")),
])
def test_diff_as_a_gate(tmp_path, program, new, threshold, status, words):
    write_profile(tmp_path / "new.data", program, **new)
    done = perfsql("diff", "perf.data", "new.data", f"--fail-above={threshold}")
    assert (done.returncode, words in done.stderr) == (status, True), done.stderr


def test_gate_leaves_out_the_scheduler_unless_asked():
    gate = ["diff", PIPELINE[1], PIPELINE[1], "--fail-above=5"]
    plain, every = perfsql(*gate), perfsql(*gate, "-e", "all")
    assert plain.returncode == 0 and "cpu-clock" in plain.stderr and "sched:" not in plain.stdout + plain.stderr
    assert "sched:sched_switch" in every.stdout


def test_gate_sees_an_event_grow_from_nothing(tmp_path, program):
    write_profile(tmp_path / "old.data", program, faults=0)
    write_profile(tmp_path / "new.data", program, faults=60)
    done = perfsql("diff", "old.data", "new.data", "--fail-above=5")
    assert done.returncode == 1 and "page-faults" in done.stderr


def test_gate_sees_what_the_table_leaves_out(tmp_path, program):
    write_profile(tmp_path / "old.data", program, parse=100)
    write_profile(tmp_path / "new.data", program, parse=1, render=50)
    done = perfsql("diff", "old.data", "new.data", "--fail-above", "5", "-n", "1", "--flamegraph", "change.svg")
    assert (done.returncode, "render" in done.stdout, "render" in done.stderr) == (1, False, True)
    assert "render" in (tmp_path / "change.svg").read_text()


def test_describe_lists_every_table_without_a_recording(load):
    os.remove("perf.data")
    listed = {row["name"].split("(")[0] for row in rows("describe")}
    db = load(Recording())
    assert listed == set(db.column("SELECT name FROM perf.sqlite_schema WHERE name NOT GLOB 'sqlite_*'")) | {
        "perf_diff", "perf_stream_diff"}
    assert [row["name"] for row in rows("describe", "trace_bounds")] == ["start_ts", "end_ts"]


@pytest.mark.parametrize("arguments, words", [
    (["report", "--event", "cpu-clok"], "closest are cpu-clock"), (["report", "--comm", "sever"], "closest are server"),
    (["report", "--under", "rendr"], "closest are render"), (["callers", "rendr"], "render"),
    (["report", "--pid", "7"], "no pid '7'"), (["report", "--pid", "server"], "--comm"),
    (["describe", "perf_scrip"], "closest are perf_script"), (["report", "--by", "com"], "comm"),
    *((["report", "--time", text], "--time") for text in ("1-2", "1s", "2s-1s", "-", "1e3s-", "1s-2s-3s")),
    (["report", "--where", "nothing = 1"], "describe perf_script"), (["report", "-n", "many"], "whole number"),
    (["report", "--under", "main", "--under", "parse"], "twice"), (["report", "-i", "a", "-i", "b"], "--merge"),
    (["report", "perf.data"], "-i FILE"), (["report", "--comm"], "needs a value"), (["report", "--fast"], "no option"),
    (["health", "--comm", "server"], "does not apply"), (["syscalls", "--event", "x"], "does not apply"),
    (["flamegraph", "-o", "f.PNG"], "'f.svg'"), (["diff", "a", "b", "--flamegraph", "f.pdf"], "is SVG"),
    (["save"], "new file"), (["save", "a", "-o", "b"], "only one"), (["report", "--by", "com"], "--by has no key"),
    *(([name, "rendr"], f"perfsql: {name} found no") for name in ("annotate", "source", "callers", "callees")),
    (["annotate", "rendr"], "perfsql report"),
    *((["diff", "perf.data", "perf.data", "--time=5s-6s", *gate], "passes the filters; the recording lasts 0.042s")
      for gate in ([], ["--fail-above=5"])),
    (["annotate"], "function"), (["diff", "perf.data"], "two profiles"), (["export", "-o", "x"], "--format"),
    (["syscalls"], "record --syscalls"), (["report", "--off-cpu"], "record --off-cpu"), (["memory"], "perf mem record"),
    (["flamegraph", "-e", "all"], "never added"), (["flamegraph", "-o", "no/such"], "cannot write"),
    (["diff", RECORDINGS / "switch-events.data", RECORDINGS / "sched-pipeline.data", "-e", "cpu-clock"],
     "count cpu-clock differently"),
    (["diff", "perf.data", RECORDINGS / "syscalls/perf.data"], "no event has samples in both"),
])
def test_errors_say_what_to_do(arguments, words):
    assert words in error(*arguments)


def test_empty_result_says_why():
    done = perfsql("report", "--time", "5s-")
    assert (done.returncode, done.stdout) == (0, "") and "lasts 0.042s" in done.stderr


def test_subcommands_need_no_shell(tmp_path, monkeypatch):
    for name in "bash", "sh", "dirname", "realpath", "readlink":
        os.symlink(shutil.which(name), tmp_path / name)
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "<svg" in output("flamegraph", "-o", "-")


def test_diff_names_the_events_of_one_side():
    for pair in ("perf.data", "new.data"), ("new.data", "perf.data"):
        recording = Recording(Event("cpu-clock", Type.SOFTWARE, 0))
        recording.sample([0x1000])
        with open("new.data", "wb") as file:
            file.write(file_bytes(recording))
        errors = perfsql("diff", *pair).stderr
        assert "only 'perf.data' has page-faults" in errors or "'new.data' lacks the event page-faults" in errors


def test_states_are_cut_to_the_range_of_time():
    def times(*arguments):
        worker, = rows("threads", *PIPELINE, "--comm", "worker", *arguments)
        return [worker[f"{state}_dur"] for state in ("running", "runnable", "asleep")]

    assert sum(times("--time", "100ms-200ms")) == 100 * MS
    assert [early + late for early, late in zip(times("--time", "-200ms"), times("--time", "200ms-"))] == times()
    assert "left out" in perfsql("threads", *PIPELINE, "--where", "cpu = 0").stderr


@pytest.mark.parametrize("arguments", [
    ["report"], ["threads"], ["callers"], ["callees"], ["annotate", "worker_main"]])
def test_sleeps_are_headed_in_words(arguments):
    shown = output(*arguments, "--off-cpu", "-i", RECORDINGS / "sched-stacks.data", *SYMBOLS)
    assert shown.startswith("time asleep") and (arguments != ["report"] or "self" not in shown)


def test_listings_say_how_to_read_them():
    errors = perfsql("annotate", "parse").stderr
    assert "whole profile" in errors and ("skid" in errors) != ("disassembler" in errors)
    assert "whole profile" not in perfsql("annotate", "parse", "-csv").stderr


def on_screen(*arguments, columns=80):
    with terminal(str(COMMAND), *arguments, columns=columns, env=leaky_host_environment()) as screen:
        return screen.read()


def test_terminal_learns_how_to_see_more_rows():
    ranking = ["report", "--by", "ts/1ms"]
    assert "-n 0" in on_screen(*ranking)
    assert "-n 0" not in on_screen(*ranking, "-n", "30") + on_screen("report") + perfsql(*ranking).stderr


@pytest.mark.parametrize("parse, faults, is_cut", [(20, 0, False), (21, 0, True), (20, 20, False), (1, 21, True)])
def test_terminal_hears_of_more_rows_only_if_there_are_some(tmp_path, program, parse, faults, is_cut):
    write_profile(tmp_path / "perf.data", program, parse=parse, render=0, faults=faults)
    assert ("-n 0" in on_screen("report", "--by", "ts/1ms")) == is_cut


def test_syscalls_keep_their_order_under_a_limit():
    ranking = rows("syscalls", *SYSCALLS)
    assert rows("syscalls", *SYSCALLS, "-n", "3") == ranking[:3]
    assert [row["total_dur"] for row in ranking[:3]] == sorted(row["total_dur"] or 0 for row in ranking)[:-4:-1]


@pytest.mark.parametrize("arguments", [
    ["report", "--by", "com"], ["./" + "long" * 12 + ".data", "SELECT 1"], ["text.data", "SELECT 1"],
    ["gone.data", "SELECT 1 WHERE 0"], ["report", "--where", "0", "-i", "gone.data"]])
def test_terminal_gets_messages_broken_at_spaces(tmp_path, arguments):
    (tmp_path / "text.data").write_bytes(b"PERFILE2" + bytes(200))
    (tmp_path / "gone.data").symlink_to(RECORDINGS / "switch-events.data")
    narrow, wide = on_screen(*arguments, columns=40), on_screen(*arguments, columns=1000)
    assert narrow != wide and narrow.split() == wide.split()
    assert all(len(line) <= 40 or " " not in line for line in narrow.splitlines())
