"""perf_export('pprof'), as go tool pprof reads it."""
import re
import sqlite3

import pytest

from support import RECORDINGS
from support.pprof import go_tool_pprof, report, top


@pytest.fixture
def pprof(tmp_path):
    def read(profile, *options):
        (tmp_path / "profile.pb.gz").write_bytes(profile)
        return go_tool_pprof(tmp_path / "profile.pb.gz", "-unit=ns", *options)

    return read


def assert_equal_to_report(db, pprof, schema="perf"):
    profile = db.value("SELECT perf_export('pprof', ?)", schema)
    events = db.column(f"SELECT DISTINCT event FROM {schema}.perf_report")
    assert events
    for event in events:
        assert top(pprof(profile, "-top", f"-sample_index={event}")) == report(db, event, schema=schema)


@pytest.mark.parametrize("name, inlines", [("sched-pipeline.data", 0), ("sched-pipeline.data", 1),
                                           ("switch-counters.data", 0), ("per-cgroup-events.data", 0)])
def test_each_event_has_the_figures_of_the_report(bundled, pprof, name, inlines):
    assert_equal_to_report(bundled(name, inlines=inlines), pprof)


def test_unresolved_code_counts_for_its_module(serve, pprof):
    db = serve(RECORDINGS / "sched-pipeline.data")
    assert "[pipeline]" in report(db, "cpu-clock")
    assert_equal_to_report(db, pprof)


@pytest.mark.parametrize("inlines", [0, 1])
def test_saved_and_merged_profiles(bundled, pprof, tmp_path, inlines):
    db = bundled("sched-pipeline.data", inlines=inlines)
    saved = db.save(tmp_path / "saved.db")
    other = bundled("switch-events.data", inlines=inlines).save(tmp_path / "other.db")
    db.attach(saved, "saved", readonly=1)
    db.attach(f"{saved}\n{other}", "merged", merge=1)
    assert_equal_to_report(db, pprof, "merged")
    recorded, kept = (top(pprof(db.value("SELECT perf_export('pprof', ?)", schema), "-top", "-lines",
                                "-sample_index=cpu-clock")) for schema in ("perf", "saved"))
    assert kept == recorded and any("pipeline.c:" in name for name in kept)


def test_only_clocks_are_in_nanoseconds(pipeline, pprof):
    types = re.search(r"^Samples:\n(.*)", pprof(pipeline.value("SELECT perf_export('pprof')"), "-raw"), re.M)[1]
    assert types.replace("[dflt]", "").split() == [f"{event}/{'nanoseconds' if event == 'cpu-clock' else 'count'}"
                                                   for event in pipeline.column("SELECT event FROM perf_event")]


def test_list_finds_the_source_lines(pipeline, pprof):
    listing = pprof(pipeline.value("SELECT perf_export('pprof')"), "-list=^parse_request$", "-sample_index=cpu-clock",
                    f"-source_path={RECORDINGS}")
    found = {int(line): (int(total), text)
             for total, line, text in re.findall(r"^ *\S+ +(\d+)ns +(\d+):(.*)", listing, re.M)}
    source = (RECORDINGS / "pipeline.c").read_text().splitlines()
    assert found and found == {line: (total, source[line - 1]) for line, total in pipeline.rows(
        "SELECT line, total_period FROM perf_source('parse_request') WHERE event = 'cpu-clock' AND total_period > 0")}


def test_inlined_functions_are_marked_only_if_they_are_frames(bundled, pprof):
    marked = ["(inline)" in pprof(bundled("sched-pipeline.data", inlines=inlines).value("SELECT perf_export('pprof')"),
                                  "-top", "-sample_index=cpu-clock") for inlines in (0, 1)]
    assert marked == [False, True]


@pytest.mark.parametrize("label", ["comm", "process", "pid", "tid"])
def test_labels(pipeline, pprof, label):
    tags = pprof(pipeline.value("SELECT perf_export('pprof')"), "-tags", "-unit=minimum", f"-tagshow=^{label}$",
                 "-sample_index=sched:sched_switch")
    assert {value: int(count) for count, value in re.findall(r"([1-9]\d*)\.0\w* \(.*%\): (.*)", tags)} == dict(
        pipeline.rows(f"SELECT CAST({label} AS TEXT), sum(period) FROM perf_script "
                      f"WHERE event = 'sched:sched_switch' AND {label} NOT NULL GROUP BY 1"))


@pytest.mark.parametrize("weight", ["", ", sample_id"])
def test_a_selection(pipeline, pprof, weight):
    selection = (f", (SELECT perf_selection(sample_id{weight}) FROM perf_script "
                 "WHERE event = 'cpu-clock' AND comm = 'worker')")
    profile = pipeline.value(f"SELECT perf_export('pprof'{selection})")
    assert top(pprof(profile, "-top")) == report(pipeline, "cpu-clock", selection)


def test_an_empty_selection_is_a_valid_file(pipeline, pprof):
    profile = pipeline.value("SELECT perf_export('pprof', (SELECT perf_selection(id) FROM perf_sample WHERE 0))")
    assert re.search(r"^Samples:\n.*cpu-clock.*\nLocations", pprof(profile, "-raw"), re.M)


def test_a_sum_that_pprof_cannot_hold_is_refused(pipeline):
    with pytest.raises(sqlite3.Error, match="63 bits"):
        pipeline.value("SELECT perf_export('pprof', (SELECT perf_selection(id, 1 << 62) FROM perf_sample))")
