"""Running out of file descriptors gives an error that a later try can recover from. It never loses a binary's names."""
import os
import re
import resource
import shutil
import sqlite3
import zipfile
from contextlib import contextmanager

import pytest

from support.binaries import BASE, compile_binary, sampled
from support.perfabi import Field
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perfevent import BASIC_FIELDS, Event
from support.perffile import file_bytes
from support.programs import run

LINES = "SELECT function, line FROM perf_script"
STACKS = "SELECT stack FROM perf_script"
SHORTAGE = r"cannot open '/.+': Too many open files; .*ulimit -n"


@contextmanager
def only_free(count):
    limits, held = resource.getrlimit(resource.RLIMIT_NOFILE), []
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(map(int, os.listdir("/proc/self/fd"))) + 32, limits[1]))
    try:
        with pytest.raises(OSError):
            while True:
                held.append(os.open("/dev/null", os.O_RDONLY))
        for _ in range(count):
            os.close(held.pop())
        yield
    finally:
        for descriptor in held:
            os.close(descriptor)
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)


def program(folder, *flags):
    (folder / "app.c").write_text("int leaf(void) { return 0; }\nint main(void) { return leaf(); }\n")
    run("cc", "-g", "-fPIC", *flags, "-c", "app.c", cwd=folder)
    return compile_binary(folder / "app", folder / "app.o")


def plain(folder, *flags):
    binary = program(folder, *flags)
    return sampled(binary, binary["main"]), LINES, [("main", 2)]


def split_dwarf(folder):
    return plain(folder, "-gsplit-dwarf")


def debug_file(folder):
    case = plain(folder)
    run("objcopy", "--only-keep-debug", "app", "app.debug", cwd=folder)
    run("objcopy", "--strip-all", "--add-gnu-debuglink=app.debug", "app", cwd=folder)
    return case


def archive(folder):
    binary = program(folder)
    with zipfile.ZipFile(folder / "app.apk", "w") as out:
        out.write(binary.path, "libapp.so")
    return sampled(binary, binary["main"], path=f"{folder}/app.apk!/libapp.so"), LINES, [("main", 2)]


def kernel(folder):
    (folder / "kallsyms").write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 16:x} T schedule\n")
    recording = Recording()
    recording.kernel_mmap()
    recording.sample(kernel=[KERNEL_TEXT + 17])
    return recording, LINES, [("schedule", None)]


def jit_map(folder):
    (folder / f"perf-{PID}.map").write_text(f"{BASE:x} 100 compiled\n")
    recording = Recording()
    recording.mmap("//anon", BASE, 0x1000)
    recording.sample([BASE + 1])
    return recording, LINES, [("compiled", None)]


def unwound(folder):
    if os.uname().machine != "x86_64":
        pytest.skip("the registers are those of x86-64")
    binary = program(folder)
    recording = Recording(Event(fields=BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER, regs_user_mask=0x180,
                                stack_user_size=64))
    binary.map(recording)
    recording.sample(ip=binary["leaf"], regs_user=[0x7000, binary["leaf"]],
                     stack_user=recording.out.words(binary["main"] + 9))
    return recording, STACKS, [("main;leaf",)]


@pytest.mark.parametrize("case", [plain, split_dwarf, debug_file, archive, kernel, jit_map, unwound])
def test_each_query_is_right_or_names_the_lack(connect, tmp_path, case):
    recording, query, expected = case(tmp_path)
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    options = f"symfs={tmp_path}" + f"&kallsyms={tmp_path}/kallsyms" * (case is kernel)
    failures = 0
    for earlier in "SELECT 1", "SELECT ts FROM perf_sample", STACKS:
        for free in range(5):
            db = connect()
            db.execute("ATTACH ? AS perf", [f"file:{tmp_path}/perf.data?vfs=perf&{options}"])
            db.rows(earlier)
            try:
                with only_free(free):
                    assert db.rows(query) == expected
            except sqlite3.Error as error:
                assert re.search(SHORTAGE, str(error)) and free < 4
                failures += 1
            assert db.rows(query) == expected
            db.close()
    assert failures


@pytest.mark.parametrize("earlier", ["SELECT 1", "SELECT name FROM perf_event"])
def test_none_of_many_files_is_left_out(connect, tmp_path, earlier):
    for number in 1, 2:
        recording = Recording()
        recording.sample([number])
        (tmp_path / f"{number}.data").write_bytes(file_bytes(recording))
    db = connect()
    db.execute("ATTACH ? AS perf", [f"file:{tmp_path}/*.data?vfs=perf&merge=1&salvage=1"])
    db.rows(earlier)
    with pytest.raises(sqlite3.Error, match="^perfsql: " + SHORTAGE), only_free(0):
        db.rows(STACKS)
    assert len(db.rows(STACKS)) == 2


def test_a_pattern_is_not_said_to_match_nothing(db, tmp_path):
    (tmp_path / "a.data").write_bytes(file_bytes(Recording()))
    shutil.copy(tmp_path / "a.data", tmp_path / "b.data")
    with pytest.raises(sqlite3.Error, match="ulimit -n"), only_free(0):
        db.attach(tmp_path / "*.data", merge=1)
