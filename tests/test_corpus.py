"""Other people's recordings give what perf says is in them.

PERFSQL_CORPUS names a folder with manifest.json and files/; without it these tests are skipped.
"""
import sqlite3

import pytest

from support import perftool
from support.external import CORPUS

BRANCHES = """SELECT printf('%x', from_ip), printf('%x', to_ip), mispredicted IS 1, coalesce(cycles, 0)
              FROM perf_branch"""

pytestmark = CORPUS.required


def entries(readable):
    return CORPUS.each_entry(lambda entry: bool(entry["expected"]) == readable)


@entries(readable=True)
def test_file(db, entry):
    expected = entry["expected"]
    records = expected["sample_records"]
    assert db.attach(CORPUS.path(entry["file"])) == records
    assert db.value("SELECT count(DISTINCT tid) FROM perf_sample JOIN thread USING (utid)") == expected["threads"]
    assert db.rows("SELECT min(ts), max(ts) FROM perf_sample") == [(expected.get("first_ts"), expected.get("last_ts"))]
    times = db.column("SELECT ts FROM perf_sample ORDER BY id")
    assert times == sorted(times)

    # Where no call chain is stored, each sample's ip is its one frame. Unwinding adds to what is stored.
    frames, unwound = db.rows("SELECT total(depth + 1), count(unwind_error) FROM perf_sample "
                              "JOIN stack_profile_callsite c ON c.id = callsite_id")[0]
    assert frames >= (expected["frames"] or records) if unwound else frames == (expected["frames"] or records)
    assert db.value("SELECT count(*) FROM perf_branch") == expected["branches"]

    events = expected["events"]
    if entry["names_stored"]:
        assert db.column("SELECT name FROM perf_event") == [event["name"] for event in events]
    totals = [(event["samples"], event["period"]) for event in events]
    assert db.rows("SELECT samples, total_period FROM perf_event") == totals
    assert db.value("SELECT count(*) FROM perf_script") == expected["samples"]
    assert db.rows("SELECT sum(self_samples), sum(self_period) FROM perf_report GROUP BY event_id") == [
        total for total in totals if total[0]]


@pytest.mark.parametrize("name", [entry["file"]
                                  for entry in CORPUS.manifest if (entry["expected"] or {}).get("branches")])
def test_branches_equal_perf_script(db, name):
    path = CORPUS.path(name)
    db.attach(path)
    assert set(db.column("SELECT status FROM perf_stream_diff('perf', 'perf')")) == {"matched"}
    perftool.require_readable(path)
    assert sorted(db.rows(BRANCHES)) == sorted(perftool.branches(path))


@entries(readable=False)
def test_a_file_that_no_perf_reads_gives_samples_or_a_message(db, entry):
    try:
        assert db.attach(CORPUS.path(entry["file"])) > 0
    except sqlite3.Error as error:
        assert entry["file"] in str(error)


@pytest.mark.parametrize("name", ["simpleperf-private-records.data", "simpleperf-offcpu.data"])
def test_simpleperf_brings_its_own_symbols(db, name):
    db.attach(CORPUS.path(name))
    assert db.value("SELECT avg(function != '[unknown]') FROM perf_frame WHERE NOT is_kernel") > 0.5
