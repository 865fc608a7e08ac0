"""Runs an AArch64 program in an emulator, and gives its state and its true stack before each instruction."""
import os
import re
import struct
from typing import NamedTuple

from . import WORKLOADS
from .binaries import Binary
from .programs import run

FP, LINK, SP = 29, 30, 31
ADDRESS_BITS = 2**48 - 1


class Moment(NamedTuple):
    registers: list  # in perf's order, which ends with the pc
    chain: list  # what the kernel finds by the frame pointer
    stack_bytes: bytes  # zeros, except where the frame pointer and link register were stored
    stack: str  # from the calls and returns so far


def build_arm_calls(path, *flags):
    run("aarch64-linux-gnu-gcc", "-O2", "-static", "-nostdlib", "-e", "begin", "-Wl,--build-id", *flags, "-o", path,
        WORKLOADS / "arm_calls.c")
    return Binary(path)


def _instructions(path):
    """{address: (function, text)}"""
    found = {}
    for line in run("aarch64-linux-gnu-objdump", "-d", "--no-show-raw-insn", path).splitlines():
        if label := re.fullmatch(r"\w+ <(.+)>:", line):
            function = label[1]
        elif instruction := re.fullmatch(r" +(\w+):\t(.*)", line):
            found[int(instruction[1], 16)] = function, instruction[2].replace("\t", " ")
    return found


def moments(binary):
    log = binary.path.with_suffix(".log")
    run("qemu-aarch64", "-d", "cpu,nochain", "-D", log, binary.path,
        env={**os.environ, "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"})
    instructions, callers, memory = _instructions(binary.path), [], {}
    for state in log.read_text().split("PSTATE")[:-1]:
        pc, *registers = (int(value, 16) for value in re.findall(r"\b(?:PC|X\d\d|SP)=(\w{16})", state))
        function, text = instructions[pc]
        chain, record = [pc], registers[FP]
        while record and memory[record + 8] & ADDRESS_BITS:
            chain.append(memory[record + 8] & ADDRESS_BITS)
            record = memory[record]
        words = [memory.get(registers[SP] + offset, 0) for offset in range(0, 1024, 8)]
        yield Moment([*registers, pc], chain, struct.pack("<128Q", *words), ";".join([*callers, function]))

        if store := re.match(r"st[pr] (x\d+)(?:, (x\d+))?, \[sp(?:, #(-?\d+))?\]", text):
            for index, name in enumerate(store.groups()[:2]):
                if name in ("x29", "x30"):
                    memory[registers[SP] + int(store[3] or 0) + 8 * index] = registers[int(name[1:])]
        elif text.startswith(("bl ", "blr ")):
            callers.append(function)
        elif text.startswith("ret"):
            callers.pop()
