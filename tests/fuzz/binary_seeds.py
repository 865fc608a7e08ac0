"""Seeds for the target `binary`, whose input is a mapped file without a recorded build id, then its .dwp file."""
import zipfile

from support import WORKLOADS, go
from support.binaries import BASE, PAGE, compile_binary, functions, library, without_sections
from support.perfabi import Field
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event
from support.perffile import file_bytes
from support.programs import run

MACHINES = ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabihf", "riscv64-linux-gnu"]
STACK = 0x7ffd00000000
COMPACT = ["-Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=4096"]
NAMES = ["_D4shop__T3maxTiZQhFNaNbNiNfiiZi", "LShop;add([BLjava/util/List;J)V", "camlShop__$2b_1", "_ZN4shop3addEi"]


def write_recording(path):
    unwound = Event(fields=BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER, regs_user_mask=0xff0fff,
                    stack_user_size=64)
    recording = Recording(Event(), unwound)
    recording.mmap("/binary", BASE, PAGE)
    for offset in range(0, PAGE, 512):
        recording.sample(list(range(BASE + offset, BASE + offset + 512, 16)))
    for pc in range(BASE, BASE + PAGE, 16):
        registers = [STACK] * 8 + [pc] + [0] * 11  # the frame and stack pointers are among the first eight
        recording.sample(event=unwound, ip=pc, regs_user=registers, stack_user=recording.out.words(*[pc + 5] * 8))
    path.write_bytes(file_bytes(recording))


def plain_binaries(folder):
    """A library for each machine, with and without section headers; also one debug file and one archive."""
    whole, debug, archive = (folder / name for name in ("seed.so", "seed.debug", "seed.zip"))
    for machine in MACHINES:
        run("clang", f"--target={machine}", "-fuse-ld=lld", "-shared", "-fPIC", "-nostdlib", "-DDYNAMIC", "-o", whole,
            *["-mno-relax"] * machine.startswith("riscv"), WORKLOADS / "stubs.c")
        yield whole.read_bytes()
        if machine == MACHINES[0]:
            run("objcopy", "--only-keep-debug", whole, debug)
            yield debug.read_bytes()
        without_sections(whole)
        yield whole.read_bytes()
    with zipfile.ZipFile(archive, "w") as out:
        for name in "first.so", "second.so":
            with out.open(name, "w", force_zip64=name == "second.so") as entry:
                entry.write(whole.read_bytes())
    yield archive.read_bytes()


def with_debug_data(folder, compiler, packer, *flags):
    """A binary and its .dwp file, which `packer` makes. Without a packer the .dwo file is used, if there is one."""
    source = folder / "seed.c"
    source.write_text(f'#include "{WORKLOADS}/inlined.h"\nint out(int);\nint f(int n) {{ return out(stir(n, n)); }}\n')
    run(compiler, "-O2", "-fPIC", *flags, "-c", source, cwd=folder)
    binary = compile_binary(folder / "seed", folder / "seed.o", "-shared", "-nostdlib", *COMPACT)
    if packer:
        run(packer, "-o", "seed.dwp", "seed.dwo", cwd=folder)
    parts = [path.read_bytes() for path in sorted(folder.glob("seed.dw?"))]
    for path in folder.glob("seed.dw?"):
        path.unlink()
    return binary.path.read_bytes(), b"".join(parts[-1:])


def binaries(folder):
    write_recording(folder / "binary.data")
    yield from ((image, b"") for image in plain_binaries(folder))
    for source in [*map(go.program, go.MAGIC), functions(*NAMES)]:
        run("strip", library(folder / "seed", source, flags=COMPACT).path)
        yield (folder / "seed").read_bytes(), b""
    yield with_debug_data(folder, "cc", None, "-g")
    yield with_debug_data(folder, "cc", None, "-gsplit-dwarf", "-gdwarf-5")
    yield with_debug_data(folder, "cc", "dwp", "-gsplit-dwarf", "-gdwarf-4")
    yield with_debug_data(folder, "clang", "llvm-dwp", "-gsplit-dwarf", "-gdwarf-5")
