"""Which memory a runtime's perf map and jitdump name: after a fork, in files that are not ELF, and where code moved."""
import pytest

from support import binaries, jit
from support.perfabi import CLOCK_MONOTONIC, Flag, Mode, Record
from support.perfdata import PID, Recording
from support.perfevent import BASIC_FLAGS, Event

CODE, PAGE, HUGE_PAGE = 0x10000, 0x1000, 0x200000
CHILD, GRANDCHILD = 200, 300
READ_AND_WRITE = 3
MEMFD = "/memfd:doublemapper (deleted)"
UNKNOWN = "[unknown]"


@pytest.fixture
def recording():
    return Recording(Event(flags=BASIC_FLAGS | Flag.USE_CLOCKID, clockid=CLOCK_MONOTONIC))


@pytest.fixture
def named(load, recording, tmp_path):
    """Samples these addresses, and gives the module and the function of all samples so far."""
    def sample_and_name(*addresses, **values):
        for address in addresses:
            recording.sample([address], **values)
        return load(recording, symfs=tmp_path).rows("SELECT module, function FROM perf_script ORDER BY sample_id")

    return sample_and_name


def functions(rows):
    return [function for _, function in rows]


def map_dump(recording, folder, writer, *entries, **values):
    path = folder / f"jit-{writer}.dump"
    path.write_bytes(jit.dump(*entries))
    recording.mmap(path, 0x900000 + PAGE * writer, PAGE, **{"pid": writer, **values})


# Forks

@pytest.mark.parametrize("memory", ["//anon", MEMFD, "/missing/Shop.dll"])
@pytest.mark.parametrize("maps_again", [False, True], ids=["inherited", "mprotect"])
def test_each_fork_has_its_own_map_over_its_parents(recording, named, tmp_path, memory, maps_again):
    jit.write_map(tmp_path, {CODE: "parent 0", CODE + 16: "parent 1", CODE + 32: "parent 2"})
    jit.write_map(tmp_path, {CODE + 16: "child 1", CODE + 32: "child 2"}, CHILD)
    jit.write_map(tmp_path, {CODE + 32: "grandchild 2"}, GRANDCHILD)
    recording.mmap(memory, CODE, PAGE)
    for pid, parent in (CHILD, PID), (GRANDCHILD, CHILD), (400, GRANDCHILD):
        recording.fork(pid=pid, ppid=parent)
        if maps_again:
            recording.mmap(memory, CODE, PAGE, pid=pid)
    for pid in PID, CHILD, GRANDCHILD, 400:
        for offset in 0, 16, 32:
            recording.sample([CODE + offset], pid=pid)
    assert functions(named()) == ["parent 0", "parent 1", "parent 2", "parent 0", "child 1", "child 2",
                                  *["parent 0", "child 1", "grandchild 2"] * 2]


def test_inherited_code_counts_to_the_parents_map(recording, named, tmp_path, either_source):
    jit.write_map(tmp_path, {CODE: "old"})
    jit.write_map(tmp_path, {CODE + 16: "new"}, CHILD)
    recording.mmap("//anon", CODE, PAGE)
    recording.fork(pid=CHILD)
    assert named(CODE, CODE + 16, pid=CHILD) == [(f"perf-{PID}.map", "old"), (f"perf-{CHILD}.map", "new")]


@pytest.mark.parametrize("execs", [False, True])
def test_memory_that_was_not_inherited_has_no_name_from_the_parent(recording, named, tmp_path, execs):
    jit.write_map(tmp_path, {CODE: "before", 2 * CODE: "after"})
    recording.mmap("//anon", CODE, PAGE)
    recording.fork(pid=CHILD)
    recording.mmap("//anon", 2 * CODE, PAGE)
    if execs:
        recording.comm("other", exec=True, pid=CHILD)
    recording.mmap("//anon", CODE, 2 * CODE, pid=CHILD)
    assert functions(named(CODE, 2 * CODE, pid=CHILD)) == [UNKNOWN if execs else "before", UNKNOWN]


@pytest.mark.parametrize("program, name", [("/missing/server", "old"), ("/missing/other", UNKNOWN)])
def test_a_fork_from_before_the_recording(recording, named, tmp_path, program, name):
    jit.write_map(tmp_path, {CODE: "old", CODE + 16: "replaced"})
    jit.write_map(tmp_path, {CODE + 16: "new"}, CHILD)
    for pid, parent, path in (PID, 1, "/missing/server"), (CHILD, PID, program):
        recording.fork(pid=pid, ppid=parent, synthesized=True, time=0)
        recording.mmap(path, PAGE, PAGE, pid=pid, time=0)
        recording.mmap("//anon", CODE, PAGE, pid=pid, time=0)
    assert functions(named(CODE, CODE + 16, pid=CHILD)) == [name, "new"]


@pytest.mark.parametrize("shares_dump", [False, True])
def test_jitdumps_after_a_fork(recording, named, tmp_path, shares_dump):
    own = jit.load(3000, 9, CODE + 16, "child's", CHILD)
    map_dump(recording, tmp_path, PID, jit.load(1500, 1, CODE, "old"), jit.load(1500, 2, CODE + 16, "parent's"),
             *[own] * shares_dump, jit.load(3500, 3, CODE, "recompiled"), time=1000)
    recording.mmap("//anon", CODE, PAGE, time=1100)
    recording.fork(pid=CHILD, time=2000)
    if not shares_dump:
        map_dump(recording, tmp_path, CHILD, own, time=2500)
    for pid in PID, CHILD:
        recording.sample([CODE], pid=pid, time=4000 + pid)
        recording.sample([CODE + 16], pid=pid, time=4001 + pid)
    assert functions(named()) == ["recompiled", "parent's", "old", "child's"]


def test_jitdumps_of_a_fork_from_before_the_recording(recording, named, tmp_path):
    map_dump(recording, tmp_path, CHILD, jit.load(200, 1, CODE + 16, "child's", CHILD), time=0)
    map_dump(recording, tmp_path, PID, jit.load(100, 1, CODE, "old"), jit.load(300, 2, CODE + 16, "parent's"),
             jit.load(1500, 3, CODE, "recompiled"), pid=CHILD, time=0)
    recording.mmap("//anon", CODE, PAGE, pid=CHILD, time=0)
    assert functions(named(CODE + 16, CODE, pid=CHILD)) == ["child's", "old"]


# Memory that cannot run

@pytest.mark.parametrize("name", ["[heap]", "[stack]", "//anon", "/dev/zero (deleted)"])
@pytest.mark.parametrize("how", [{"protection": READ_AND_WRITE}, {"kind": Record.MMAP, "mode": Mode.USER | 1 << 13}],
                         ids=["MMAP2", "MMAP"])
def test_data_keeps_its_name(load, recording, tmp_path, name, how):
    jit.write_map(tmp_path, {CODE: "stale"})
    recording.mmap(name, CODE, PAGE, **how)
    recording.sample([CODE])
    db = load(recording, symfs=tmp_path)
    assert db.column("SELECT name FROM stack_profile_mapping") == [name]
    assert db.functions() == [UNKNOWN]
    assert db.health("symbols", "advice LIKE '%cannot run%'") == [(1,)]


def test_code_keeps_its_name_while_it_is_writable(recording, named, tmp_path):
    jit.write_map(tmp_path, {CODE: "caller"})
    recording.mmap("//anon", CODE, PAGE)
    recording.mmap("//anon", CODE, PAGE, protection=READ_AND_WRITE)
    assert named(CODE) == [(f"perf-{PID}.map", "caller")]


# Files that only a runtime can name

@pytest.mark.parametrize("source", ["map", "dump"])
@pytest.mark.parametrize("path", [MEMFD, "/missing/Shop.dll", "/tmp/ffi123 (deleted)", "/image", "/bundle"])
def test_code_in_files_that_are_not_elf(recording, named, tmp_path, source, path):
    (tmp_path / "image").write_bytes(b"MZ" + bytes(0x20000))
    if path == "/bundle":
        binaries.library(tmp_path / "bundle", binaries.functions("host"))
    recording.mmap("/missing/host", PAGE, PAGE)
    recording.mmap(path, CODE, PAGE, 0x10000)
    if source == "map":
        jit.write_map(tmp_path, {CODE + 16: "Shop::Total"})
    else:
        map_dump(recording, tmp_path, PID, jit.load(0, 1, CODE + 16, "Shop::Total"))
    assert functions(named(CODE, CODE + 16)) == [UNKNOWN, "Shop::Total"]


def test_each_process_names_an_image_by_its_own_map(recording, named, tmp_path, either_source):
    for pid, start in (PID, CODE), (CHILD, 2 * CODE):
        jit.write_map(tmp_path, {start: "Total", start + 16: f"only in {pid}"}, pid)
        recording.mmap("/missing/Shop.dll", start, PAGE, pid=pid)
        recording.sample([start], pid=pid)
        recording.sample([start + 16], pid=pid)
    assert named() == [("Shop.dll", name) for name in ("Total", f"only in {PID}", "Total", f"only in {CHILD}")]


def test_a_map_does_not_name_code_in_elf_files(recording, named, tmp_path):
    library = binaries.library(tmp_path / "Native.dll", binaries.functions("own"))
    jit.write_map(tmp_path, {library["own"]: "stale", CODE: "stale"})
    library.map(recording)
    recording.mmap("/missing/libc.so.6", CODE, PAGE)
    assert functions(named(library["own"], CODE)) == ["own", UNKNOWN]


@pytest.mark.parametrize("path", [MEMFD, "/missing/Shop.dll"])
def test_such_files_without_a_map_get_the_remedy(load, recording, path):
    recording.mmap(path, CODE, PAGE)
    recording.sample([CODE])
    assert load(recording).health("symbols", "samples, advice LIKE '%DOTNET_PerfMapEnabled=1%'") == [(1, 1)]


# Code that was copied

BUILTINS_SIZE = 200 * PAGE - 8


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A file whose code has `first`, then `middle` and V8's builtins within two huge pages, then `last`."""
    return binaries.library(tmp_path_factory.mktemp("large") / "large", f"""
        {binaries.function("first", HUGE_PAGE)}
        {binaries.function("middle", PAGE)}
        v8_Default_embedded_blob_code_: {binaries.function("builtin")}
        {binaries.function("padding", 2 * HUGE_PAGE)}
        {binaries.function("last")}
        .section .rodata
        v8_Default_embedded_blob_code_size_: .long {BUILTINS_SIZE}
    """, flags=["-Wl,-z,max-page-size=4096"])


@pytest.fixture
def map_large(large, recording, tmp_path):
    def map_as(name, is_program):
        (tmp_path / name).symlink_to(large.path)
        if not is_program:
            recording.mmap("/missing/program", PAGE, PAGE)
        large.map(recording, f"/{name}")

    return map_as


@pytest.mark.parametrize("name, is_program", [("server", True), ("libserver.so", False)])
@pytest.mark.parametrize("protections", [[7, 5], [READ_AND_WRITE, 5]], ids=["plain", "with data mappings"])
def test_code_on_huge_pages(recording, named, large, map_large, name, is_program, protections):
    map_large(name, is_program)
    for protection in protections:
        recording.mmap("//anon", large.base + HUGE_PAGE, 2 * HUGE_PAGE, protection=protection)
    assert named(large["first"], large["middle"], large["last"]) == [(name, "first"), (name, "middle"), (name, "last")]


def test_memory_where_a_library_was_is_not_its_code(recording, named, large, map_large):
    map_large("libplugin.so", is_program=False)
    recording.mmap("//anon", large.base + HUGE_PAGE, HUGE_PAGE)
    assert functions(named(large["middle"])) == [UNKNOWN]


def test_memory_beyond_a_programs_code_is_not_its_code(recording, named, large, tmp_path):
    recording.mmap(large.path, large.base, 16 * HUGE_PAGE)
    recording.mmap("//anon", large.base + 8 * HUGE_PAGE, PAGE)
    assert named(large.base + 8 * HUGE_PAGE) == [(f"perf-{PID}.map", UNKNOWN)]


def test_a_map_overrules_the_code_that_was_there(recording, named, large, map_large, tmp_path):
    jit.write_map(tmp_path, {large["middle"]: "patched"})
    map_large("server", is_program=True)
    recording.mmap("//anon", large.base + HUGE_PAGE, HUGE_PAGE)
    assert functions(named(large["middle"], large["middle"] + 16)) == ["patched", "middle"]


@pytest.mark.parametrize("shift, name", [(0, "middle"), (PAGE, UNKNOWN)])
def test_code_that_moved_before_the_recording(recording, named, large, shift, name):
    start = large["first"]
    recording.mmap(large.path, start, large.base + HUGE_PAGE - start, large.offset, time=0)
    recording.mmap("//anon", large.base + HUGE_PAGE, HUGE_PAGE, time=0)
    offset = 2 * HUGE_PAGE + large.offset - large.vaddr + shift
    recording.mmap(large.path, large.base + 2 * HUGE_PAGE, HUGE_PAGE, offset, time=0)
    assert functions(named(large["middle"])) == [name]


def test_the_copy_of_v8s_builtins(recording, named, map_large):
    map_large("node", is_program=True)
    size = BUILTINS_SIZE + 8
    for number, (length, protection) in enumerate([(size + 16 * PAGE, 5), (size, 7), (size, 5), (size, 5)], 1):
        recording.mmap("//anon", number * HUGE_PAGE, length, protection=protection)
        recording.sample([number * HUGE_PAGE])
    assert functions(named(3 * HUGE_PAGE + 16)) == [UNKNOWN, UNKNOWN, "builtin", UNKNOWN, "padding"]
