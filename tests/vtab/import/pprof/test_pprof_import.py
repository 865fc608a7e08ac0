"""pprof files made for the purpose: what they may hold, and what is refused."""
import gzip
import io
import json
import os
import random
import sqlite3
import threading

import pytest

from support import RECORDINGS, pprof, sweeps
from support.pprof import Profile, every_feature, field, varint

ROWS = "SELECT event, period, stack, module, source_file, line, comm, pid, tid, fields FROM perf_script"


def refusal(load, content, **options):
    with pytest.raises(sqlite3.OperationalError) as error:
        load(bytes(content), **options)
    return str(error.value)


def with_long_name(content):
    packed = io.BytesIO()
    with gzip.GzipFile("n" * 5000, "wb", fileobj=packed) as file:
        file.write(content)
    return packed.getvalue()


PACKINGS = {"raw": bytes, "gzip": gzip.compress, "named": with_long_name,
            "padded": lambda content: gzip.compress(content) + bytes(100),
            "members": lambda content: b"".join(map(gzip.compress, [content[:1], b"", content[1:50], content[50:]]))}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("odd, inlines", [(False, 0), (True, 1)])
def test_each_way_to_write_a_profile_gives_the_same_rows(load, either_source, packing, odd, inlines):
    db = load(PACKINGS[packing](bytes(every_feature(odd))), inlines=inlines)
    samples = [(2, "main;shop::sum;mix", "app", "mix.h", 3, "app", 5, 6, '{"comm":"app","pid":5,"tid":6}'),
               (3, "main;shop::sum;mix;[libc.so.6]", "libc.so.6", *[None] * 5,
                '{"a":["x","y"],"size":8,"size_unit":"bytes"}'),
               (5, "main;work0", "[unknown]", *[None] * 6), (7, "main;[unknown]", "[unknown]", *[None] * 6)]
    assert db.rows(ROWS) == [(event, count * scale, *rest) for count, *rest in samples
                             for event, scale in [("samples", 1), ("cpu", 10)]]


def test_the_description(load):
    db = load(bytes(every_feature()))
    assert db.rows("SELECT event, unit, sample_period, total_period FROM perf_event") == [
        ("samples", "count", None, 17), ("cpu", "ns", 10, 170)]
    assert dict(db.rows("SELECT name, coalesce(int_value, str_value) FROM metadata WHERE name != 'path'")) == {
        "default_event": "cpu", "start_time_ns": 10**18, "duration_ns": 500, "comment": "a note"}
    assert db.rows("""SELECT m.name, build_id, rel_pc FROM stack_profile_frame f
                      JOIN stack_profile_mapping m ON m.id = mapping WHERE rel_pc IN (0x10, 0x210)""") == [
        ("/bin/app", "abcd", 0x10), ("/lib/libc.so.6", "", 0x210)]
    assert db.rows("SELECT * FROM perf_health") == []


@pytest.mark.parametrize("chosen, expected", [("space", "space"), ("absent", "delay")])
def test_types_keep_their_units_and_zeros_make_no_rows(load, chosen, expected):
    profile = Profile("objects/count", "space/bytes", "delay/microseconds")
    profile.add(pprof.DEFAULT_TYPE, chosen)
    profile.sample(["a"], 0, 2**63 - 1, 0)
    profile.sample(["b"], 0, 0, 0)
    profile.sample([], 1, 0, 3)
    db = load(bytes(profile))
    assert db.rows("SELECT event, unit, period, function FROM perf_script JOIN perf_event USING (event)") == [
        ("space", "bytes", 2**63 - 1, "a"), ("objects", "count", 1, None),
        ("delay", "microseconds", 3, None)]
    assert db.value("SELECT str_value FROM metadata WHERE name = 'default_event'") == expected


def test_a_profile_may_be_empty(load):
    assert load(bytes(Profile())).rows("SELECT event, samples FROM perf_event") == [("cpu", 0)]


def test_types_of_one_name_stay_apart(load):
    profile = Profile("a/count", "a/bytes", "a/count", "/")
    profile.sample(["f"], 1, 2, 3, 4)
    assert sorted(load(bytes(profile)).column("SELECT sum(period) FROM perf_script GROUP BY event")) == [1, 2, 3, 4]


@pytest.mark.parametrize("name, symbol, expected", [
    ("", "plain", "plain"), ("_ZN1a1bEv", "_ZN1a1bEv", "a::b"), ("_ZN1a1bEv", "", "a::b"), ("__ZN1a1bEv", "", "a::b"),
    ("chosen", "_ZN1a1bEv", "chosen"), ("", "_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"),
    ("_run @scope/pkg", "", "_run @scope/pkg"), ("main.(*T[...]).f", "main.(*T[...]).f", "main.(*T[...]).f"),
    ("", "", "[unknown]"), ("a\udcff", "", "a\ufffd"), ("[truncated]", "", "[truncated]"),
    ("", "_ZN1a1bEv@plt", "a::b@plt")])
def test_names(load, name, symbol, expected):
    profile = Profile()
    profile.sample([profile.location((profile.function(name, symbol), -1))], 1)
    assert load(bytes(profile)).functions() == [expected]


def test_the_kernel_is_told_by_its_mapping(load):
    profile = Profile()
    for path, start in ("[kernel.kallsyms]_text", 0), ("/lib/ext4.ko", 0xffffffffc0000000), ("/app", 0x1000):
        profile.sample([profile.location("f", mapping=profile.mapping(path, start), address=start + 1)], 1)
    assert load(bytes(profile)).rows("SELECT cpu_mode, module FROM perf_script") == [
        ("kernel", "[kernel.kallsyms]"), ("kernel", "ext4.ko"), ("user", "app")]


@pytest.mark.parametrize("labels, fields", [
    ([("k", 'a"\\\n\udcff')], {"k": 'a"\\\n\ufffd'}), ([("n", -5, ""), ("zero", 0, "")], {"n": -5, "zero": 0}),
    ([("n", 1, "ms"), ("k", "x"), ("n", 2, "")], {"k": "x", "n": [1, 2], "n_unit": ["ms", None]}),
    ([("n", 1, "ms"), ("n_unit", "own")], {"n": 1, "n_unit": "own"})])
def test_labels(load, labels, fields):
    profile = Profile()
    profile.sample(["f"], 1, labels=labels)
    text = load(bytes(profile)).value("SELECT fields FROM perf_script")
    assert sorted(json.loads(text, object_pairs_hook=list)) == sorted(fields.items())


def test_labels_that_name_a_thread(load, either_source):
    profile = Profile()
    for labels in ([("comm", "alone")], [("pid", "7"), ("tid", "8"), ("process", "shop")], [("pid", 9, "")],
                   [("tid", 10, "")], [("pid", "seven"), ("tid", 2**40, "")], [("pid", 11, ""), ("tid", 0, "")]):
        profile.sample(["f"], 1, labels=labels)
    assert load(bytes(profile)).rows("SELECT comm, process, pid, tid FROM perf_script") == [
        ("alone", None, None, None), (None, "shop", 7, 8), (None, None, 9, -1), (None, None, -1, 10),
        (None, None, None, None), (None, None, 11, -1)]


@pytest.mark.parametrize("types, period, values, counts", [
    (["samples/count", "cpu/nanoseconds"], None, [3, 35], [3, 3]), (["cpu/nanoseconds"], 10, [30], [3]),
    (["samples/count"], 10, [3], [3]), (["cpu/nanoseconds"], 10, [35], [None]), (["samples/count"], None, [3], [None]),
    (["samples/count", "cpu/nanoseconds"], None, [0, 35], [None]),
    (["contentions/count", "delay/nanoseconds"], 10, [3, 30], [None, None])])
def test_a_diff_has_z_only_if_the_file_says_how_many_samples_it_sums(load, tmp_path, types, period, values, counts):
    profile = Profile(*types)
    profile.sample(["f"], *values)
    profile.sample(["g"], *values)
    if period:
        profile.period("cpu/nanoseconds", period)
    db = load(bytes(profile))
    found = db.column("SELECT perf_sample_field(sample_id, 'sample_count') FROM perf_script WHERE function = 'f'")
    assert [count or None for count in found] == counts
    db.attach(tmp_path / "perf0.data", "new")
    assert set(db.column("SELECT z_period IS NULL FROM perf_diff('perf', 'new')")) == {counts[0] is None}


def test_merged_files_share_events_and_functions(db, tmp_path):
    (tmp_path / "a.pb").write_bytes(bytes(every_feature()))
    (tmp_path / "b.pb").write_bytes(gzip.compress(bytes(every_feature(odd=True))))
    negative = Profile()
    negative.sample(["mix"], 1000)
    negative.sample(["mix"], -1)
    (tmp_path / "c.pb").write_bytes(bytes(negative))
    (tmp_path / "d.pb").write_bytes(bytes(every_feature())[:-3])
    db.attach(tmp_path / "*.pb", merge=1, salvage=1)
    assert db.rows("SELECT event, self_period, total_period FROM perf_report WHERE function = 'mix'") == [
        ("samples", 4, 10), ("cpu", 40, 100)]
    assert db.health("truncated", "subject") == [(str(tmp_path / name),) for name in ("c.pb", "d.pb")]


def test_a_stream(db, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    writer = threading.Thread(target=(tmp_path / "pipe").write_bytes, args=[gzip.compress(bytes(every_feature()))])
    writer.start()
    assert db.attach(tmp_path / "pipe") == 8
    writer.join()


@pytest.mark.parametrize("packing", ["raw", "gzip"])
def test_samples_may_fill_all_the_start(load, packing):
    profile = Profile()
    sample = field(pprof.SAMPLE, field(2, 1) + field(50, bytes(100000)))
    assert load(PACKINGS[packing](sample * 50 + bytes(profile))).value("SELECT count(*) FROM perf_sample") == 50


def test_a_negative_value_is_refused(load):
    profile = Profile()
    profile.sample(["f"], -7)
    assert "negative value, -7" in refusal(load, profile) and "perf_diff" in refusal(load, profile, salvage=1)


@pytest.mark.parametrize("extra, cause", [
    (field(pprof.SAMPLE, field(1, 999) + field(2, b"\1\1")), "a location is missing"),
    (field(pprof.SAMPLE, field(2, 1)), "one value for each"), (field(pprof.SAMPLE, field(2, b"\1\1\1")), "one value"),
    (field(pprof.SAMPLE, field(2, b"\1\x80")), "a sample is malformed"),
    (field(pprof.SAMPLE, field(2, b"\1\1") + field(3, field(1, 999))), "a string is missing"),
    (field(pprof.LOCATION, field(1, 99) + field(4, field(1, 999)))
     + field(pprof.SAMPLE, field(1, 99) + field(2, b"\1\1")), "a function is missing"),
    (field(pprof.FUNCTION, field(2, 1)), "has no id"), (field(pprof.SAMPLE, 1), "wrong type"), (b"\0", "malformed"),
    (bytes(every_feature()), "merge=1"), (field(pprof.TYPE, b"") * 65535, "65535 sample types"),
    (field(pprof.STRING, b"(") + field(pprof.DROP, len(every_feature().strings)), "drop_frames of")],
    ids=lambda value: value if isinstance(value, str) else "")
def test_damage_is_named(load, extra, cause):
    message = refusal(load, bytes(every_feature()) + extra)
    assert cause in message and "perf0.data" in message


def test_gzips_check_counts(load):
    packed = bytearray(gzip.compress(bytes(every_feature())))
    packed[-6] ^= 1
    assert "fails its check" in refusal(load, packed)


@pytest.mark.sweep
@pytest.mark.parametrize("packing", ["raw", "gzip"])
def test_a_cut_file_is_refused(load, packing):
    whole = PACKINGS[packing](bytes(every_feature()))
    for size in sweeps.some(range(len(whole)), 40):
        assert ".data'" in refusal(load, whole[:size], salvage=1)


FOREIGN = {"text": b"\n\nsome words\n" * 50, "fields": b"hhxx" * 100, "strings": b"2\0" * 9, "zeros": bytes(5 << 20),
           "noise": random.Random(1).randbytes(5000), "json": b'{"traceEvents": []}',
           "trace": field(1, field(8, 5) + field(10, 1)) * 99, "pairs": field(1, field(1, 5) + field(2, 1)) * 800000}


@pytest.mark.parametrize("name", FOREIGN)
def test_other_files_are_not_taken_for_pprof(load, name):
    assert "is not a perf.data file" in refusal(load, FOREIGN[name])
    assert "unpack it with gunzip" in refusal(load, gzip.compress(FOREIGN[name], 1))


def test_a_gzipped_recording_is_to_be_unpacked(load):
    assert "unpack it with gunzip" in refusal(load, gzip.compress((RECORDINGS / "switch-events.data").read_bytes()))


@pytest.mark.parametrize("start, filling, cause", [
    (b"", bytes(1 << 20), "malformed"), (b"\x32" + varint(4 << 30), bytes(1 << 20), "unpacks to more than"),
    (b"", field(50, bytes(1 << 20)), "unpacks to more than")], ids=["zeros", "one string", "many fields"])
def test_a_bomb_is_refused(load, start, filling, cause):
    assert cause in refusal(load, gzip.compress(bytes(every_feature()) + start) + gzip.compress(filling) * 200)


def test_references_cannot_multiply_the_work(load):
    deep, labelled = Profile(), Profile(*[f"t{number}/count" for number in range(500)])
    deep.sample([deep.location(*[(deep.function("f"), 1)] * 30000)] * 30000, 1)
    labelled.sample(["f"], *[1] * 500, labels=[("k", "x" * (1 << 20))])
    for profile in deep, labelled:
        assert "which is the limit for pprof" in refusal(load, gzip.compress(bytes(profile)))


def many_types(rounds):
    profile = Profile(*[f"t{number}/count" for number in range(rounds)])
    for turn in range(20):
        profile.sample(["main", f"f{turn}"], *[1] * rounds)
    return profile


def deep_stack(rounds):
    profile = Profile()
    profile.sample([f"f{depth}" for depth in range(rounds)], 1, labels=[(f"k{key}", 1, "s") for key in range(rounds)])
    return profile


@pytest.mark.parametrize("make", [lambda rounds: every_feature(rounds=rounds), many_types, deep_stack])
def test_work_grows_with_the_file(meter, tmp_path, make):
    assert meter.excess_of_attaching(tmp_path, bytes(make(200)), bytes(make(2000))) == []
