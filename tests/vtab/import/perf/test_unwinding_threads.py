"""Unwinding on several threads, of a recording in which many processes have the same binaries at other addresses."""
import pytest

from support import WORKLOADS, perftool, sweeps
from support.binaries import compile_binary
from support.database import EXTENSION, host_environment
from support.programs import run

TABLES = ["perf_sample", "stack_profile_callsite", "stack_profile_frame", "stack_profile_mapping", "perf_report",
          "perf_health"]
NO_EH_FRAME = "-fno-asynchronous-unwind-tables"

# Each is unwound in another way. They start in this order, which is not that of their names.
PROGRAMS = {"eh_frame": [], "debug_frame": [NO_EH_FRAME, "-g"], "code": [NO_EH_FRAME]}
ROUNDS = 4


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Each program links to a damaged debug file, which the thread that opens it must note."""
    folder = tmp_path_factory.mktemp("processes")
    for name, flags in PROGRAMS.items():
        program = compile_binary(folder / name, WORKLOADS / "frames.c", "-O2", "-fomit-frame-pointer", *flags).path
        (folder / f"{name}.debug").write_text("no ELF file")
        run("objcopy", "--strip-all", "--keep-section=.debug_frame", f"--add-gnu-debuglink={program}.debug", program)
    script = "".join(f"{folder / name} 200 & " for name in PROGRAMS) + "wait;"
    return perftool.record(folder / "perf.data", ["sh", "-c", script * ROUNDS], "-e", "cpu-clock", "-F", "4000",
                           "-m", "2048", "--call-graph", "dwarf,16384")


def test_the_number_of_threads_changes_no_result(recording, serve):
    one = serve(recording, threads=1)
    assert recording.stat().st_size > 8 << 20  # a batch for each thread
    assert one.value("SELECT count(DISTINCT pid) FROM perf_script") >= ROUNDS * len(PROGRAMS)
    assert one.value("SELECT avg(unwind_error IS NULL AND depth > 2) FROM perf_sample "
                     "JOIN stack_profile_callsite c ON c.id = callsite_id") > 0.9
    for threads in 2, 3, 16:
        many = serve(recording, threads=threads)
        for table in TABLES:
            assert many.rows(f"SELECT * FROM {table}") == one.rows(f"SELECT * FROM {table}"), (threads, table)


def test_faulty_files_are_listed_by_name(recording, serve):
    subjects = [subject for subject, _ in serve(recording, threads=16).health("symbols") if subject.endswith(".debug")]
    assert subjects[:len(PROGRAMS)] == sorted(f"{name}.debug" for name in PROGRAMS)


def attach(recording, threads):
    return f"ATTACH 'file:{recording}?vfs=perf&threads={threads}' AS perf"


@pytest.mark.parametrize("threads", [2, 3, 16])
def test_under_tsan(recording, tsan_extension, build_host, threads):
    """The interrupter serves as the host, so that loads also end while the threads are at work."""
    polls = run("setarch", "-R", build_host("interrupter", "-fsanitize=thread"), tsan_extension,
                attach(recording, threads), "SELECT sum(callsite_id) FROM perf_sample", "", sweeps.size(10, quick=1))
    assert int(polls) > 0


@pytest.mark.sweep
def test_allocations_may_fail_on_any_thread(recording, build_host):
    allocations = run(build_host("failing_allocator"), EXTENSION, attach(recording, 3),
                      "SELECT sum(callsite_id) FROM perf_sample", sweeps.size(100, quick=8), 0, 1,
                      env=host_environment())
    assert int(allocations) > 50
