"""When the kernel's symbols are read: a file at the attach, and /proc/kallsyms only once names are asked for."""
import os
from pathlib import Path

import pytest

from support.binaries import functions, library
from support import sweeps
from support.database import EXTENSION, PRELOAD, host_environment
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import run

ATTACHES = {"function": "SELECT perf_attach('perf.data', 'perf', 'threads={}')",
            "uri": "ATTACH 'file:perf.data?vfs=perf&threads={}' AS perf"}
USER_NAMES = "SELECT comm, module, user_function FROM perf_script"
NAMELESS = f"SELECT count(*), max(ts) FROM perf_sample; {USER_NAMES}"
REPORT = "SELECT * FROM perf_report"


@pytest.fixture(scope="module")
def kernel():
    """The running kernel's addresses by name."""
    with open("/proc/kallsyms") as lines:
        addresses = {fields[2]: int(fields[0], 16) for fields in map(str.split, lines) if len(fields) == 3}
    if not all(addresses.get(name) for name in ("_text", "_etext", "schedule")):
        pytest.skip("kernel addresses are hidden")
    return addresses


@pytest.fixture
def record(kernel, tmp_path):
    def write(has_kernel_frame=True):
        binary, recording = library(tmp_path / "lib.so", functions("work")), Recording()
        recording.describe(osrelease=os.uname().release)
        recording.kernel_mmap(start=kernel["_text"], size=kernel["_etext"] - kernel["_text"])
        binary.map(recording, build_id=binary.build_id)
        recording.sample(user=[binary["work"]])
        recording.sample(kernel=[kernel["schedule"] + 1] * has_kernel_frame, user=[binary["work"] + 1])
        (tmp_path / "perf.data").write_bytes(file_bytes(recording))
        return tmp_path / "perf.data"

    return write


def reads(path, *statements):
    """How often /proc/kallsyms is opened."""
    if PRELOAD:
        pytest.skip("strace cannot run beside a sanitizer")
    return run("strace", "-f", "-e", "trace=open,openat", "-o", "/dev/stdout", "sqlite3", "-bail", "-cmd",
               f".load '{EXTENSION}'", ":memory:", *statements, cwd=path.parent).count('"/proc/kallsyms"')


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("attach", ATTACHES.values(), ids=ATTACHES)
def test_only_a_query_for_names_reads_the_running_kernel(record, attach, threads):
    attach, path = attach.format(threads), record()
    assert reads(path, attach, NAMELESS) == 0
    assert reads(path, attach, REPORT, "SELECT * FROM perf_script", "SELECT * FROM perf_health") == 1
    assert reads(record(has_kernel_frame=False), attach, REPORT) == 0


def test_names_that_come_late_are_the_same_and_binaries_are_read_at_once(record, serve, tmp_path):
    (tmp_path / "kallsyms").write_bytes(Path("/proc/kallsyms").read_bytes())
    path = record()
    late, early = serve(path), serve(path, kallsyms=tmp_path / "kallsyms")
    (tmp_path / "kallsyms").unlink()
    (tmp_path / "lib.so").unlink()
    user_names = late.rows(USER_NAMES)
    assert [row[1:] for row in user_names] == [("lib.so", "work"), ("[kernel.kallsyms]", "work")]
    assert late.functions() == early.functions() == ["work", "schedule"]
    assert late.rows(USER_NAMES) == user_names
    for table in "perf_report", "perf_call", "perf_frame", "stack_profile_frame", "perf_health":
        assert late.rows(f"SELECT * FROM {table}") == early.rows(f"SELECT * FROM {table}"), table


@pytest.mark.sweep
def test_the_late_read_may_be_interrupted(record, build_host):
    polls = run(build_host("interrupter"), EXTENSION, ATTACHES["function"].format(2), REPORT, USER_NAMES,
                sweeps.size(30, quick=4), cwd=record().parent, env=host_environment())
    assert int(polls) > 0
