"""perf_diff: its figures, and what it takes to be the same event, module and function."""
import math
import sqlite3

import pytest

from support import WORKLOADS, perftool, steps
from support.binaries import compile_binary, function, functions, library
from support.perfabi import Flag, Type
from support.perfdata import Recording
from support.perfevent import BASIC_FLAGS, Event
from support.steps import add_stack

DIFF = "perf_diff('old', 'new')"


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return steps.build(tmp_path_factory.mktemp("steps"))


def stacks(binary, counts):
    recording = steps.start(binary)
    for stack, count in counts.items():
        add_stack(recording, binary, stack, count, period=10)
    return recording


def test_figures(compare, binary):
    db = compare(stacks(binary, {"ab": 30, "ac": 60, "d": 10}), stacks(binary, {"ab": 140, "ac": 60}))
    pooled = 170 / 300
    assert db.rows(f"SELECT * FROM {DIFF}")[0] == (
        "cycles", "step_b", "steps", None, 30, 140, 300, 1400, 1100, 30.0, 70.0, 40.0, 300, 1400,
        pytest.approx(110 / math.sqrt(170)),
        pytest.approx(0.4 / math.sqrt(pooled * (1 - pooled) * (1 / 100 + 1 / 200))),
        0, 0)
    assert db.rows(f"SELECT function, delta_period, delta_pct, new_total_period, sign(z_period) FROM {DIFF}")[1:] == [
        ("step_d", -100, -10.0, 0, -1), ("step_c", 0, -30.0, 600, 0), ("step_a", 0, 0.0, 2000, 0)]


def test_two_selections_equal_two_reports(pipeline):
    early, late = (f"(SELECT perf_selection(id) FROM perf_sample WHERE id {test} 900)" for test in ("<", ">="))
    for side, selection in ("old", early), ("new", late):
        assert sorted(pipeline.rows(
            f"SELECT event, function, module, {side}_samples, {side}_period, {side}_pct, {side}_total_period "
            f"FROM perf_diff('perf', 'perf', {early}, {late}) WHERE {side}_total_period")) == sorted(pipeline.rows(
                "SELECT event, replace(replace(replace(function, '.isra.0', ''), '.constprop.0', ''), '.part.0', ''), "
                "module, self_samples, self_period, self_pct, total_period "
                f"FROM perf_report({selection})"))
    with pytest.raises(sqlite3.Error, match="one for each side"):
        pipeline.rows(f"SELECT * FROM perf_diff('perf', 'perf', {early})")


def one_sample_each(*events, groups=()):
    recording = Recording(*events)
    recording.groups(*([events[index] for index in group] for group in groups))
    for event in events:
        recording.sample(user=[16], event=event)
    return recording


def pairs(db):
    return db.rows(f"SELECT old_event_id, new_event_id FROM {DIFF}")


def test_events_pair_by_what_they_are(compare):
    def user():
        return Event("cycles:u", flags=BASIC_FLAGS | Flag.EXCLUDE_KERNEL)

    old = one_sample_each(Event("cycles"), user(), Event("a:b", Type.TRACEPOINT, 7), Event("instructions", config=1))
    new = one_sample_each(Event("c:d", Type.TRACEPOINT, 7), Event("a:b", Type.TRACEPOINT, 9), user(),
                          Event("cpu-cycles"))
    assert pairs(compare(old, new)) == [(0, 3), (1, 2), (2, 1), (3, None), (None, 0)]


def test_an_event_in_two_groups_pairs_by_its_group(compare):
    def grouped(*others):
        events = [event for config in others for event in (Event("cycles"), Event(f"other{config}", config=config))]
        return one_sample_each(*events, groups=[(0, 1), (2, 3)])

    assert pairs(compare(grouped(1, 2), grouped(2, 1))) == [(0, 2), (1, 3), (2, 0), (3, 1)]


def sampling(folder, modules):
    """One sample in every function of each module, which is a name and assembly units."""
    recording = Recording()
    for index, (name, units) in enumerate(modules.items()):
        binary = library(folder / name, *units)
        binary.base += index << 24
        binary.map(recording)
        for _, address in binary.symbols:
            recording.sample(user=[binary.base + address])
    return recording


def test_modules_pair_whatever_their_version_or_file_name(compare, tmp_path):
    parts = [[functions("main", "serve")], [functions("main", "compact")], [functions("inflate")], [functions("copy")]]
    old = dict(zip(["server", "helper", "libz.so.1.2", "libc-2.31.so", "libold.so"], [*parts, [functions("gone")]]))
    new = dict(zip(["libnew.so", "libc.so.6", "libz.so.1.3", "b.out", "a.out"], [[functions("gone")], *parts[::-1]]))
    db = compare(sampling(tmp_path / "old", old), sampling(tmp_path / "new", new))
    assert db.rows(f"SELECT module, function, old_samples, new_samples FROM {DIFF} ORDER BY 1, 2") == [
        ("a.out", "main", 1, 1), ("a.out", "serve", 1, 1), ("b.out", "compact", 1, 1), ("b.out", "main", 1, 1),
        ("libc.so.6", "copy", 1, 1), ("libnew.so", "gone", 0, 1), ("libold.so", "gone", 1, 0),
        ("libz.so.1.3", "inflate", 1, 1)]


def test_functions_pair_by_symbol_and_file(compare, tmp_path):
    def static(file, name):
        return f'.file "{file}"\n' + function(name, binding="local")

    old = [static("a.c", "helper"), static("b.c", "other"), static("v1.c", "moved"),
           functions("_Z3addi", "_ZN3app3run17h0123456789abcdefE")]
    new = [static("a.c", "another"), static("b.c", "helper"), static("v2.c", "moved"),
           functions("_Z3addd", "_ZN3app3run17hfedcba9876543210E")]
    db = compare(sampling(tmp_path / "old", {"app": old}), sampling(tmp_path / "new", {"app": new}))
    assert db.column(f"SELECT function FROM {DIFF} WHERE old_samples AND new_samples ORDER BY 1") == [
        "app::run", "moved"]


def test_a_function_made_slower_leads_and_noise_does_not(db, tmp_path):
    repeats = ["second", "third", "fourth"]
    for schema, work in {"old": 1, "new": 6, **dict.fromkeys(repeats, 1)}.items():
        program = compile_binary(tmp_path / f"{schema}-build", WORKLOADS / "stages.c", "-O1", f"-DPARSE_WORK={work}")
        db.attach(perftool.record(tmp_path / f"{schema}.data", [program.path], "-e", "cpu-clock", "-F", "3989"), schema)
    name, z_period, z_pct = db.rows(f"SELECT function, z_period, z_pct FROM {DIFF}")[0]
    assert name == "parse" and z_period > 5 and z_pct > 5
    # Other work on the machine makes a run really differ, so the calmest pair counts.
    assert min(db.value(f"SELECT count(*) FROM perf_diff('{old}', '{new}') WHERE abs(z_pct) > 3")
               for old, new in zip(["old", *repeats], repeats)) <= 1
