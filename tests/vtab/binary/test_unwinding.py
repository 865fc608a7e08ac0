"""Stacks from --call-graph dwarf, against perf's and against programs whose stacks are known."""
import os
import re
import struct
import subprocess

import pytest

from support import WORKLOADS, perftool
from support.binaries import Binary, compile_binary
from support.perfabi import Field
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event
from support.perffile import file_bytes
from support.programs import TIMEOUT, require, run

OPTIONS = ["-e", "cpu-clock", "-F", "4000", "--call-graph"]
NO_EH_FRAME = "-fno-asynchronous-unwind-tables"


def record_frames(folder, *flags, stack_size=16384):
    program = compile_binary(folder / "frames", WORKLOADS / "frames.c", "-O2", *flags).path
    return perftool.record(folder / "perf.data", [program, 3000], *OPTIONS, f"dwarf,{stack_size}")


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    return record_frames(tmp_path_factory.mktemp("frames"), "-g", "-fomit-frame-pointer")


def share(db, condition, among):
    return db.value(f"SELECT avg({condition}) FROM perf_script JOIN perf_sample USING (sample_id) WHERE {among}")


def test_stacks_equal_those_of_perf(db, frames):
    """Only the program's own functions are compared by name: for libc's, the two may choose different aliases."""
    def shape(stack):
        return [name if module == "frames" else module for name, module in stack]

    db.attach(frames)
    ours = [shape(db.rows("SELECT function, module FROM perf_frame WHERE callsite_id = ? AND NOT is_kernel "
                          "ORDER BY depth DESC", callsite))
            for callsite in db.column("SELECT callsite_id FROM perf_sample")]
    theirs = [shape((name, os.path.basename(path)) for name, path in sample.frames if "kernel" not in path)
              for sample in perftool.script(frames)]
    same = [mine == perfs for mine, perfs in zip(ours, theirs, strict=True) if "main" in perfs]
    assert len(same) > 300 and sum(same) >= 0.99 * len(same)


@pytest.mark.parametrize("among", ["stack LIKE '%on_signal%'", "module = '[vdso]'", "function = 'compare'",
                                   "function LIKE '%@plt'", "stack LIKE '%descend%;descend%'",
                                   "stack LIKE '%raise%\\_[k]' ESCAPE '\\'"])
def test_hard_places_lead_to_the_start(db, frames, among):
    db.attach(frames)
    rooted = share(db, "stack LIKE '\\_start;%;main;%' ESCAPE '\\' AND unwind_error IS NULL", among)
    if rooted is None:
        pytest.skip("this machine took no such sample")
    assert rooted >= 0.99


@pytest.mark.parametrize("flags", [["-g", "-fomit-frame-pointer"], ["-O0"]], ids=["debug_frame", "frame pointer"])
def test_without_eh_frame(db, tmp_path, flags):
    db.attach(record_frames(tmp_path, NO_EH_FRAME, *flags))
    assert share(db, "stack LIKE '%main;descend%'", "stack LIKE '%descend%;checksum'") >= 0.98


def test_stacks_end_well_in_the_loader(db, tmp_path):
    """perf itself has so many libraries that loading them outlasts the period before a process's first sample."""
    db.attach(perftool.record(tmp_path / "perf.data", ["sh", "-c", "perf --version;" * 10], *OPTIONS, "dwarf,32768"))
    assert share(db, "unwind_error IS 'unwind_info'", "module LIKE 'ld-%'") < 0.2


def test_a_short_copy_of_the_stack_is_reported(db, tmp_path):
    db.attach(record_frames(tmp_path, stack_size=64))
    count = db.value("SELECT count(*) FROM perf_sample WHERE unwind_error = 'memory_invalid'")
    assert count > 100
    assert ("memory_invalid", count, 1) in db.health("stacks", "subject, samples, advice LIKE '%dwarf,65528%'")


def test_a_missing_binary_is_reported(db, tmp_path):
    path = record_frames(tmp_path)
    (tmp_path / "frames").unlink()
    db.attach(path)
    assert share(db, "unwind_error IS 'invalid_elf'", "module = 'frames'") > 0.9
    assert "invalid_elf" in dict(db.health("stacks"))


def test_inlined_functions_become_frames(db, frames):
    db.attach(frames, "plain")
    db.attach(frames, "inlined", inlines=1)
    totals = "SELECT function, total_samples FROM {}.perf_report WHERE function IN ('checksum', 'stir', 'mix', 'main')"
    plain, inlined = (dict(db.rows(totals.format(schema))) for schema in ("plain", "inlined"))
    assert set(inlined) - set(plain) == {"stir", "mix"} and plain.items() < inlined.items()
    assert db.value("SELECT count(*) FROM inlined.perf_script WHERE stack LIKE '%;checksum;stir;mix'") > 50
    assert ">stir (" in db.value("SELECT perf_flamegraph(stack, period) FROM inlined.perf_script")


def test_rust(db, tmp_path):
    run("rustc", "-O", "-g", "-o", tmp_path / "ledger", WORKLOADS / "ledger.rs")
    db.attach(perftool.record(tmp_path / "perf.data", [tmp_path / "ledger"], *OPTIONS, "dwarf"), inlines=1)
    stack, file = db.rows("SELECT stack, source_file FROM perf_script WHERE function LIKE '%::mix' LIMIT 1")[0]
    assert re.search(r"^_start;.*;ledger::main;[^;]*ledger::ledger::Book<\w+>>?::audit;ledger::ledger::mix$", stack)
    assert file.endswith("ledger.rs")


@pytest.mark.parametrize("flags", [[], ["-mbranch-protection=standard"]], ids=["plain", "signed return addresses"])
def test_aarch64(load, tmp_path, flags):
    program = tmp_path / "sampler"
    run("aarch64-linux-gnu-gcc", "-O2", "-static", "-fomit-frame-pointer", "-D_GNU_SOURCE", *flags, "-o", program,
        WORKLOADS / "self_sampler.c")
    require("qemu-aarch64")
    output = subprocess.run(["qemu-aarch64", program], env={}, capture_output=True, timeout=TIMEOUT, check=True).stdout

    recording = Recording(Event(fields=BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER, regs_user_mask=2**33 - 1,
                                stack_user_size=16384))
    recording.describe(arch="aarch64")
    Binary(program).map(recording)
    while output:
        *registers, size = struct.unpack_from("<34Q", output)
        recording.sample(ip=registers[32], regs_user=registers, stack_user=output[34 * 8:][:size])
        output = output[34 * 8 + size:]
    stacks = load(recording).rows("SELECT stack, unwind_error FROM perf_script JOIN perf_sample USING (sample_id)")
    assert len(stacks) == 20 and {error for _, error in stacks} == {None}
    assert all(re.fullmatch(r"_start;.*;main;outer;spin", stack) for stack, _ in stacks[:10])
    assert all(re.fullmatch(r"_start;.*;main;outer;(raise|gsignal);.+;on_signal;spin", stack)
               for stack, _ in stacks[10:])


@pytest.mark.parametrize("order", ["chains,copies", "copies,chains"])
def test_chains_and_unwound_stacks_share_callsites(serve, tmp_path, order):
    """Each chain has a leaf below one of the roots, and each copy ends at a root, since the binary is missing."""
    roots = range(0x401000, 0x401500, 0x100)
    for number, kind in enumerate(order.split(",")):
        copied = Field.REGS_USER | Field.STACK_USER if kind == "copies" else 0
        recording = Recording(Event(fields=BASIC_FIELDS | Field.CALLCHAIN | copied, regs_user_mask=2**33 - 1,
                                    stack_user_size=8))
        recording.describe(arch="aarch64" if copied else "x86_64", hostname="same")
        recording.time = number * 10**12
        recording.mmap("/missing/app", 0x400000, 0x10000, build_id=bytes(range(20)))
        for root in roots:
            if copied:
                recording.sample([], ip=root, regs_user=[0] * 31 + [0x7000, root], stack_user=bytes(8))
            else:
                recording.sample([0x402000, root + 1])
        (tmp_path / f"{number}.data").write_bytes(file_bytes(recording))
    db = serve(tmp_path / "*.data", merge=1)
    assert db.rows("SELECT depth, count(*) FROM stack_profile_callsite GROUP BY 1") == [(0, 5), (1, 5)]
