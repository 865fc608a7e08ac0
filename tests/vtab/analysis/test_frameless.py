"""perf_health on x86-64 functions that have no frame, and whose callers the kernel's stacks therefore skip."""
import platform

import pytest

from support.binaries import compile_binary, library
from support.perfdata import Recording
from support.perftool import record

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the workloads are built for x86-64")

WORKLOAD = """
volatile unsigned long sink;
__attribute__((noinline)) void hot(long n) { unsigned long x = 1; while (--n) x = x * 7 + x / n; sink = x; }
__attribute__((noinline)) void worker(void) { for (int i = 0; i < 10; i++) hot(3000000); }
int main(void) { worker(); return 0; }
"""

ASSEMBLY = """
.macro begin name
.globl \\name; .type \\name, %function; \\name: .cfi_startproc
.endm
.macro end name
ret; .cfi_endproc; .size \\name, . - \\name
.endm
begin leaf; .fill 16, 1, 0x90; end leaf
begin framed
push %rbp; .cfi_def_cfa_offset 16; .cfi_offset 6, -16
mov %rsp, %rbp; .cfi_def_cfa_register 6
.fill 16, 1, 0x90
end framed
begin main; call elsewhere@plt; end main
"""


def skipped(db):
    return dict(db.health("stacks")).get("frameless function", 0)


def record_workload(folder, call_graph, *flags):
    (folder / "app.c").write_text(WORKLOAD)
    program = compile_binary(folder / "app", "-O2", *flags, folder / "app.c").path
    return record(folder / "perf.data", [program], "-e", "cpu-clock:u", "--call-graph", call_graph)


def figures(db, function):
    return db.rows("SELECT self_samples, total_samples FROM perf_report WHERE function = ?", function)


def test_a_leaf_without_a_frame_is_reported_also_once_saved(serve, saved_copy, tmp_path):
    path = record_workload(tmp_path, "fp", "-fno-omit-frame-pointer", "-momit-leaf-frame-pointer")
    db = serve(path)
    (hot, _), = figures(db, "hot")
    assert sum(total for _, total in figures(db, "worker")) < hot / 2
    assert skipped(db) == hot
    assert "is in hot." in db.value("SELECT advice FROM perf_health WHERE subject = 'frameless function'")
    saved = saved_copy(path)
    (tmp_path / "app").unlink()
    assert skipped(serve(saved)) == hot


@pytest.mark.parametrize("call_graph, flags", [("dwarf", []), ("fp", ["-fstack-protector-all"])])
def test_each_remedy_brings_the_caller_back(serve, tmp_path, call_graph, flags):
    db = serve(record_workload(tmp_path, call_graph, "-fno-omit-frame-pointer", *flags))
    (hot, _), = figures(db, "hot")
    assert figures(db, "worker")[0][1] > 0.9 * hot
    assert skipped(db) == 0


@pytest.mark.parametrize("places, expected", [
    ([("leaf", 4, 20), ("framed", 8, 20)], 20),
    ([("framed", 0, 20), ("framed", 8, 20)], 0),  # a prologue
    ([("elsewhere@plt", 0, 20)], 0),
    ([("leaf", 4, 2), ("framed", 8, 20)], 0),  # too few to tell
    ([("leaf", 4, 6), ("framed", 8, 2000)], 0)])  # too small a share
def test_only_busy_functions_that_never_have_a_frame_count(load, tmp_path, places, expected):
    binary = library(tmp_path / "libapp.so", ASSEMBLY)
    recording = Recording()
    recording.describe(arch="x86_64")
    binary.map(recording)
    for name, offset, count in places:
        for _ in range(count):
            recording.sample([binary[name] + offset, binary["main"] + 5])
    assert skipped(load(recording)) == expected
