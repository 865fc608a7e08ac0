"""perf_health: what was lost, throttled, skipped or cut."""
import pytest

from support.binaries import BASE, functions, library
from support.perfabi import CONTEXT_KERNEL, Branch, Field, Mode, Record
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perfevent import BASIC_FIELDS, BranchEntry, Event, Sample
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


def unmapped_advice(db):
    return db.rows("SELECT samples, advice FROM perf_health WHERE subject = '[unknown]'")


def blames_frame_pointers(db):
    return db.value("SELECT count(*) FROM perf_health WHERE advice LIKE '%frame%pointer%'") > 0


@pytest.mark.parametrize("fields", [BASIC_FIELDS, BASIC_FIELDS & ~Field.CALLCHAIN], ids=["empty chains", "no chains"])
def test_samples_without_chains_say_nothing_of_frame_pointers(load, binary, fields):
    recording = Recording(Event(fields=fields))
    binary.map(recording)
    recording.sample(ip=binary["work"])
    recording.sample(ip=0x1234)
    db = load(recording)
    (samples, advice), = unmapped_advice(db)
    assert samples == 1 and "exec" in advice and not blames_frame_pointers(db)


@pytest.mark.parametrize("mode, ip, words", [
    (Mode.GUEST_USER, 0x1234, "guest"), (Mode.GUEST_KERNEL, KERNEL_TEXT, "guest"), (Mode.HYPERVISOR, 8, "hypervisor"),
    (Mode.KERNEL, KERNEL_TEXT - 8, "kernel addresses"), (Mode.USER, KERNEL_TEXT - 8, "changed its mode"),
    (Mode.KERNEL, BASE + 0x1000, "changed its mode"), (Mode.USER, 0, "0 for their address")])
def test_why_an_ip_is_unmapped(load, binary, mode, ip, words):
    recording = healthy(binary)
    recording.kernel_mmap()
    recording.sample(ip=ip, callchain=[ip], mode=mode)
    db = load(recording)
    (samples, advice), = unmapped_advice(db)
    assert samples == 1 and words in advice and not blames_frame_pointers(db)


def test_mappings_that_perf_gave_up_listing(load, binary, either_source):
    """The explanation applies only to the process concerned and its forks, and only until they exec."""
    recording = Recording()
    binary.map(recording, mode=Mode.USER | 1 << 12)
    recording.fork(pid=PID + 1)
    recording.fork(pid=PID + 2)
    recording.comm("other", exec=True, pid=PID + 2)
    binary.map(recording, pid=PID + 2)
    for pid in PID, PID + 1, PID + 2:
        recording.sample([binary["work"], BASE + 0x100000], pid=pid)
    db = load(recording)
    assert [(samples, "--proc-map-timeout" in advice) for samples, advice in unmapped_advice(db)] == [(2, 1), (1, 0)]
    assert db.health("stacks") == [("frame pointers", 1)]


@pytest.mark.parametrize("feature, cpu_id, depth", [
    (28, "", 8), (31, "", 8), (None, "GenuineIntel,6,63,2", 16), (None, "GenuineIntel,6,85,4", 32)])
def test_stacks_that_fill_the_lbr(load, binary, feature, cpu_id, depth, either_source):
    recording = Recording(Event(fields=BASIC_FIELDS | Field.BRANCH_STACK, branch_type=Branch.CALL_STACK | Branch.USER))
    out = recording.out
    capabilities = out.pack("I", 2) + b"".join(map(out.string, ["max_precise", "3", "branches", str(depth)]))
    recording.features.update({None: {9: out.string(cpu_id)}, 28: {28: capabilities},
                               31: {31: out.pack("I", 1) + capabilities + out.string("cpu_core")}}[feature])
    binary.map(recording)
    call, from_main = (BranchEntry(binary[name] + 4, binary["work"]) for name in ("work", "main"))
    for calls in [call] * depth, [call] * depth, [call] * (depth - 1), [call] * (depth - 1) + [from_main], []:
        recording.sample([binary["work"]], branches=calls)
    assert load(recording).health("stacks") == [("lbr depth", 2)]


def test_deferred_chains_that_never_came(load, binary, either_source):
    deferred = 2**64 - 640
    recording = healthy(binary)
    for cookie in 1, 1, 2:
        recording.sample(kernel=[KERNEL_TEXT], callchain=[CONTEXT_KERNEL, KERNEL_TEXT, deferred, cookie])
    recording.sample(ip=binary["work"], callchain=[deferred, 3])
    trailer = recording.events[0].encode_trailer(recording.out, Sample(pid=PID, tid=PID, time=recording.time))
    recording.add(22, recording.out.words(1, 2, binary["work"], binary["main"] + 4) + trailer)
    assert load(recording).health("stacks") == [("deferred chains", 2)]


@pytest.mark.parametrize("frame_address, room, copied, words", [
    ("def_cfa 7, 20000", 8192, 8192, "dwarf,65528"), ("def_cfa 7, 20000", 8192, 8, "not in memory"),
    ("def_cfa 7, 65200", 65000, 65000, "the most bytes"), ("def_cfa 7, 100000", 8192, 8192, "the most bytes"),
    ("escape 0x0f, 3, 0x77, 0x78, 6", 8192, 8192, "below the stack pointer")])  # the word at rsp - 8
def test_a_larger_copy_is_advised_only_where_it_helps(load, tmp_path, frame_address, room, copied, words):
    deep = library(tmp_path / "libdeep.so", f".text\n.globl deep\ndeep: .cfi_startproc\n.cfi_{frame_address}\n"
                   ".cfi_return_column 16\n.cfi_offset 16, -8\n.fill 16\n.cfi_endproc\n")
    recording = Recording(Event(fields=BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER, regs_user_mask=3 << 7,
                                stack_user_size=room))
    deep.map(recording)
    recording.sample(ip=deep["deep"], regs_user=[0x7000, deep["deep"]], stack_user=bytes(copied))
    (subject, advice), = load(recording).health("stacks", "subject, advice")
    assert subject == "memory_invalid" and words in advice


def test_rows_come_heaviest_first_however_they_were_loaded(db, binary, tmp_path):
    for name, hostname in ("a", "one"), ("b", "two"):
        recording = healthy(binary)
        recording.describe(hostname=hostname)
        for start, (module, samples) in enumerate({"small": 1, "tie2": 3, "tie1": 3, f"large-{name}": 9}.items(), 1):
            recording.mmap(f"/missing/{module}", start << 12, 0x1000)
            for _ in range(samples):
                recording.sample([start << 12, binary["main"] + 4])
        if name == "a":
            recording.throttle()
            recording.lost(4)
        (tmp_path / f"{name}.data").write_bytes(pipe_bytes(recording) + b"\n" * (name == "b"))
        db.attach(tmp_path / f"{name}.data", name)
        db.save(tmp_path / f"{name}.db", name)
    db.attach(tmp_path / "*.data", "merged", merge=1)
    db.attach(tmp_path / "*.db", "saved", merge=1)
    for schema in "merged", "saved":
        assert db.rows(f"SELECT iif(topic = 'symbols', subject, topic), samples FROM {schema}.perf_health") == [
            ("truncated", None), ("large-a", 9), ("large-b", 9), ("tie1", 6), ("tie2", 6), ("lost", 4), ("small", 2),
            ("throttled", None)]
