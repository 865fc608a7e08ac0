"""Recordings of other tools and of rare hardware give what perf says is in them.

PERFSQL_SAMPLES names a folder with manifest.json and files/; without it these tests are skipped.
"""
import lzma

import pytest

from support.external import SAMPLES

RECORDINGS = {entry["file"].removesuffix(".xz"): entry
              for entry in SAMPLES.manifest if "sample_records" in entry["expected"]}

pytestmark = SAMPLES.required


def content(name):
    path = SAMPLES.path(RECORDINGS[name]["file"])
    return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()


@pytest.mark.parametrize("name", RECORDINGS)
def test_counts(load, name):
    db, expected = load(content(name)), RECORDINGS[name]["expected"]
    assert db.rows("SELECT count(*), min(ts), max(ts), count(DISTINCT utid) FROM perf_sample") == [
        (expected["sample_records"], expected["first_ts"], expected["last_ts"], expected["threads"])]
    assert db.rows("SELECT samples, total_period FROM perf_event") == [
        (event["samples"], event["period"]) for event in expected["events"]]
    assert dict(db.rows("SELECT cpu_mode, count(*) FROM perf_sample GROUP BY 1")) == expected["cpu_modes"]


def test_hiperfs_table_gives_whole_stacks(load):
    """perf sees no chains in this file. It is of one thread of toybox, so each stack starts at the same instruction."""
    db = load(content("hiperf-dedup.data"))
    assert db.rows("SELECT DISTINCT module FROM perf_frame JOIN perf_sample USING (callsite_id) WHERE depth = 0") == [
        ("toybox",)]
    assert db.value("SELECT count(*) FROM perf_script WHERE cpu_mode = 'kernel' AND function = '[unknown]'") == 0
    assert db.value("SELECT count(*) FROM perf_script WHERE stack LIKE '%;sscanf;vsscanf;__isoc99_vfscanf'") > 0
    assert db.health("stacks") == []
