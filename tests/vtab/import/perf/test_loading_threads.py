"""The threads that read a recording, which start only if it fills several batches."""
import random

import pytest

from support import sweeps
from support.database import EXTENSION, PRELOAD, host_environment
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import run

STACKS, DEPTH = 330, 500  # a little over three batches
TABLES = ["perf_sample", "stack_profile_callsite", "stack_profile_frame", "stack_profile_mapping", "perf_report"]
QUERIES = "".join(f"SELECT * FROM {table};" for table in TABLES)
either_way = pytest.mark.parametrize("path, options", [("0.data", ""), ("[012].data", "merge=1")],
                                     ids=["one", "merged"])


def deep_recording(seed, stacks, start, host):
    """Processes fork, map and are renamed between the samples. Stacks share their roots, to keep the tables small."""
    chance, recording = random.Random(seed), Recording(order=["little", "big"][host])
    recording.describe(hostname=f"host{host}")
    recording.time = start
    recording.mmap("/missing/app", 0x400000, 0x10000)
    for number in range(stacks):
        pid = 200 + number // 20
        if number % 20 == 0:
            recording.fork(pid=pid)
            recording.comm(f"worker{number}", pid=pid)
            recording.mmap(f"/missing/lib{number}.so", 0x500000, 0x1000, pid=pid)
        leaves = [chance.choice([0x400000, 0x500000, 0x600000]) + chance.randrange(1, 0x100) for _ in range(3)]
        for _ in range(chance.choice([1, 1, 2])):
            recording.sample([*leaves, *range(0x400001, 0x400001 + DEPTH - 3)], pid=pid)
    return recording


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """1.data continues 0.data, and 2.data is another machine's. few.data fills no batch."""
    folder = tmp_path_factory.mktemp("stacks")
    for name, *shape in (0, STACKS, 0, 0), (1, STACKS // 2, 10**9, 0), (2, STACKS // 2, 0, 1), ("few", 20, 0, 0):
        (folder / f"{name}.data").write_bytes(file_bytes(deep_recording(name, *shape)))
    return folder


def attach(path, options, threads):
    return f"SELECT perf_attach('{path}', 'perf', '{options}&threads={threads}');"


@pytest.mark.skipif(bool(PRELOAD), reason="a sanitizer starts threads")
@either_way
def test_they_start_for_large_files_only(folder, path, options):
    def started(path, threads):
        return run("strace", "-f", "-e", "trace=clone,clone3", "-o", "/dev/stdout", "sqlite3", "-bail", "-cmd",
                   f".load '{EXTENSION}'", ":memory:",
                   f"ATTACH 'file:{path}?vfs=perf&{options}&threads={threads}' AS p",
                   "SELECT count(*) FROM perf_sample", cwd=folder).count("CLONE_THREAD")

    assert (started(path, 1), started("few.data", 3)) == (0, 0)
    assert started(path, 3) == (4 if options else 2)


@either_way
@pytest.mark.parametrize("threads", [2, 3, 16])
def test_they_change_no_result(folder, serve, path, options, threads):
    one, many = (serve(folder / path, merge=int(bool(options)), threads=count) for count in (1, threads))
    assert many.rows("SELECT DISTINCT depth + 1 FROM perf_sample JOIN stack_profile_callsite c ON c.id = callsite_id"
                     ) == [(DEPTH,)]
    for table in TABLES:
        assert many.rows(f"SELECT * FROM {table}") == one.rows(f"SELECT * FROM {table}"), table


@either_way
def test_under_tsan(folder, tsan_extension, build_host, path, options):
    """The interrupter serves as the host, so that loads also end while the threads are at work."""
    polls = run("setarch", "-R", build_host("interrupter", "-fsanitize=thread"), tsan_extension, "",
                attach(path, options, 3), "", sweeps.size(20, quick=1), cwd=folder)
    assert int(polls) > 0


@pytest.mark.sweep
@either_way
def test_a_load_may_be_interrupted_meanwhile(folder, build_host, path, options):
    polls = run(build_host("interrupter"), EXTENSION, f"ATTACH 'file:{path}?vfs=perf&{options}&threads=3' AS perf",
                "SELECT count(*) FROM perf_sample", QUERIES, sweeps.size(100, quick=3), cwd=folder,
                env=host_environment())
    assert int(polls) > 0


@pytest.mark.sweep
def test_their_allocations_may_fail(folder, build_host):
    allocations = run(build_host("failing_allocator"), EXTENSION, "ATTACH 'file:0.data?vfs=perf&threads=3' AS perf",
                      "SELECT sum(callsite_id) FROM perf_sample", sweeps.size(100, quick=4), 0, 1, cwd=folder,
                      env=host_environment())
    assert int(allocations) > 50
