"""PLT stubs from each linker and for each machine. In stubs.c, call_NAME calls NAME, so its stub is what that calls."""
import functools
import re

import pytest

from support import WORKLOADS, sweeps
from support.binaries import Binary, sampled, without_sections
from support.programs import require, run

COMPILERS = {
    "x86-64": "x86_64-linux-gnu-gcc -fcf-protection=none",
    "i386": "x86_64-linux-gnu-gcc -m32",
    "aarch64": "aarch64-linux-gnu-gcc",
    "arm": "clang --target=armv7-linux-gnueabihf",
    "riscv": "clang --target=riscv64-linux-gnu -mno-relax",
}
X86_LINKS = ["ld.bfd", "ld.gold", "ld.lld", "ld.mold", "ld.bfd -z ibtplt -z now", "ld.lld -z force-ibt",
             "ld.lld -z retpolineplt"]
AARCH64_LINKS = ["aarch64-linux-gnu-ld.bfd", "aarch64-linux-gnu-ld.gold", "ld.lld",
                 "aarch64-linux-gnu-ld.bfd -z pac-plt", "ld.lld -z force-bti -z pac-plt"]
CASES = [*(("x86-64", link) for link in X86_LINKS), *(("aarch64", link) for link in AARCH64_LINKS),
         ("i386", "ld.bfd -m elf_i386"), ("i386", "ld.lld"), ("arm", "ld.lld"), ("riscv", "ld.lld")]
KINDS = {"static": "-static", "static-pie": "-static -pie --no-dynamic-linker", "shared": "-shared"}
EVERY_LINK = [(machine, command, kind) for machine, command in CASES for kind in KINDS
              if kind != "static-pie" or command.endswith(("bfd", "lld")) and machine in ("x86-64", "aarch64")]
SOME_LINKS = [(machine, command, kind) for machine, command, kind in EVERY_LINK
              if kind == "shared" or command.endswith("ld.bfd") or (machine, command) == ("x86-64", "ld.lld")]


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    @functools.cache
    def compile_once(machine, is_dynamic):
        path = tmp_path_factory.mktemp("stubs") / "stubs.o"
        run(*COMPILERS[machine].split(), "-fPIC", "-c", "-o", path, WORKLOADS / "stubs.c", *["-DDYNAMIC"] * is_dynamic)
        return path

    return compile_once


@pytest.fixture
def link(compiled, tmp_path):
    """Gives the binary, and the address of each stub by the name of its function."""
    def linked(machine, command, kind):
        require("llvm-objdump")
        path = tmp_path / "app"
        run(*command.split(), *KINDS[kind].split(), "--build-id", "-e", "call_first", "-o", path,
            compiled(machine, kind == "shared"))
        listing = run("llvm-objdump", "-d", "--no-show-raw-insn", *["--triple=armv7"] * (machine == "arm"), path)
        binary = Binary(path)
        return binary, {name: binary.base + last_call(body)
                        for name, body in re.findall(r"<call_(\w+)>:\n(.*?)\n\n", listing + "\n", re.S)}

    return linked


def last_call(listing):
    if far := re.search(r"(\w+):\s+auipc\s+ra, (\d+)\n.*jalr\s+(-?\d+)", listing):
        return int(far[1], 16) + (int(far[2]) << 12) + int(far[3])
    return int(re.findall(r"\t(?:call[lq]|bl)\s+0x(\w+)", listing)[-1], 16)


@pytest.mark.sweep
@pytest.mark.parametrize("machine, command, kind", sweeps.size(EVERY_LINK, quick=SOME_LINKS))
def test_a_stub_has_the_name_of_what_it_calls(load, link, machine, command, kind):
    binary, stubs = link(machine, command, kind)
    assert len(stubs) == (5 if kind == "shared" else 3)
    db = load(sampled(binary, *(address + offset for address in stubs.values() for offset in (0, 7))))
    assert db.functions() == [f"{name}@plt" for name in stubs for _ in range(2)]


def test_an_ifunc_whose_symbol_is_stripped_has_no_name(load, link):
    binary, stubs = link("x86-64", "ld.bfd", "shared")
    run("strip", binary.path)
    assert load(sampled(binary, stubs["second"], stubs["imported"])).functions() == ["[unknown]", "imported@plt"]


@pytest.mark.parametrize("machine, command", [("x86-64", "ld.bfd"), ("x86-64", "ld.bfd -z ibtplt"),
                                              ("aarch64", "ld.lld"), ("i386", "ld.bfd -m elf_i386")])
def test_stubs_without_section_headers(load, link, machine, command):
    binary, stubs = link(machine, command, "shared")
    without_sections(binary.path)
    db = load(sampled(binary, stubs["imported"], stubs["addressed"]))
    assert db.functions() == ["imported@plt", "[unknown]" if "ibtplt" in command else "addressed@plt"]
