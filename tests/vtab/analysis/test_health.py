"""perf_health: what was lost, throttled, skipped or cut."""
import pytest

from support.binaries import functions, library
from support.perfabi import Record
from support.perfdata import Recording
from support.perfevent import Event
from support.perffile import file_bytes, pipe_bytes


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return library(tmp_path_factory.mktemp("health") / "libapp.so", functions("main", "work"))


def healthy(binary, *events):
    recording = Recording(*events)
    binary.map(recording)
    for _ in range(10):
        recording.sample([binary["work"], binary["main"] + 4])
    return recording


def test_a_sound_recording_has_no_rows(load, binary):
    recording = healthy(binary)
    recording.finish_round()
    recording.switch()
    recording.cgroup(1, "/")
    assert load(recording).rows("SELECT * FROM perf_health") == []


@pytest.mark.parametrize("lost, totals, expected", [
    ([3, 4], [], 7), ([], [5], 5), ([3, 4], [7], 7), ([3], [20, 9], 29)])
def test_lost_samples_count_once(load, binary, lost, totals, expected):
    recording = healthy(binary, Event(ids=[1, 2]))
    for count in lost:
        recording.lost(count)
    for id, count in enumerate(totals, 1):
        recording.lost_samples(count, id=id, time=0)
    db = load(recording)
    assert db.health("lost") == [(None, expected)]
    (pct, advice), = db.health("lost", "pct, advice")
    assert 0 < pct < 100 and advice


def test_throttling_names_the_event(load, binary):
    recording = healthy(binary, Event("cycles"), Event("instructions:u", config=1))
    for kind in Record.THROTTLE, Record.UNTHROTTLE, Record.THROTTLE:
        recording.throttle(kind, event=recording.events[1])
    assert load(recording).health("throttled", "subject") == [("instructions",)]


@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
def test_skipped_records_are_counted(load, binary, encode):
    recording = healthy(binary, Event("cycles"), Event("instructions", config=1))
    for size in 0, 3, 16:
        recording.add(200, bytes(size))
    recording.auxtrace(recording.records[-4] * 3)  # the payload looks like samples, and is not
    recording.sample([binary["work"]], id=999)
    recording.sample([binary["work"]], id=998)
    recording.sample([binary["work"]])
    db = load(encode(recording))
    assert db.value("SELECT count(*) FROM perf_sample") == 11
    assert db.health("skipped") == [("aux data", 1), ("record type 200", 3), ("unknown event id", 2)]


@pytest.mark.parametrize("max_stack, limit", [(0, 127), (8, 8)])
def test_stacks_cut_at_the_depth_limit(load, binary, max_stack, limit):
    recording = healthy(binary, Event(max_stack=max_stack))
    for depth in [limit] * 6 + [limit - 1] * 4:
        recording.sample([binary["work"] + 4] * depth)
    assert load(recording).health("stacks", "subject, samples, pct") == [("depth limit", 6, 30)]


def test_stacks_that_run_into_unmapped_memory_lack_frame_pointers(load, binary):
    recording = healthy(binary)
    for junk in range(1, 11):
        recording.sample([binary["work"], 0x1234 * junk])
    (subject, samples, advice), = load(recording).health("stacks", "subject, samples, advice")
    assert (subject, samples) == ("frame pointers", 10)
    assert "-fno-omit-frame-pointer" in advice


def test_a_sample_counts_once_for_each_module_with_unknown_frames(load, binary):
    recording = healthy(binary)
    for start, name in enumerate(["one", "two", "unused"], 1):
        recording.mmap(f"/missing/{name}", start << 12, 0x1000)
    for _ in range(5):
        recording.sample([0x1010, 0x1020, binary["main"] + 4])
        recording.sample([binary["work"], 0x1020, 0x2020])
    assert load(recording).health("symbols", "subject, samples, pct") == [("one", 10, 50), ("two", 5, 25)]
