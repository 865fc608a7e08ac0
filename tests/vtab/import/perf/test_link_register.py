"""Chains of frame pointers on AArch64, which lack the link register, and on POWER, which always have it."""
import pytest

from support import single_step
from support.binaries import Binary
from support.perfabi import CONTEXT_KERNEL, CONTEXT_USER, Field
from support.perfdata import KERNEL_TEXT, PID, Recording
from support.perfevent import BASIC_FIELDS, Event, Sample
from support.programs import run
from support.single_step import LINK

CONTEXT_USER_DEFERRED, CALLCHAIN_DEFERRED = 2**64 - 640, 22
NO_UNWIND_DATA = ["-fno-asynchronous-unwind-tables", "-fno-unwind-tables"]
OTHER_LIBRARY = 0x7000000000


def stacks(db):
    return db.column("SELECT stack FROM perf_script ORDER BY sample_id")


def arm_recording(binary, mask=1 << LINK, order="little"):
    recording = Recording(Event(fields=BASIC_FIELDS | Field.REGS_USER if mask else BASIC_FIELDS, regs_user_mask=mask),
                          order=order)
    recording.describe(arch="aarch64")
    binary.map(recording)
    return recording


@pytest.fixture(scope="module")
def arm(tmp_path_factory):
    binary = single_step.build_arm_calls(tmp_path_factory.mktemp("arm") / "calls")
    return binary, list(single_step.moments(binary))


def first_in(moments, stack):
    return next(moment for moment in moments if moment.stack == stack)


@pytest.mark.parametrize("flags", [["-mbranch-protection=pac-ret+leaf"], NO_UNWIND_DATA, ["-O0"]],
                         ids=["signed", "no unwind data", "unoptimised"])
def test_every_instruction_has_its_true_stack(load, tmp_path, flags):
    binary = single_step.build_arm_calls(tmp_path / "calls", *flags)
    moments = [moment for moment in single_step.moments(binary) if moment.stack != "begin"]
    recording = arm_recording(binary)
    for moment in moments:
        recording.sample(moment.chain, regs_user=[moment.registers[LINK]])
    assert sum(len(moment.chain) <= moment.stack.count(";") for moment in moments) > 30
    db = load(recording)
    assert stacks(db) == [moment.stack for moment in moments]
    assert db.health("stacks") == []


@pytest.mark.parametrize("order", ["little", "big"])
def test_under_kernel_frames_and_among_other_registers(load, arm, order):
    binary, moments = arm
    recording = arm_recording(binary, 1 | 1 << LINK | 1 << 46, order)
    for moment in moments:
        recording.sample(moment.chain, [KERNEL_TEXT], regs_user=[1, moment.registers[LINK], 2])
    assert [stack.rpartition(";")[0] for stack in stacks(load(recording))] == [moment.stack for moment in moments]


def test_deferred_chains(load, arm):
    binary, moments = arm
    recording = arm_recording(binary)
    for cookie, moment in enumerate(moments, 1):
        recording.sample(ip=moment.chain[0], callchain=[CONTEXT_USER_DEFERRED, cookie],
                         regs_user=[moment.registers[LINK]])
        trailer = recording.events[0].encode_trailer(recording.out, Sample(pid=PID, tid=PID, time=recording.time))
        recording.add(CALLCHAIN_DEFERRED, recording.out.words(cookie, len(moment.chain), *moment.chain) + trailer)
    assert stacks(load(recording)) == [moment.stack for moment in moments]


@pytest.mark.parametrize("threads", [1, 2])
def test_equal_chains_with_different_link_registers(load, arm, threads):
    """Enough of them to fill several batches, so that the second thread reads the binary."""
    binary, moments = arm
    leaf = first_in(moments, "begin;outer;leaf")
    recording = arm_recording(binary)
    for index in range(9000):
        caller = "outer" if index % 2 else "count"
        recording.sample([*leaf.chain, binary["begin"] + 4 + index // 2 % 3, index // 2 + 1],
                         regs_user=[binary[caller] + 8])
    assert load(recording, threads=threads).rows("SELECT stack, count(*) FROM perf_script GROUP BY 1") == [
        ("[unknown];begin;begin;count;leaf", 4500), ("[unknown];begin;begin;outer;leaf", 4500)]


def test_a_caller_that_the_chain_has_is_not_repeated(load, arm):
    binary, moments = arm
    leaf = first_in(moments, "begin;outer;leaf")
    recording = arm_recording(binary)
    recording.sample([leaf.chain[0], leaf.registers[LINK], *leaf.chain[1:]], regs_user=[leaf.registers[LINK]])
    assert stacks(load(recording)) == [leaf.stack]


def test_a_signature_above_39_bits(load, arm):
    binary, moments = arm
    leaf = first_in(moments, "begin;outer;leaf")
    recording = arm_recording(binary)
    recording.sample(leaf.chain, regs_user=[leaf.registers[LINK] | 0x3a5b << 40])
    assert stacks(load(recording)) == [leaf.stack]


def test_a_recording_without_the_register_says_so(load, arm, either_source):
    binary, moments = arm
    moments = [moment for moment in moments if moment.stack != "begin"]
    recording = arm_recording(binary, mask=0)
    for moment in moments:
        recording.sample(moment.chain)
    short = sum(len(moment.chain) <= moment.stack.count(";") for moment in moments)
    assert ("link register", short, 1) in load(recording).health("stacks", "subject, samples, advice LIKE '%5.17%'")


def test_a_missing_arm_binary(load, arm, either_source):
    binary, moments = arm
    leaf = first_in(moments, "begin;outer;leaf")
    recording = arm_recording(binary)
    recording.mmap("/missing/libgone.so", OTHER_LIBRARY, 0x1000)
    pc, callers = OTHER_LIBRARY + 16, leaf.chain[1:]
    recording.sample([pc, *callers], regs_user=[leaf.registers[LINK]])  # only a caller can be in another binary
    recording.sample([pc, *callers], regs_user=callers[:1])
    recording.sample([pc, *callers], regs_user=[OTHER_LIBRARY + 8])
    db = load(recording)
    assert stacks(db) == ["begin;outer;[libgone.so]", "begin;[libgone.so]", "begin;[libgone.so]"]
    assert db.health("stacks", "subject, samples, advice LIKE '%symfs=%'") == [("link register", 1, 1)]


def test_a_function_without_a_frame_record_is_reported(load, tmp_path):
    binary = single_step.build_arm_calls(tmp_path / "calls", "-fomit-frame-pointer")
    recording = arm_recording(binary)
    recording.sample([binary["with_scratch"] + 12, binary["begin"] + 4], regs_user=[1234])
    assert load(recording).health("stacks") == [("frame pointers", 1)]


POWER_SOURCE = """.abiversion 2
.macro function name
.type \\name, @function
.size \\name, 48
.p2align 6
\\name:
.endm
function work
  .cfi_startproc
  mflr 0
  .cfi_register lr, 0
  std 0, 16(1)
  .cfi_offset lr, 16
  stdu 1, -32(1)
  .cfi_def_cfa_offset 32
  bl leaf
  addi 1, 1, 32
  .cfi_def_cfa_offset 0
  ld 0, 16(1)
  mtlr 0
  .cfi_restore lr
  blr
  .cfi_endproc
function leaf
  .cfi_startproc
  stdu 1, -64(1)
  .cfi_def_cfa_offset 64
  nop
  .cfi_endproc
function parent
  .fill 48
function top
  .fill 48
"""


@pytest.fixture(scope="module", params=["ppc64le", "ppc64"])
def power(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("power")
    (folder / "power.s").write_text(POWER_SOURCE)
    run("clang", f"--target={request.param}-linux-gnu", "-c", "-o", folder / "power.o", folder / "power.s")
    run("ld.lld", "-shared", "--build-id", "-o", folder / "power.so", folder / "power.o")
    return Binary(folder / "power.so"), request.param


def power_recording(binary, arch, path=None):
    recording = Recording(order="little" if arch.endswith("le") else "big")
    recording.describe(arch=arch)
    binary.map(recording, path)
    return recording


def test_power_keeps_the_true_caller_of_two(load, power):
    """A chain has the pc, the link register, and then the saved link register of each frame from the second on."""
    binary, arch = power
    work, leaf = binary["work"], binary["leaf"]
    parent, top, in_work, junk = binary["parent"] + 8, binary["top"] + 8, work + 16, binary["top"] + 32
    cases = [([work, parent, top], "top;parent;work"),
             ([work + 4, parent, top], "top;parent;work"),
             ([work + 8, parent, top], "top;parent;work"),  # saved, and no frame yet
             ([work + 12, parent, parent, top], "top;parent;work"),
             ([work + 16, in_work, parent, top], "top;parent;work"),
             ([work + 20, in_work, top], "top;work"),  # the frame is gone, and the caller is nowhere in the chain
             ([work + 28, parent, top], "top;parent;work"),
             ([leaf, in_work, parent, top], "top;parent;work;leaf"),
             ([leaf + 4, in_work, junk, parent, top], "top;parent;work;leaf")]
    recording = power_recording(binary, arch)
    for chain, _ in cases:
        recording.sample(chain)
    db = load(recording)
    assert stacks(db) == [stack for _, stack in cases]
    assert db.health("stacks") == [("leaf caller", 1)]


def test_power_under_the_kernel_and_a_signal(load, power):
    binary, arch = power
    work, parent, top = binary["work"], binary["parent"] + 8, binary["top"] + 8
    recording = power_recording(binary, arch)
    recording.sample(kernel=[KERNEL_TEXT], callchain=[
        CONTEXT_KERNEL, KERNEL_TEXT, KERNEL_TEXT + 8, 0, KERNEL_TEXT + 16,
        CONTEXT_USER, work + 16, work + 16, parent, CONTEXT_USER, work + 16, work + 16, top])
    assert stacks(load(recording)) == ["top;work;parent;work" + ";[kernel.kallsyms]_[k]" * 3]


def test_a_missing_power_binary(load, power):
    binary, arch = power
    work, parent, top = binary["work"], binary["parent"] + 8, binary["top"] + 8
    recording = power_recording(binary, arch, "/missing/libgone.so")
    recording.sample([work + 12, parent, parent, top])
    recording.sample([work + 12, 1234, parent, top])
    recording.sample([work + 16, work + 16, parent, top])
    db = load(recording)
    assert [stack.count(";") + 1 for stack in stacks(db)] == [3, 3, 4]
    assert db.health("stacks") == [("link register", 1)]
