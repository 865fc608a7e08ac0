"""Stacks from --call-graph dwarf through code whose unwind data is absent, made at run time, or says too little."""
import os
import platform
import re
import struct

import pytest

from support import WORKLOADS, jit, perftool, single_step
from support.binaries import compile_binary, library
from support.perfabi import Field
from support.perfdata import PID, Recording
from support.perfevent import BASIC_FIELDS, Event
from support.programs import run

OPTIONS = ["-e", "cpu-clock:u", "-F", "4000"]
X86_SP, X86_IP = 7, 8
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="the workload is written for x86-64")


def unwinding_event(mask):
    return Event(fields=BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER, regs_user_mask=mask, stack_user_size=1024)


def outcomes(db, function):
    return set(db.rows("SELECT stack, unwind_error FROM perf_script JOIN perf_sample USING (sample_id) "
                       "WHERE function = ?", function))


def build_bare_leaves(folder, *flags):
    return compile_binary(folder / "bare", WORKLOADS / "bare_leaves.c", "-O1", "-static", *flags).path


@pytest.fixture(scope="module", params=["-fno-omit-frame-pointer", "-fomit-frame-pointer"])
def bare(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("bare")
    return perftool.record(folder / "perf.data", [build_bare_leaves(folder, request.param)], *OPTIONS, "--call-graph",
                           "dwarf,2048"), request.param


@on_x86
def test_an_assembly_leaf_has_its_caller(db, bare):
    db.attach(bare[0])
    for kind in "plain", "indirect", "pushing", "decoy", "aligning", "endless":
        (stack, error), = outcomes(db, f"bare_{kind}")
        assert re.fullmatch(f"_start;.*;main;call_{kind};bare_{kind}", stack) and error is None


@on_x86
def test_no_caller_is_invented(db, bare):
    path, frame_pointers = bare
    db.attach(path)
    samples = db.value("SELECT count(*) FROM perf_script WHERE function = 'bare_hidden'")
    (stack, error), = outcomes(db, "bare_hidden")
    if frame_pointers == "-fomit-frame-pointer":
        assert stack.endswith("bare_hidden") and "decoy" not in stack
        assert error or dict(db.health("stacks"))["leaf caller"] == samples
    else:
        assert stack.endswith(";main;bare_hidden") and dict(db.health("stacks"))["leaf caller"] == samples


@on_x86
def test_a_makecontext_stack_is_whole(db, bare):
    db.attach(bare[0])
    assert outcomes(db, "coroutine") == {("__start_context;coroutine", None)}


@on_x86
def test_a_makecontext_stack_by_frame_pointers(db, tmp_path):
    db.attach(perftool.record(tmp_path / "perf.data", [build_bare_leaves(tmp_path, "-O0")], *OPTIONS, "-g"))
    stacks = db.column("SELECT stack FROM perf_script WHERE function = 'coroutine'")
    assert stacks and all(stack.endswith("__start_context;coroutine") for stack in stacks)


@on_x86
def test_compiled_code_with_neither_unwind_data_nor_frame_pointers(db, tmp_path):
    program = compile_binary(tmp_path / "frames", WORKLOADS / "frames.c", "-O2", "-fomit-frame-pointer",
                             "-fno-asynchronous-unwind-tables").path
    db.attach(perftool.record(tmp_path / "perf.data", [program, 1000], *OPTIONS, "--call-graph", "dwarf"))
    stacks = db.column("SELECT stack FROM perf_script WHERE function IN ('checksum', 'compare')")
    whole = r"_start;.*;main;((descend[^;]*;){1,6}checksum|sort_numbers;.+;compare|\w*raise;.+;on_signal;checksum)"
    assert len(stacks) > 50 and [stack for stack in stacks if not re.fullmatch(whole, stack)] == []


@pytest.mark.parametrize("flags", [[], ["-fomit-frame-pointer", "-mbranch-protection=standard"]])
def test_each_instruction_of_aarch64_code_without_unwind_data(load, tmp_path, flags):
    binary = single_step.build_arm_calls(tmp_path / "calls", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                                         *flags)
    moments = list(single_step.moments(binary))
    recording = Recording(unwinding_event(2**33 - 1))
    recording.describe(arch="aarch64")
    binary.map(recording)
    for moment in moments:
        recording.sample(ip=moment.registers[-1], regs_user=moment.registers, stack_user=moment.stack_bytes)
    assert load(recording).rows("SELECT stack, unwind_error FROM perf_script JOIN perf_sample USING (sample_id)") == [
        (moment.stack, None) for moment in moments]


def jit_unwind_entry(frame_size):
    """Unwind data for 16 bytes of x86-64 code, whose frame has the given size from the fifth byte on."""
    common = struct.pack("<2I", 20, 0) + bytes([1, *b"zR\0", 1, 0x78, 16, 1, 0x1b, 0x0c, 7, 8, 0x90, 1, 0, 0])
    function = struct.pack("<2I2i", 20, 28, -(16 + 32), 16) + bytes([0, 0x44, 0x0e, frame_size, 0, 0, 0, 0])
    data = common + function + bytes(8) + bytes(20)
    return 4, 0, struct.pack("<3Q", len(data), 20, len(data)) + data + bytes(4)


@on_x86
def test_a_jitdump_s_unwind_data(load, tmp_path, either_source):
    start = library(tmp_path / "libstart.so", ".text\n.globl start\n.type start, @function\nstart: .cfi_startproc\n"
                    ".cfi_undefined rip\n.fill 16\n.cfi_endproc\n.size start, 16\n")
    inner, outer, bare_code = 0x10000, 0x10100, 0x10200
    (tmp_path / f"jit-{PID}.dump").write_bytes(jit.dump(
        jit_unwind_entry(24), jit.load(1, 1, inner, "inner"), jit_unwind_entry(16), jit.load(2, 2, outer, "outer"),
        jit.load(3, 3, bare_code, "bare")))
    recording = Recording(unwinding_event(1 << X86_SP | 1 << X86_IP))
    start.map(recording)
    recording.mmap("//anon", inner, 0x1000)
    recording.mmap(tmp_path / f"jit-{PID}.dump", 0x20000, 0x1000)
    callers = [outer + 8, 0, start["start"] + 8]
    for pc, words in (inner, callers), (inner + 8, [0, 0, *callers]), (bare_code + 8, callers):
        recording.sample(ip=pc, regs_user=[0x7000, pc], stack_user=recording.out.words(*words))
    db = load(recording)
    assert db.rows("SELECT stack, unwind_error FROM perf_script JOIN perf_sample USING (sample_id)") == [
        ("start;outer;inner", None), ("start;outer;inner", None), ("bare", "unwind_info")]
    assert db.health("stacks", "subject, samples, advice LIKE '%perf_jit%'") == [("unwind_info", 1, 1)]


@on_x86
@pytest.mark.parametrize("flags", [[], ["-ldflags=-s -w"]], ids=["debug_frame", "stripped"])
def test_go(db, tmp_path, tmp_path_factory, flags):
    cache = tmp_path_factory.getbasetemp() / "go-cache"
    run("go", "build", *flags, "-o", tmp_path / "goroutines", WORKLOADS / "goroutines.go",
        env={**os.environ, "GOTOOLCHAIN": "local", "GOPROXY": "off", "GOCACHE": str(cache), "CGO_ENABLED": "0"})
    db.attach(perftool.record(tmp_path / "perf.data", [tmp_path / "goroutines"], *OPTIONS, "--call-graph",
                              "dwarf,16384"))
    in_goroutines = outcomes(db, "main.descend")
    assert in_goroutines and all(re.fullmatch(r"runtime.goexit[^;]*(;main\.[^;]+)+", stack) and error is None
                                 for stack, error in in_goroutines)
    (subject, advice), = db.rows("SELECT subject, advice FROM perf_health WHERE topic = 'stacks' AND pct > 1")
    assert subject == "memory_invalid" and "another stack" in advice
