"""perf_symbol, against programs that print their addresses, nm, and perf script."""
import os
import random
import re
import sqlite3

import pytest

from support import WORKLOADS, perftool
from support.binaries import BASE, PAGE, compile_binary, function, library, without_sections
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perffile import file_bytes
from support.programs import require, run
from support.saved import TO_FORMAT_1, edited

READ_AND_WRITE = 3
MODULE = 0xffffffffc0000000
LIBRARY = """static char library_data[8] = {1}, library_bss[0x10000];
static const char library_text[8] = "text";
const char *library_variable(int which) {
  return which == 0 ? library_data + 5 : which == 1 ? library_bss + 0x9000 : library_text + 2;
}"""


def names(db, *addresses, sample=0):
    return [db.value("SELECT perf_symbol(?, ?)", address - (address >> 63 << 64), sample) for address in addresses]


def variable(name, size, section=".data"):
    return f".section {section}\n.globl {name}\n.type {name}, %object\n{name}: .fill {size}\n.size {name}, {size}\n"


@pytest.fixture
def shop(tmp_path):
    """A library whose `at` has its variables' addresses, from nm. No symbol covers the bytes after `stock`."""
    built = library(tmp_path / "libshop.so", function("sell") + variable("stock", 8) + ".fill 8\n"
                    + variable("prices", 32, ".rodata") + variable("orders", 3 * PAGE, ".bss"))
    lines = map(str.split, run("nm", built.path).splitlines())
    built.at = {name: BASE + int(address, 16) for address, _, name in lines}
    return built


def mapping(binary, **values):
    recording = Recording()
    binary.map(recording, **values)
    recording.sample([binary["sell"]])
    return recording


@pytest.mark.parametrize("flags, options", [(["-pie"], ["-d"]), (["-no-pie"], []), (["-fuse-ld=lld"], ["-d"]),
                                            (["-Wl,-z,noseparate-code,-z,max-page-size=0x200000"], [])])
def test_a_program_gets_the_names_that_it_prints(connect, tmp_path, flags, options):
    require("c++")
    if "-fuse-ld=lld" in flags:
        require("ld.lld")
    (tmp_path / "variables.c").write_text(LIBRARY)
    compile_binary(tmp_path / "libvariables.so", tmp_path / "variables.c", "-shared", "-fPIC",
                   *(flag for flag in flags if "pie" not in flag))
    run("c++", "-o", tmp_path / "own", WORKLOADS / "own_addresses.cc", f"-L{tmp_path}", "-lvariables",
        f"-Wl,-rpath,{tmp_path}", "-fPIE", *flags)
    command = perftool.record_command(tmp_path / "perf.data", [tmp_path / "own"],
                                      "-e", "page-faults", "-c", "1", *options)
    with perftool.turn_to_record():
        printed = dict(map(str.split, run(*command).splitlines()))
    db = connect()
    last = db.attach(tmp_path / "perf.data") - 1
    db.attach(db.save(tmp_path / "saved.db"), "saved", readonly=1)
    descriptors = os.listdir("/proc/self/fd")
    for schema in "perf", "saved":
        assert {address: db.value("SELECT coalesce(perf_symbol(?, ?, ?), '-')", int(address), last, schema)
                for address in printed} == printed
    assert len(printed) == 14 and len(os.listdir("/proc/self/fd")) <= len(descriptors)


def test_call_sites_equal_perf_script(db, tmp_path):
    try:
        path = perftool.record(tmp_path / "perf.data", ["ls", "/"], "-e", "kmem:kmalloc")
    except AssertionError:
        pytest.skip("perf may not record tracepoints here")
    expected = re.findall(r"call_site=(\S+\+0x[0-9a-f]+)", run("perf", "script", "-i", path))
    if not expected:
        pytest.skip("the kernel hides its symbols")
    db.attach(path)
    assert db.column("SELECT perf_symbol(fields->>'call_site', sample_id) FROM perf_script") == expected


@pytest.mark.parametrize("state", ["whole", "stripped", "without sections", "debug file alone"])
def test_variables_end_where_their_symbols_do(either_source, load, shop, tmp_path, state):
    if state == "debug file alone":
        run("objcopy", "--only-keep-debug", shop.path)
    elif state != "whole":
        run("strip", shop.path)
    if state == "without sections":
        without_sections(shop.path)
    stock, prices, orders = shop.at["stock"], shop.at["prices"], shop.at["orders"]
    assert names(load(mapping(shop, build_id=shop.build_id)), stock + 7, stock + 8, prices, prices + 32,
                 orders + 3 * PAGE - 1, orders + 3 * PAGE, shop["sell"] + 15, shop["sell"] + 16, 0, 2**64 - 1) == [
        "stock+0x7", None, "prices+0x0", None, "orders+0x2fff", None, "sell+0xf", None, None, None]


def test_a_file_of_another_build_gives_no_name(either_source, load, shop):
    assert names(load(mapping(shop, build_id=bytes(range(20)))), shop.at["stock"], shop["sell"]) == [None, None]


def test_without_a_build_id_the_file_must_be_older_than_the_recording(either_source, load, shop):
    assert names(load(mapping(shop)), shop.at["stock"]) == ["stock+0x0"]
    os.utime(shop.path, (2**32, 2**32))
    assert names(load(mapping(shop)), shop.at["stock"], shop["sell"]) == [None, None]


def test_names_are_those_of_the_moment_and_the_process(either_source, load, shop):
    stock, orders = shop.at["stock"], shop.at["orders"] + 2 * PAGE
    recording = Recording()
    recording.sample([1])
    shop.map(recording)
    recording.mmap("[heap]", orders // PAGE * PAGE, 9 * PAGE, protection=READ_AND_WRITE)
    recording.sample([1])
    recording.fork(pid=200)
    recording.mmap("//anon", stock // PAGE * PAGE, PAGE, protection=READ_AND_WRITE)
    recording.mmap("/data/table", orders // PAGE * PAGE, PAGE, protection=READ_AND_WRITE)
    recording.sample([1])
    recording.sample([1], pid=200)
    recording.comm("other", exec=True, pid=200)
    recording.sample([1], pid=200)
    db, named, unnamed = load(recording), ["stock+0x0", "orders+0x2000"], [None, None]
    assert [names(db, stock, orders, sample=sample) for sample in range(5)] == [unnamed, named, unnamed, named, unnamed]


def test_a_binary_is_read_once(load, shop):
    db = load(mapping(shop))
    assert names(db, shop["sell"]) == ["sell+0x0"]
    shop.path.unlink()
    assert names(db, shop.at["stock"], shop["sell"] + 1) == ["stock+0x0", "sell+0x1"]


def test_a_perf_map_names_jit_code(connect, load, tmp_path):
    (tmp_path / f"perf-{PID}.map").write_text("7f0000000100 40 JS:*sell shop.js:3\n")
    recording = Recording()
    recording.mmap("//anon", BASE, PAGE)
    recording.fork(pid=200)
    recording.sample([1], pid=200)
    db = load(recording, symfs=tmp_path)
    saved = connect()
    saved.attach(db.save(tmp_path / "saved.db"), readonly=1, symfs=tmp_path)
    for source in db, saved:
        assert names(source, BASE + 0x13f, BASE + 0x140) == ["JS:*sell shop.js:3+0x3f", None]


@pytest.mark.parametrize("is_saved", [False, True])
@pytest.mark.parametrize("shift", [0, 0x200000], ids=["same boot", "other boot"])
def test_the_kernel_and_its_modules(connect, tmp_path, shift, is_saved):
    own = {0: "T _text", 0x100: "T vfs_read", 0x200: "T _etext", 0x2000000: "D jiffies", 0x2000008: "b pool",
           0x2000100: "B __bss_stop", 0x2001000: "B _end"}
    modules = {0: "t ext4_read\t[ext4]", 0x80: "t ext4_write\t[ext4]", 0x3000: "d nft_table\t[nft]",
               0x5000: "d ext4_options\t[ext4]", 0x5040: "d ext4_last\t[ext4]", 0x9000: "t nft_run\t[nft]"}
    (tmp_path / "kallsyms").write_text("0000000000001000 A per_cpu\n" + "".join(
        f"{base + shift + offset:x} {text}\n" for base, lines in ((KERNEL_TEXT, own), (MODULE, modules))
        for offset, text in lines.items()))
    recording = Recording()
    recording.kernel_mmap()
    recording.kernel_mmap("[ext4]", MODULE, 0x4000, pgoff=0)
    recording.kernel_mmap("[nft]", MODULE + 0x9000, 0x2000, pgoff=0)
    recording.sample([1])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    db = connect()
    db.attach(tmp_path / "perf.data", kallsyms=tmp_path / "kallsyms")
    if is_saved:
        saved, db = db.save(tmp_path / "saved.db"), connect()
        db.attach(saved, readonly=1, kallsyms=tmp_path / "kallsyms")
    assert names(db, *(KERNEL_TEXT + offset for offset in (0x123, 0x200, 0x2000004, 0x20000ff, 0x2000100, 0x2001001)),
                 0xffff888000000000, 0x1000) == ["vfs_read+0x23", None, "jiffies+0x4", "pool+0xf7", *[None] * 4]
    assert names(db, MODULE + 0x81, MODULE + 0x9002, MODULE + 0x2000, MODULE + 0x6000) == [
        "ext4_write+0x1", "nft_run+0x2", None, None]
    assert names(db, MODULE + 0x3008, MODULE + 0x503f) == (
        [None] * 2 if shift else ["nft_table+0x8", "ext4_options+0x3f"])
    assert db.rows("SELECT perf_symbol('0xffffffff81000101', 0), perf_symbol(?, 0)", str(KERNEL_TEXT + 0x101)) == [
        ("vfs_read+0x1",) * 2]


def test_saved_address_spaces_equal_a_list_of_mappings(connect, shop, tmp_path):
    """Each of 40 places holds the library or not, in processes that fork and exec at random."""
    chance, recording, places, expected = random.Random(17), Recording(), {PID: set()}, []
    for step in range(600):
        pid, place, action = chance.choice(list(places)), chance.randrange(40), chance.random()
        if action < 0.02:
            recording.fork(ppid=pid, pid=1000 + step)
            places[1000 + step] = set(places[pid])
        elif action < 0.03:
            recording.comm("other", exec=True, pid=pid)
            places[pid] = set()
        elif action < 0.5:
            shop.base = BASE + (place << 20)
            shop.map(recording, pid=pid)
            places[pid].add(place)
        elif action < 0.65:
            recording.mmap("/data/table", BASE + (place << 20), 3 << 20, protection=READ_AND_WRITE, pid=pid)
            places[pid] -= {place, place + 1, place + 2}
        else:
            recording.sample([1], pid=pid)
            expected.append([place in places[pid] for place in range(40)])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    path = tmp_path / "perf.data"
    for generation in range(3):
        db = connect()
        db.attach(path, readonly=1)
        addresses = [shop.at["sell"] + (place << 20) for place in range(40)]
        assert [list(map(bool, names(db, *addresses, sample=sample))) for sample in range(len(expected))] == expected
        path = db.save(tmp_path / f"saved{generation}.db")


def test_older_and_damaged_saved_files(connect, load, shop, tmp_path):
    saved = load(mapping(shop)).save(tmp_path / "saved.db")
    db = connect()
    db.attach(edited(saved, tmp_path / "old.db", TO_FORMAT_1), readonly=1)
    assert names(db, shop["sell"]) == [None]
    for number, edit in enumerate(["UPDATE _space SET base = id", "UPDATE _space SET mapping = 99",
                                   "UPDATE _sample_space SET user = 9", "UPDATE _binary SET kind = 7",
                                   "UPDATE _binary SET host = 9", "UPDATE _binary SET build_id = ''",
                                   "UPDATE _mapped_binary SET perf_map = 99", "UPDATE _kernel_image SET run = 1"]):
        with pytest.raises(sqlite3.Error, match="damaged or was edited"):
            connect().attach(edited(saved, tmp_path / f"edited{number}.db", edit), readonly=1)


def test_arguments(load, shop):
    db = load(mapping(shop))
    assert db.rows("SELECT perf_symbol(NULL, 0), perf_symbol(1, NULL)") == [(None, None)]
    for address in "1.5", "18446744071578845441", "'sell'", "'0x'", "'0x10000000000000000'", "x'01'":
        with pytest.raises(sqlite3.Error, match="not an exact address"):
            db.rows(f"SELECT perf_symbol({address}, 0)")
    with pytest.raises(sqlite3.Error, match="no sample with the id '1'"):
        db.rows("SELECT perf_symbol(1, 1)")
    db.execute("CREATE VIEW stored AS SELECT perf_symbol(1, 0)")
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        db.rows("SELECT * FROM stored")
