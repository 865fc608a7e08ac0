"""Every container, byte order, attr size and sample layout gives the same samples."""
import pytest

from support.database import shell
from support.layouts import CONTAINERS, EVERY_FIELD, FULL_EVENT, SAMPLES, known_recording, samples_of
from support.perfabi import CONTEXT_USER, Branch, Feature, Field, Flag, Mode, Read, Record, Type
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, BASIC_FLAGS, Event
from support.perffile import file_bytes, pipe_bytes

either_order = pytest.mark.parametrize("order", ["little", "big"])


@either_order
@pytest.mark.parametrize("container", CONTAINERS)
def test_container(db, tmp_path, container, order):
    recording = known_recording(order=order, attr_size=64 if container.startswith("old") else 128)
    CONTAINERS[container](recording, tmp_path / "perf.data")
    assert db.attach(tmp_path / "perf.data") == len(SAMPLES)
    assert samples_of(db) == SAMPLES
    assert db.rows("SELECT DISTINCT comm, module FROM perf_script") == [("server", "server")]
    assert db.health("skipped") == db.health("truncated") == []


@either_order
@pytest.mark.parametrize("container", ["file", "file-32-bit", "pipe", "directory"])
def test_header_features(db, tmp_path, container, order):
    recording = known_recording(order=order)
    recording.describe(osrelease="6.1.0", version="6.1.7", cpudesc="A fast CPU", arch="s390x")
    recording.cmdline("perf", "record", "-g", "./server")
    recording.features[40] = b"from a newer perf"
    CONTAINERS[container](recording, tmp_path / "perf.data")
    db.attach(tmp_path / "perf.data")
    expected = dict(hostname="testhost", system_release="6.1.0", perf_version="6.1.7", cpu_model="A fast CPU",
                    arch="s390x", cmdline="perf record -g ./server")
    assert dict(db.rows("SELECT name, str_value FROM metadata")).items() >= expected.items()
    assert db.rows("SELECT id, perf_session_id, cmdline FROM perf_session") == [
        (event, event, expected["cmdline"]) for event in (0, 1)]


def test_features_may_be_empty(load):
    recording = known_recording()
    recording.features.update({Feature.CPUDESC: b"", Feature.CMDLINE: b""})
    assert samples_of(load(recording)) == SAMPLES


@either_order
@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
@pytest.mark.parametrize("size", [64, 72, 80, 96, 112, 136, 144, 256])
def test_attr_size(load, size, encode, order):
    assert samples_of(load(encode(known_recording(attr_size=size, order=order)))) == SAMPLES


@pytest.mark.parametrize("extra", [field for field in Field if not field & BASIC_FIELDS], ids=lambda field: field.name)
def test_one_more_sample_field(load, extra):
    assert samples_of(load(known_recording(BASIC_FIELDS | extra, FULL_EVENT))) == SAMPLES


@either_order
@pytest.mark.parametrize("weight", [Field.WEIGHT, Field.WEIGHT_STRUCT], ids=["weight", "weight-struct"])
@pytest.mark.parametrize("branch_type", [Branch.ANY, Branch.ANY | Branch.HW_INDEX | Branch.COUNTERS])
def test_every_sample_field(load, order, weight, branch_type):
    db = load(known_recording(EVERY_FIELD & ~Field.WEIGHT | weight, {**FULL_EVENT, "branch_type": branch_type},
                              order=order))
    assert samples_of(db) == SAMPLES
    assert db.rows("SELECT DISTINCT ip, addr, mem_weight FROM perf_sample") == [(0x400010, 0xadd0, 77)]
    assert db.column("SELECT cpu FROM perf_sample") == [tid % 2 for _, tid, *_ in SAMPLES]


@pytest.mark.parametrize("read_format", range(sum(Read) + 1))
def test_the_call_chain_is_found_behind_any_read_format(load, read_format):
    db = load(known_recording(BASIC_FIELDS | Field.READ, {"read_format": Read(read_format)}))
    assert db.rows("SELECT ts, depth + 1 FROM perf_sample s JOIN stack_profile_callsite c ON c.id = callsite_id "
                   "ORDER BY s.id") == [(ts, depth) for _, _, ts, _, _, depth in SAMPLES]


def test_absent_registers_and_stack_take_no_room(load):
    recording = Recording(Event(fields=EVERY_FIELD, **FULL_EVENT))
    recording.sample([0x10], weight=9)
    assert load(recording).rows("SELECT ip, mem_weight FROM perf_sample") == [(0x10, 9)]


@pytest.mark.parametrize("extra", [Field(0), Field.ADDR, Field.STREAM_ID], ids=["plain", "addr", "stream-id"])
def test_events_told_apart_by_id_without_identifier(load, extra):
    assert samples_of(load(known_recording(BASIC_FIELDS & ~Field.IDENTIFIER | Field.ID | extra))) == SAMPLES


def test_events_with_different_layouts(load):
    full = Event("cycles", fields=EVERY_FIELD, ids=[7, 8], **FULL_EVENT)
    bare = Event("instructions", config=1, fields=Field.IDENTIFIER | Field.TID | Field.TIME, period=50)
    recording = Recording(full, bare)
    recording.comm("named by bare", event=bare)
    recording.sample(event=bare)
    recording.sample([0x10], event=full, id=8, cpu=3, addr=5, weight=6)
    db = load(recording)
    assert db.rows("SELECT event_id, cpu, ip, addr, mem_weight, callsite_id IS NULL FROM perf_sample") == [
        (1, None, None, None, None, 1), (0, 3, 0x10, 5, 6, 0)]
    assert db.column("SELECT DISTINCT comm FROM perf_script") == ["named by bare"]


@pytest.mark.parametrize("flags", [BASIC_FLAGS, BASIC_FLAGS | Flag.FREQ], ids=["period", "frequency"])
def test_without_a_period_field_the_attr_gives_it(load, flags):
    recording = Recording(Event(fields=BASIC_FIELDS & ~Field.PERIOD, flags=flags, period=4000))
    recording.sample([0x10])
    assert load(recording).column("SELECT period FROM perf_sample") == [4000]


def test_values_keep_all_64_bits(load):
    recording = Recording()
    recording.sample(kernel=[2**64 - 0x10000], time=2**62 + 1, period=2**40 + 1)
    recording.sample([0x10], period=2**33)
    db = load(recording)
    assert db.rows("SELECT ip, ts, period FROM perf_sample LIMIT 1") == [(-0x10000, 2**62 + 1, 2**40 + 1)]
    assert db.value("SELECT total_period FROM perf_event") == 2**40 + 1 + 2**33


def test_cpu_modes(load):
    recording = Recording()
    for mode in Mode:
        recording.sample(ip=0x10, mode=mode)
    assert load(recording).column("SELECT cpu_mode FROM perf_sample") == [mode.name.lower() for mode in Mode]


@pytest.mark.parametrize("fields, chain, depth", [
    (BASIC_FIELDS & ~Field.CALLCHAIN, [], 0), (BASIC_FIELDS, [], 0), (BASIC_FIELDS, [CONTEXT_USER], 0),
    (BASIC_FIELDS, [CONTEXT_USER, *range(0x10, 0x10 + 8000)], 7999)], ids=["none", "empty", "marker", "huge"])
def test_a_stack_is_the_chain_or_else_the_ip(load, fields, chain, depth):
    recording = Recording(Event(fields=fields))
    recording.sample(ip=0x10, callchain=chain)
    assert load(recording).column(
        "SELECT depth FROM perf_sample JOIN stack_profile_callsite c ON c.id = callsite_id") == [depth]


@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
def test_tracing_data_is_passed_over(load, encode):
    recording = known_recording()
    recording.tracing_data({"sched": ["name: sched_switch\nID: 300\nformat:\n\nprint fmt: \"\"\n"]})
    assert samples_of(load(encode(recording))) == SAMPLES


def test_a_recording_without_samples(load):
    db = load(Recording())
    assert db.rows("SELECT event, samples FROM perf_event") == [("cycles", 0)]
    assert db.rows("SELECT * FROM trace_bounds") == [(0, 0)]
    assert db.rows("SELECT * FROM perf_report") == db.rows("SELECT * FROM perf_call") == []


@pytest.mark.parametrize("encode", [file_bytes, pipe_bytes])
@pytest.mark.parametrize("compression", [None, Record.COMPRESSED])
def test_a_file_of_several_megabytes(load, encode, compression):
    recording = Recording(Event(fields=BASIC_FIELDS | Field.RAW))
    for number in range(1, 301):
        recording.sample([number], period=number, raw=bytes(number * 97))
    assert load(encode(recording, compression)).rows("SELECT ip, period FROM perf_sample") == [
        (number, number) for number in range(1, 301)]


def test_a_pipe_on_standard_input():
    output = shell("ATTACH 'file:/dev/stdin?vfs=perf' AS p", "SELECT count(*) FROM perf_event",
                   "SELECT sum(period) FROM perf_sample", input=pipe_bytes(known_recording()))
    assert output.split() == ["2", str(sum(sample[3] for sample in SAMPLES))]


def test_a_pipe_that_ends_in_perfs_own_messages(load):
    assert samples_of(load(pipe_bytes(known_recording()) + b"[ perf record: Woken up 1 times to write data ]\n"
                           b"[ perf record: Captured and wrote 0.000 MB - ]\n")) == SAMPLES


def test_simpleperf_names_its_events_in_a_feature_of_its_own(load):
    recording = Recording(Event(type=Type.RAW, config=0x11))
    del recording.features[Feature.EVENT_DESC]
    recording.features[Feature.SIMPLEPERF_META_INFO] = b"event_type_info\0raw-cpu-cycles,4,17\0"
    assert load(recording).column("SELECT event FROM perf_event") == ["raw-cpu-cycles"]
