"""perf_memory and perf_cache_line, against known answers, `perf mem report` and `perf c2c report`."""
import collections
import itertools
import os
import random
import re

import pytest

from support import WORKLOADS, perftool
from support.binaries import compile_binary
from support.external import CORPUS
from support.memory import (BLOCKED, HOPS, L1_HIT, LEVEL, LEVEL_NUMBER, LOAD, LOCAL_HITM, LOCK, OP, READ_AND_WRITE,
                            REMOTE, REMOTE_HITM, SNOOP, STORE, TLB, UNKNOWN, memory_event)
from support.perfabi import Feature, Field, Mode, Read, Type
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perfevent import BASIC_FIELDS, Event, Reading
from support.perffile import file_bytes
from support.programs import run
from support.saved import TO_FORMAT_1, edited

CODE, DATA = 0x400000, 0x10000000
DECODED = "op, level, hit, snoop, tlb, locked, remote, blocked"


def accesses(*samples, events=(), order="little"):
    recording = Recording(*events or [memory_event()], order=order)
    recording.comm("app", exec=True)
    recording.mmap("/app", CODE, 0x1000)
    recording.mmap("//anon", DATA, 0x100000, protection=READ_AND_WRITE)
    for values in samples:
        recording.sample([CODE], **{"addr": DATA, "data_src": L1_HIT, **values})
    return recording


@pytest.mark.parametrize("order", ["little", "big"])
def test_the_data_source(either_source, load, order):
    hit = LOAD | LEVEL["hit"]
    cases = {
        0x10268100142: ("load", "L1", 1, "none", "hit", 0, 0, None),  # these four are from an Intel machine
        0x1026a100142: ("load", "L1", 1, "none", "hit", 1, 0, None),
        0x11868100242: ("load", "LFB", 1, "none", "hit", 0, 0, None),
        0x10650100842: ("load", "L3", 1, "none", "miss", 0, 0, None),
        hit | LEVEL["L2"] | SNOOP["hit"]: ("load", "L2", 1, "hit", None, 0, 0, None),
        hit | LEVEL["L2"] | LEVEL["L3"] | LEVEL_NUMBER["N/A"]: ("load", "L2 or L3", 1, None, None, 0, 0, None),
        hit | LEVEL["RAM"] | SNOOP["none"] | SNOOP["miss"]: ("load", "RAM", 1, "miss", None, 0, 0, None),
        hit | LEVEL["remote RAM 2"]: ("load", "RAM", 1, None, None, 0, 1, None),
        hit | LEVEL["remote cache 1"] | SNOOP["hitm"]: ("load", "cache", 1, "hitm", None, 0, 1, None),
        hit | LEVEL_NUMBER["cache"] | REMOTE | SNOOP["fwd"]: ("load", "cache", 1, "fwd", None, 0, 1, None),
        hit | LEVEL["RAM"] | LEVEL_NUMBER["CXL"] | BLOCKED["data"]: ("load", "CXL", 1, None, None, 0, 0, "data"),
        hit | LEVEL_NUMBER["L2"] | SNOOP["peer"] | BLOCKED["address"]: ("load", "L2", 1, "peer", None, 0, 0, "address"),
        STORE | LEVEL["L1"] | LEVEL["miss"] | LOCK["N/A"]: ("store", "L1", 0, None, None, None, None, None),
        OP["prefetch"]: ("prefetch", None, None, None, None, 0, None, None),
        OP["exec"] | TLB["miss"]: ("exec", None, None, None, "miss", 0, None, None),
        UNKNOWN: (None,) * 8,
        0: (None,) * 8}
    db = load(accesses(*({"data_src": word} for word in cases), order=order))
    assert {word: tuple(rest) for word, *rest in db.rows(f"SELECT data_src, {DECODED} FROM perf_memory")} == cases


def test_what_was_not_measured_is_null(either_source, load):
    db = load(accesses({"addr": DATA + 70, "phys_addr": 0x5046, "data_page_size": 4096, "weight_struct": 9 << 32 | 80},
                       {"addr": 0}, {"addr": 0, "data_src": UNKNOWN}, {"addr": 0, "data_src": 0}))
    assert db.rows("SELECT sample_id, addr, cache_line, phys_addr, page_size, latency, instruction_latency, "
                   "data_mapping, module FROM perf_memory") == [
        (0, DATA + 70, DATA + 64, 0x5046, 4096, 80, 9, "//anon", "app"), (1, *[None] * 7, "app")]
    assert db.rows("SELECT cache_line, loads FROM perf_cache_line") == [(DATA + 64, 1)]


def test_without_the_events_the_tables_are_empty(pipeline):
    assert pipeline.rows("SELECT 1 FROM perf_memory UNION ALL SELECT 1 FROM perf_cache_line") == []


def test_the_mapping_is_that_of_the_process_and_the_moment(either_source, load):
    stack, module = 0x7ffd00000000, 0xffffffffc0000000
    recording, expected = accesses(), []
    recording.kernel_mmap()
    recording.kernel_mmap("/lib/modules/disk.ko", module, 0x1000, 0)
    recording.mmap("[stack]", stack, 0x1000, protection=7)
    recording.mmap("//anon", 0x900000, 0x1000)

    def expect(name, address, **values):
        recording.sample([CODE], addr=address, data_src=L1_HIT, **values)
        expected.append(name)

    expect("//anon", DATA)
    recording.fork(pid=101)
    recording.mmap("/data/index", DATA, 0x1000, protection=READ_AND_WRITE)
    expect("/data/index", DATA)
    expect("//anon", DATA + 0x1000)
    expect("//anon", DATA, pid=101)
    recording.comm("other", exec=True, pid=101)
    expect(None, DATA, pid=101)
    expect("//anon", 0x900000)
    expect("[stack]", stack)
    expect("[stack]", stack - 0x5000)
    expect(None, stack - 2**30)
    expect(None, stack + 0x1000)
    expect("/data/index", DATA, kernel=[KERNEL_TEXT])
    expect("[kernel.kallsyms]", KERNEL_TEXT + 0x1800000, kernel=[KERNEL_TEXT])
    expect("[disk]", module + 8, kernel=[KERNEL_TEXT])
    expect(None, 0xffff888000000000, kernel=[KERNEL_TEXT])
    expect(None, DATA, mode=Mode.GUEST_USER)
    assert load(recording).column("SELECT data_mapping FROM perf_memory") == expected


def test_a_kernel_that_hid_its_addresses_claims_none(load):
    recording = accesses()
    recording.kernel_mmap(start=0, size=0)
    recording.sample(kernel=[KERNEL_TEXT], addr=0x5000, data_src=L1_HIT)
    assert load(recording).column("SELECT data_mapping FROM perf_memory") == [None]


def test_kernel_variables(either_source, load, tmp_path):
    (tmp_path / "kallsyms").write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x1000000:x} T _etext\n"
                                       f"{KERNEL_TEXT + 0x1800000:x} D jiffies\n{KERNEL_TEXT + 0x1800040:x} B _end\n")
    recording = accesses()
    recording.kernel_mmap()
    recording.sample(kernel=[KERNEL_TEXT], addr=KERNEL_TEXT + 0x1800004, data_src=LOCAL_HITM)
    recording.sample(kernel=[KERNEL_TEXT], addr=0xffff888000000008, data_src=L1_HIT)
    db = load(recording, kallsyms=tmp_path / "kallsyms")
    for table in "perf_memory", "perf_cache_line":
        assert db.rows(f"SELECT format('%x', cache_line), data_symbol FROM {table}") == [
            ("ffffffff82800000", "jiffies"), ("ffff888000000000", None)]


def test_a_load_in_a_group_with_readings_counts_once(either_source, load):
    group = [memory_event(name, config, Field.READ, read_format=Read.GROUP | Read.ID)
             for name, config in [("mem-loads-aux", 0x8203), ("mem-loads", 0x1cd)]]
    recording = accesses(events=group)
    recording.groups(group)
    for step in 1, 2, 2:
        recording.sample([CODE], event=group[1], addr=DATA, data_src=LOCAL_HITM, weight_struct=50,
                         readings=[Reading(step * 1000, event.ids[0]) for event in group])
    db = load(recording)
    assert db.rows("SELECT sample_id, event FROM perf_memory") == [(id, "mem-loads") for id in range(3)]
    assert db.rows("SELECT loads, local_hitm, latency FROM perf_cache_line") == [(3, 3, 150)]


def test_cache_lines(either_source, load):
    loads, stores = memory_event(), memory_event("mem-stores", 0x2cd)
    faults = Event("page-faults", Type.SOFTWARE, 2, BASIC_FIELDS | Field.ADDR | Field.DATA_SRC)
    db = load(accesses(
        *[{"addr": DATA + 64}] * 9,
        {"data_src": LOCAL_HITM, "weight_struct": 100},
        {"data_src": REMOTE_HITM, "weight_struct": 300, "addr": DATA + 63, "tid": 7, "cpu": 1},
        {"data_src": STORE, "weight_struct": 5, "event": stores, "tid": 8},
        {"data_src": UNKNOWN, "event": faults, "addr": DATA + 8, "tid": 9, "cpu": 2},
        {"data_src": UNKNOWN, "event": faults, "addr": DATA + 4096},
        {"data_src": LOAD | LEVEL["hit"] | LEVEL["L2"] | SNOOP["hitm"], "pid": 200},
        events=[loads, stores, faults]))
    assert db.rows("SELECT * FROM perf_cache_line") == [
        (DATA, PID, "//anon", None, 2, 1, 1, 1, 0, 400, 3, 2, 2),
        (DATA, 200, None, None, 1, 0, 1, 0, 0, None, 1, 1, 1),
        (DATA + 64, PID, "//anon", None, 9, 0, 0, 0, 0, None, 1, 1, 1)]
    assert db.rows("SELECT loads, stores, threads FROM perf_cache_line((SELECT perf_selection(sample_id, 5) "
                   "FROM perf_memory WHERE event != 'mem-loads'))") == [(0, 1, 1)]


def test_names_stay_with_their_samples_in_merged_and_old_files(load, serve, tmp_path):
    for name, start in ("a", 100_000), ("b", 100_001):
        recording = accesses()
        recording.mmap(f"/{name}", DATA, 0x1000, protection=READ_AND_WRITE)
        for time in start, start + 2:
            recording.sample([CODE], addr=DATA, data_src=L1_HIT, time=time)
        load(recording).save(tmp_path / f"{name}.db")
    query = "SELECT data_mapping FROM perf_memory"
    assert serve(tmp_path / "?.db", merge=1).column(query) == ["/a", "/b", "/a", "/b"]
    assert serve(tmp_path / "a.db").column(query) == ["/a", "/a"]
    assert serve(edited(tmp_path / "a.db", tmp_path / "old.db", TO_FORMAT_1), readonly=1).column(query) == [None] * 2


def every_source():
    """HITM at L2 is left out, since only later versions of perf count it."""
    places = [LEVEL[name] for name in ("L1", "LFB", "L2", "L3", "RAM", "remote RAM 1", "remote cache 2")]
    places += [LEVEL["L3"] | LEVEL_NUMBER["L3"], LEVEL_NUMBER["L3"], LEVEL_NUMBER["cache"] | REMOTE,
               LEVEL_NUMBER["RAM"] | REMOTE, LEVEL_NUMBER["L2"] | REMOTE | HOPS]
    snoops = [*SNOOP.values(), SNOOP["hit"] | SNOOP["peer"]]
    return [op | place | outcome | snoop for op, place, outcome, snoop
            in itertools.product([LOAD, STORE], places, [LEVEL["hit"], LEVEL["miss"]], snoops)
            if (place, snoop) != (LEVEL["L2"], SNOOP["hitm"])]


@pytest.fixture
def mixed(tmp_path):
    """Writes accesses with the given sources on a few lines, with the topology that perf c2c needs."""
    def write(sources):
        chance, path = random.Random(1), tmp_path / "mixed.data"
        recording = accesses(*({"data_src": word, "addr": DATA + chance.randrange(12 * 64), "cpu": chance.randrange(2),
                                "weight_struct": chance.randrange(1, 500)} for word in sources * 3))
        recording.topology(0, 0)
        recording.features[Feature.NUMA_TOPOLOGY] = recording.out.pack("II2Q", 1, 0, 0, 0) + recording.out.string("0-1")
        path.write_bytes(file_bytes(recording))
        perftool.require_readable(path)
        return path

    return write


def perf_c2c(path, order):
    """All loads, and for each line the numbers of its row: three of contention, then records, loads and stores."""
    text = run("perf", "c2c", "report", "-i", path, "--stdio", "--show-all", "--no-source", "-d", order)
    table = text.partition("Shared Data Cache Line Table")[2].partition("Shared Cache Line Distribution")[0]
    return int(re.search(r"Load Operations +: +(\d+)", text)[1]), {
        int(address, 16): [int(cell) for cell in cells.split()]
        for address, cells in re.findall(r"^ +\d+ +(0x\w+) .*%(.*)", table, re.M)}


def test_lines_agree_with_perf_c2c(serve, mixed):
    path = mixed(every_source())
    db, (loads, lines) = serve(path), perf_c2c(path, "tot")
    ours = db.rows("SELECT cache_line, local_hitm, remote_hitm, stores FROM perf_cache_line")
    assert len(ours) == 12 and set(ours) == {(line, row[1], row[2], row[5]) for line, row in lines.items()}
    assert [local + remote for _, local, remote, _ in ours] == [row[0] for row in lines.values()]
    assert db.value("SELECT sum(loads) FROM perf_cache_line") == loads
    assert dict(db.rows("SELECT cache_line, peer FROM perf_cache_line WHERE peer")) == {
        line: row[0] for line, row in perf_c2c(path, "peer")[1].items() if row[0]}


def test_loads_that_hit_nearby_agree_with_perf_c2c(serve, mixed):
    path = mixed([L1_HIT, LOCAL_HITM, LOAD | LEVEL["hit"] | LEVEL["RAM"], STORE] * 50)
    assert dict(serve(path).rows("SELECT cache_line, loads FROM perf_cache_line")) == {
        line: row[4] for line, row in perf_c2c(path, "tot")[1].items()}


def check_against_perf_mem(db, path):
    """Versions of perf spell a level differently, so its words are only searched."""
    text = run("perf", "mem", "report", "-f", "-i", path, "-D", "-x", ",")
    dumped = [(int(address, 16), int(weight), int(source, 16)) for address, weight, source
              in re.findall(r"^-?\d+,-?\d+,0x\w+,0x(\w+),(\d+),0x(\w+),", text, re.M)]
    ours = db.rows("SELECT addr, latency, data_src FROM perf_memory")
    assert ours and sorted(dumped) == sorted((address % 2**64, *rest) for address, *rest in ours)
    text = run("perf", "script", "-f", "-i", path, "-F", "data_src")
    words = {int(source, 16): rest.lower() for source, rest in re.findall(r"(\w+) \|OP (.*)", text)}
    for source, op, level, hit, snoop, tlb, locked, remote, _ in db.rows(
            f"SELECT DISTINCT data_src, {DECODED} FROM perf_memory"):
        their_op, their_level, their_snoop, their_tlb, their_lock = words[source].split("|")[:5]
        assert (op, hit, bool(remote)) == (their_op, "hit" in their_level, "remote" in their_level)
        assert level.lower() in their_level and (snoop or "n/a") in their_snoop and (tlb or "n/a") in their_tlb
        assert their_lock == {None: "lck n/a", 0: "lck no", 1: "lck yes"}[locked]


def test_accesses_agree_with_perf_mem(serve, mixed):
    path = mixed(every_source())
    check_against_perf_mem(serve(path), path)


@CORPUS.required
def test_a_recording_from_an_intel_machine(serve):
    path = CORPUS.path("weight-struct.data")
    check_against_perf_mem(serve(path), path)


def test_real_page_faults(either_source, serve, tmp_path):
    if os.sysconf("SC_PAGE_SIZE") != 4096:
        pytest.skip("the workload counts pages of 4 KiB")
    program = compile_binary(tmp_path / "faults", WORKLOADS / "faults.c", "-O1").path
    (tmp_path / "blob").write_bytes(bytes(30 * 4096))
    workload = [program, tmp_path / "blob"]
    db = serve(perftool.record(tmp_path / "perf.data", workload, "-e", "page-faults:u", "-c", "1", "-d"))
    pages = collections.defaultdict(dict)
    for function, mapping, symbol, count in db.rows(
            "SELECT function, data_mapping, data_symbol, count(DISTINCT addr / 4096) FROM perf_memory "
            "GROUP BY 1, 2, 3 HAVING count(*) > 3"):
        pages[function][mapping, symbol] = count
    assert 280 <= pages["grow_heap"]["[heap]", None] <= 300
    assert pages["grow_by_mmap"] == {("//anon", None): 500}
    assert pages["grow_stack"].keys() == {("[stack]", None)} and pages["grow_stack"]["[stack]", None] >= 100
    assert pages["write_variables"] == {("//anon", "zeroed_table"): 40, (str(program), "filled_table"): 20}
    assert pages["write_file"] == {(str(tmp_path / "blob"), None): 30}
    assert db.rows(f"SELECT DISTINCT {DECODED} FROM perf_memory") == [(None,) * 8]
    assert db.rows("SELECT * FROM perf_cache_line") == []
