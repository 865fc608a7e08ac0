"""The code under perf_annotate: where it comes from, and how it is spelled. objdump is the judge."""
import ctypes.util
import re
import struct
from pathlib import Path

import pytest

from support import jit, sweeps
from support.binaries import Binary, compile_binary, function, library, sampled
from support.perfabi import Mode
from support.perfdata import KERNEL_TEXT, Recording
from support.perffile import write_directory
from support.programs import run

pytestmark = pytest.mark.skipif(not ctypes.util.find_library("Zydis"), reason="Zydis is not installed")
needs_capstone = pytest.mark.skipif(not ctypes.util.find_library("capstone"), reason="Capstone is not installed")

PROGRAM = """
#include <stdio.h>
__attribute__((noinline)) int leaf(int x) { return x * x + 7; }
int main(int count, char **words) { int sum = 0; while (count--) sum += leaf(puts(words[count])); return sum; }
"""
CALLER = "1: dec %edi\njne 1b\ncall callee\nret"
CALLER_TEXT = ["dec %edi", "jne caller", "call callee", "ret"]
SLIDE = 0x1e200000


def assembled(name, body):
    return f".text\n.type {name}, %function\n{name}:\n{body}\n.size {name}, . - {name}\n"


def listing(db, name):
    return [(address % 2**64, text) for address, text
            in db.rows("SELECT address, instruction FROM perf_annotate(?)", name)]


def texts(db, name):
    return [text for _, text in listing(db, name)]


def dumped(path, *options, tool="objdump"):
    """The text of each instruction, by address."""
    return {int(address, 16): " ".join(text.split()) for address, text
            in re.findall(r"(?m)^ *(\w+):\t(.*)$", run(tool, "-dwz", "--no-show-raw-insn", *options, path))}


def program(folder, *flags):
    (folder / "program.c").write_text(PROGRAM)
    return compile_binary(folder / "program", "-O1", "-fcf-protection=none", folder / "program.c", *flags)


@pytest.mark.parametrize("flags, puts", [
    (["-fPIE", "-pie"], "call puts@plt"), (["-fno-pie", "-no-pie"], "call puts@plt"),
    (["-fPIE", "-pie", "-fno-plt"], r"call \*0x\w+\(%rip\) # puts")])
def test_a_program_has_objdumps_addresses_and_named_targets(load, tmp_path, either_source, flags, puts):
    binary = program(tmp_path, *flags)
    rows = listing(load(sampled(binary, binary["main"], build_id=binary.build_id)), "main")
    expected = dumped(binary.path, "--disassemble=main")
    assert [address for address, _ in rows] == list(expected)
    assert sum(bool(re.fullmatch(puts, text)) for _, text in rows) == 1
    direct = {address: re.sub(r"\w+ <(.*)>", r"\1", text) for address, text in expected.items()
              if re.fullmatch(r"\w+ \w+ <.*>", text)}
    assert "call leaf" in direct.values() and direct.items() <= dict(rows).items()


def test_a_debug_file_gives_names_but_never_code(load, tmp_path):
    binary = library(tmp_path / "lib.so", assembled("caller", CALLER) + function("callee", binding="local"))
    run("objcopy", "--only-keep-debug", binary.path, tmp_path / "lib.debug")
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={tmp_path}/lib.debug", binary.path)
    recording = sampled(binary, binary["caller"], build_id=binary.build_id)
    assert texts(load(recording), "caller") == CALLER_TEXT
    (tmp_path / "lib.debug").replace(binary.path)
    assert listing(load(recording), "caller") == [(binary["caller"] - binary.base, None)]


@pytest.mark.parametrize("has_build_id, body", [(True, "cld\nret"), (False, "cld\ncld\nret")])
def test_a_saved_profile_shows_no_code_of_another_build(load, connect, tmp_path, has_build_id, body):
    binary = library(tmp_path / "lib.so", assembled("work", "nop\nret"))
    recording = sampled(binary, binary["work"], build_id=binary.build_id if has_build_id else None)
    saved = load(recording).save(tmp_path / "saved.db")
    for expected in ["nop", "ret"], [None]:
        db = connect()
        db.attach(saved, readonly=1)
        assert texts(db, "work") == expected
        library(binary.path, assembled("work", body))


@pytest.mark.parametrize("flags, lines", [
    ([], ["fstcw (%rax)", "fnstcw (%rax)", "fwait", "movzbl (%rdi),%eax", "movslq %edi,%rax", "cltq", "setae (%rax)",
          "cmovg %eax,%ebx", "lock incl 0x18(%rbp)", "fldt 0x20(%rsp)", "fistpll (%rsp)", "fsubrp %st,%st(1)",
          "fsub %st(2),%st", "movabs $0x1122334455667788,%rax", "movsd 0x8(%rip),%xmm1", "cvtsi2sdq (%rax),%xmm0",
          "vmovdqu8 %zmm16,(%rax){%k1}", "call *%rax", "notrack jmp *%rax", "jmp *0x10(,%rax,8)", "call *0x1234",
          "mov %fs:0x28,%rax", "endbr64"]),
    (["-m32"], ["push %ebp", "inc %eax", "mov 0x8(%ebp),%eax", "call *0x4(%ebx)", "ret"])])
def test_x86_is_spelled_as_it_was_written(load, tmp_path, flags, lines):
    binary = library(tmp_path / "lib.so", assembled("work", "\n".join(lines)), flags=flags)
    binary.base = 0x10000000
    assert texts(load(sampled(binary, binary["work"])), "work") == lines


def test_bytes_that_do_not_decode_keep_their_samples(load, tmp_path):
    binary = library(tmp_path / "lib.so", assembled("work", "nop\n.byte 6\nret\n.byte 0xe8"))
    db = load(sampled(binary, binary["work"] + 1, binary["work"] + 3))
    assert db.rows("SELECT instruction, self_samples FROM perf_annotate('work')") == [
        ("nop", 0), ("(bad)", 1), ("ret", 0), ("(bad)", 1)]


@pytest.mark.parametrize("compiler, name, tool", [
    ("cc", "libc.so.6", "objdump"), ("c++", "libstdc++.so.6", "objdump"),
    pytest.param("aarch64-linux-gnu-gcc", "libc.so.6", "aarch64-linux-gnu-objdump", marks=needs_capstone)])
def test_real_libraries_have_objdumps_boundaries_and_targets(load, tmp_path, compiler, name, tool):
    """Outside whole sweeps it takes one stretch of each library, since objdump is slow."""
    binary = Binary(Path(run(compiler, f"-print-file-name={name}").strip()).resolve())
    sizes = {int(start, 16): int(size, 16) for start, size
             in re.findall(r"(?m)^(\w+) (\w+) [TW] ", run("nm", "-DSn", binary.path))}
    starts = list(sizes) if sweeps.WHOLE else list(sizes)[len(sizes) // 2:][:150]
    expected = dumped(binary.path, f"--start-address={starts[0]}", f"--stop-address={starts[-1] + sizes[starts[-1]]}",
                      tool=tool)
    copy = tmp_path / name  # with another build id, so that no debug file is read for each function
    copy.write_bytes(binary.path.read_bytes().replace(binary.build_id, binary.build_id[::-1]))
    db = load(sampled(binary, *(binary.base + start for start in starts), path=copy))
    found = dict(db.rows("""SELECT address, jump_target FROM (SELECT DISTINCT symbol AS name FROM perf_report),
                            perf_annotate(name) WHERE instruction NOT NULL"""))
    assert set(found) == {address for start in starts for address in range(start, start + sizes[start])} & set(expected)
    targets = {address: target for address, target in found.items() if target is not None}
    assert len(targets) > 50 and all(f" {target:x} <" in expected[address] for address, target in targets.items())


def arm_library(folder):
    (folder / "arm.s").write_text(assembled("caller", "1: cbz x0, 2f\nbl callee\n.inst 0xffffffff\n2: b.ne 1b\nret")
                                  + function("callee", binding="local"))
    run("aarch64-linux-gnu-gcc", "-shared", "-nostdlib", "-Wl,--build-id", "-o", folder / "arm.so", folder / "arm.s")
    return Binary(folder / "arm.so")


@needs_capstone
def test_aarch64_is_read_on_any_machine(load, tmp_path, either_source):
    binary = arm_library(tmp_path)
    recording = sampled(binary, binary["caller"])
    recording.describe(arch="aarch64")
    assert texts(load(recording), "caller") == ["cbz x0, caller+0xc", "bl callee", ".inst 0xffffffff", "b.ne caller",
                                                "ret"]


@pytest.mark.parametrize("source", [None, "", "long ZydisGetVersion() { return 5L << 48; }",
                                    "int cs_version(int *major) { return *major = 6; }"])
@pytest.mark.parametrize("variable", ["PERFSQL_ZYDIS", "PERFSQL_CAPSTONE"])
def test_without_a_usable_library_the_sampled_addresses_remain(load, tmp_path, monkeypatch, variable, source):
    if source is not None:
        run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "other.so", input=source.encode())
    monkeypatch.setenv(variable, str(tmp_path / "other.so"))
    binary = (arm_library(tmp_path) if variable == "PERFSQL_CAPSTONE"
              else library(tmp_path / "lib.so", assembled("caller", CALLER) + function("callee", binding="local")))
    address = binary["caller"] + 4
    assert listing(load(sampled(binary, address)), "caller") == [(address - binary.base, None)]


def test_the_vdso(load, tmp_path, either_source):
    start, end = (int(text, 16) for text
                  in re.search(r"(\w+)-(\w+) .*\[vdso]", Path("/proc/self/maps").read_text()).groups())
    (tmp_path / "copy").write_bytes(ctypes.string_at(start, end - start))
    address, size = (int(text, 16) for text
                     in re.search(r"(\w+) (\w+) T __\w+_clock_getres", run("nm", "-DS", tmp_path / "copy")).groups())
    recording = Recording()
    recording.mmap("[vdso]", start, end - start, build_id=Binary(tmp_path / "copy").build_id)
    recording.sample([start + address])
    db = load(recording)
    rows = listing(db, db.functions()[0])
    expected = dumped(tmp_path / "copy", f"--start-address={address}", f"--stop-address={address + size}")
    assert [address for address, text in rows if text] == list(expected)


def jit_load(index, address, name, code):
    kind, time, body = jit.load(0, index, address, name)
    return kind, time, body[:-16] + code.ljust(16, b"\x90")


def test_jit_code_comes_from_the_dump_also_after_a_move(load, tmp_path, either_source):
    path = tmp_path / "jit-100.dump"
    path.write_bytes(jit.dump(jit_load(1, 0x5000, "caller", b"\xe8\xfb\x0f\0\0\xeb\xf9"),
                              jit_load(2, 0x6000, "callee", b"\xc3"), jit.move(0, 2, 0x6000, 0x7000),
                              jit_load(3, 0x8000, "twice", b"\xfc"), jit_load(4, 0x8000, "twice", b"\xfd")))
    recording = Recording()
    recording.mmap(path, 0x1000, 0x1000)
    for address in 0x5005, 0x7000, 0x8000:
        recording.sample([address])
    db = load(recording)
    assert listing(db, "caller")[:3] == [(0x5000, "call callee"), (0x5005, "jmp caller"), (0x5007, "nop")]
    assert listing(db, "callee")[0] == (0x7000, "ret")
    assert listing(db, "twice") == [(0x8000, None)]


def kernel(path, body=CALLER, start=KERNEL_TEXT):
    source = path.with_suffix(".s")
    source.write_text(assembled("_text", ".fill 16") + assembled("caller", body) + assembled("callee", "ret"))
    return compile_binary(path, source, "-nostdlib", "-static", "-no-pie", f"-Wl,-Ttext={start:#x},-e0,-z,noexecstack")


def write_kallsyms(path, binary, slide=0):
    path.write_text("".join(f"{address + slide:x} T {name}\n" for name, address in binary.symbols))
    return path


def in_kernel(binary):
    recording = Recording()
    recording.build_id("[kernel.kallsyms]", binary.build_id, Mode.KERNEL)
    recording.kernel_mmap(start=KERNEL_TEXT + SLIDE)
    recording.sample(kernel=[KERNEL_TEXT + SLIDE + 18])
    return recording


@pytest.mark.parametrize("has_list", [False, True])
def test_a_vmlinux_is_found_by_its_build_id_wherever_the_kernel_was(load, connect, tmp_path, has_list):
    binary = kernel(tmp_path / "vmlinux")
    options = {"kallsyms": write_kallsyms(tmp_path / "list", binary, 2 * SLIDE)} if has_list else {}
    db = load(in_kernel(binary), symfs=tmp_path, **options)
    saved = connect()
    saved.attach(db.save(tmp_path / "saved.db"), readonly=1, symfs=tmp_path)
    for either in db, saved:
        assert listing(either, "caller") == list(zip(dumped(binary.path, "--disassemble=caller"), CALLER_TEXT))
        assert either.column("SELECT self_samples FROM perf_annotate('caller')") == [0, 1, 0, 0]
    if has_list:
        kernel(binary.path, CALLER.replace("dec", "inc"))
        assert listing(load(in_kernel(binary), symfs=tmp_path, **options), "caller") == [
            (KERNEL_TEXT + SLIDE + 18, None)]


def test_kcore_has_the_kernel_and_its_modules_as_they_ran(db, tmp_path):
    start, module = KERNEL_TEXT + SLIDE, KERNEL_TEXT + SLIDE + 0x2000000
    binary = kernel(tmp_path / "built", start=start)
    recording = in_kernel(binary)
    recording.kernel_mmap("/lib/modules/disk.ko", module, 0x1000, pgoff=0)
    recording.sample(kernel=[module])
    write_directory(recording, tmp_path / "perf.data")
    folder = tmp_path / "perf.data/kcore_dir"
    folder.mkdir()
    with open(write_kallsyms(folder / "kallsyms", binary), "a") as names:
        names.write(f"{module:x} t read_disk\t[disk]\n{module + 6:x} t next\t[disk]\n")
    run("objcopy", "-Obinary", "-j.text", binary.path, tmp_path / "text")
    text, call = (tmp_path / "text").read_bytes(), struct.pack("<BiB", 0xe8, binary["caller"] - module - 5, 0xc3)
    (folder / "kcore").write_bytes(
        struct.pack("<4s3B9x2HI3QI6H", b"\x7fELF", 2, 1, 1, 4, 62, 1, 0, 64, 0, 0, 64, 56, 2, 0, 0, 0)
        + struct.pack("<2I6Q", 1, 7, 176, start, 0, len(text), len(text), 1)
        + struct.pack("<2I6Q", 1, 7, 176 + len(text), module, 0, len(call), len(call), 1) + text + call)
    db.attach(tmp_path / "perf.data")
    assert listing(db, "caller") == list(zip(dumped(binary.path, "--disassemble=caller"), CALLER_TEXT))
    assert listing(db, "read_disk") == [(module, "call caller"), (module + 5, "ret")]


def test_a_modules_file_names_calls_that_are_not_linked_yet(load, tmp_path, either_source):
    (tmp_path / "disk.s").write_text(assembled("first", "ret") + assembled("caller", CALLER))
    path, start = tmp_path / "disk.ko", 0xffffffffc0001000
    run("cc", "-r", "-nostdlib", "-Wl,--build-id=0x" + "ab" * 20, "-o", path, tmp_path / "disk.s")
    recording = Recording()
    recording.build_id(str(path), b"\xab" * 20, Mode.KERNEL)
    recording.build_id("[kernel.kallsyms]", b"\xcd" * 20, Mode.KERNEL)
    recording.kernel_mmap()
    recording.kernel_mmap(str(path), start, 0x1000, pgoff=0)
    recording.sample(kernel=[start + 3])
    assert listing(load(recording), "caller") == list(zip([1, 3, 5, 10], CALLER_TEXT))
