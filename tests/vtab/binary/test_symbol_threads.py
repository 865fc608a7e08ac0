"""Symbols and lines are read on several threads, and no row or id depends on how many."""
import random

import pytest

from support import jit, sweeps
from support.binaries import BASE, compile_binary
from support.database import EXTENSION, PRELOAD, host_environment
from support.lines import LINES, instructions, recording_of
from support.perfdata import KERNEL_TEXT, Recording
from support.perffile import file_bytes
from support.programs import require, run

UNITS, LIBRARIES, RUNTIMES = 6, 18, 4
OPTIONS = "symfs=.&kallsyms=kallsyms&inlines=1"
CHECK = "SELECT * FROM stack_profile_symbol; SELECT * FROM perf_report; SELECT * FROM perf_health"
CODE = """static inline __attribute__((always_inline)) int inner(volatile int *p) {{ return *p * *p; }}
          static __attribute__((noinline)) int twin(volatile int *p) {{ return inner(p) + 1; }}
          int outer{0}(volatile int *p) {{ return twin(p) + inner(p); }}"""


def write_units(folder):
    """Random constants make the DWARF large enough for its units to be shared out, also once it is compressed."""
    chance, paths = random.Random(2), [folder / f"unit{unit}.c" for unit in range(UNITS)]
    for unit, path in enumerate(paths):
        constants = ", ".join(f"c{n} = {chance.getrandbits(63)}" for n in range(6000))
        path.write_text(f"enum {{ {constants} }} constant{unit};\n{CODE.format(unit)}")
    return paths


def add_samples(recording, chance, addresses, pid):
    for address in addresses:
        recording.sample(kernel=[KERNEL_TEXT + chance.randrange(0x400)] * chance.randrange(2),
                         user=[address, chance.choice(addresses) + 1], pid=pid)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One large binary, many small ones of which some are damaged, perf maps and a kernel, in two runs."""
    folder, chance = tmp_path_factory.mktemp("threads"), random.Random(1)
    large = compile_binary(folder / "large.so", "-O1", "-g", "-shared", "-fPIC", *write_units(folder))
    (folder / "small.c").write_text("void first(void) {}\nvoid _ZN1a6secondEv(void) {}\n")
    small = compile_binary(folder / "small.so", "-g", "-gz", "-shared", "-fPIC", folder / "small.c")
    in_large = [BASE + address for address in instructions(large, r"twin|outer\d")]
    (folder / "kallsyms").write_text(f"{KERNEL_TEXT:x} T _text\n" + "".join(
        f"{KERNEL_TEXT + 0x40 * n:x} t kernel{n}\n" for n in range(1, 16)))
    (folder / "junk").write_bytes(b"\xff" * 64)
    run("objcopy", "--decompress-debug-sections", small.path, folder / "damaged.so")
    run("objcopy", "--update-section", f".debug_info={folder}/junk", folder / "damaged.so")
    for host in range(2):
        recording = Recording()
        recording.describe(hostname=f"host{host}")
        recording.kernel_mmap()
        for number in range(LIBRARIES):
            copy = folder / f"lib{number}.so"
            copy.write_bytes((folder / ("small.so" if number % 3 else "damaged.so")).read_bytes())
            small.map(recording, copy, pid=200 + number, build_id=small.build_id)
            add_samples(recording, chance, [small["first"], small["_ZN1a6secondEv"]], 200 + number)
        large.map(recording, pid=300, build_id=large.build_id)
        add_samples(recording, chance, in_large, 300)
        for pid in range(400, 400 + RUNTIMES):
            jit.write_map(folder, {0x5000: f"jitted{pid}", 0x5010: "shared"}, pid)
            recording.mmap("//anon", 0x5000, 0x1000, pid=pid)
            add_samples(recording, chance, [0x5000, 0x5010, 0x5100], pid)
        (folder / f"{host}.data").write_bytes(file_bytes(recording))
    return folder


@pytest.mark.parametrize("path, options", [("0.data", {}), ("0.data", {"inlines": 1}), ("[01].data", {"merge": 1})],
                         ids=["plain", "inlines", "merged"])
def test_no_table_depends_on_the_number_of_threads(folder, serve, path, options):
    one, *others = (serve(folder / path, symfs=folder, kallsyms=folder / "kallsyms", threads=threads, **options)
                    for threads in (1, 2, 3, 16))
    names = set(one.column("SELECT name FROM stack_profile_frame UNION SELECT name FROM stack_profile_symbol"))
    assert names >= {"inner", "twin", f"outer{UNITS - 1}", "a::second", "jitted400", "kernel3"}
    assert {f"lib{number}.so" for number in range(0, LIBRARIES, 3)} <= dict(one.health("symbols")).keys()
    tables = [table for table in one.plain_tables() if "merge" not in options or table.startswith(
        ("stack_", "perf_report", "perf_frame", "perf_health"))]  # unrelated runs have no scheduling
    for table in tables:
        if one.rows(f"SELECT 1 FROM pragma_table_xinfo('{table}') WHERE hidden AND name GLOB 'in_*'"):
            continue
        expected = one.rows(f"SELECT * FROM {table}")
        assert all(other.rows(f"SELECT * FROM {table}") == expected for other in others), table


@pytest.mark.parametrize("tool", ["objcopy --compress-debug-sections=zlib", "dwz -m {0}/shared.debug {0}/other.so"],
                         ids=["zlib", "dwz"])
def test_threads_share_debug_data_that_is_packed_or_in_two_files(load, tmp_path, tool):
    binary = compile_binary(tmp_path / "large.so", "-O1", "-g", "-shared", "-fPIC", *write_units(tmp_path))
    recording = recording_of(binary, instructions(binary, r"twin|outer\d"))
    expected = load(recording, threads=1).rows(LINES)
    assert {row[1] for row in expected} >= {"inner", "twin", f"outer{UNITS - 1}"}
    compile_binary(tmp_path / "other.so", "-O1", "-g", "-shared", "-fPIC", tmp_path / "unit0.c")
    require(tool.split()[0])
    run(*tool.format(tmp_path).split(), binary.path)
    assert load(recording, threads=4).rows(LINES) == expected


@pytest.mark.skipif(bool(PRELOAD), reason="a sanitizer starts threads")
@pytest.mark.parametrize("threads", [1, 4])
def test_the_threads_are_used(folder, threads):
    """The samples are loaded before the mark, so the threads after it are those of symbols and lines."""
    calls = run("strace", "-f", "-e", "trace=clone,clone3,chdir", "-o", "/dev/stdout", "sqlite3", "-bail", "-cmd",
                f".load '{EXTENSION}'", ":memory:", f"ATTACH 'file:0.data?vfs=perf&{OPTIONS}&threads={threads}' AS p",
                "SELECT count(*) FROM perf_sample", ".cd .", CHECK, cwd=folder)
    # Perf maps, binaries, the large one's units, and the lines of the rest.
    assert calls.partition("chdir(")[2].count("CLONE_THREAD") == 4 * (threads - 1)


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_under_tsan(folder, tsan_extension, build_host, threads):
    """The interrupter serves as the host, so that stages also end while threads are at work."""
    polls = run("setarch", "-R", build_host("interrupter", "-fsanitize=thread"), tsan_extension,
                f"ATTACH 'file:0.data?vfs=perf&{OPTIONS}&threads={threads}' AS perf", CHECK, "",
                sweeps.size(10, quick=2), cwd=folder)
    assert int(polls) > 0


@pytest.mark.sweep
def test_allocations_may_fail(folder, build_host):
    allocations = run(build_host("failing_allocator"), EXTENSION,
                      f"ATTACH 'file:0.data?vfs=perf&{OPTIONS}&threads=3' AS perf",
                      "SELECT sum(line_number) FROM stack_profile_symbol", sweeps.size(200, quick=10), 0, 1, cwd=folder,
                      env=host_environment())
    assert int(allocations) > 50
