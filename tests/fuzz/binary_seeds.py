"""Seeds for the target `binary`, whose input is a mapped file without a recorded build id."""
import zipfile

from support import WORKLOADS
from support.binaries import BASE, PAGE, without_sections
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import run

MACHINES = ["x86_64-linux-gnu", "i386-linux-gnu", "aarch64-linux-gnu", "armv7-linux-gnueabihf", "riscv64-linux-gnu"]


def write_recording(path):
    recording = Recording()
    recording.mmap("/binary", BASE, PAGE)
    for offset in range(0, PAGE, 64):
        recording.sample([BASE + offset])
    path.write_bytes(file_bytes(recording))


def binaries(folder):
    """A library for each machine: whole, as a debug file, without section headers, and in an archive."""
    write_recording(folder / "binary.data")
    library, debug, archive = (folder / name for name in ("seed.so", "seed.debug", "seed.zip"))
    for machine in MACHINES:
        run("clang", f"--target={machine}", "-fuse-ld=lld", "-shared", "-fPIC", "-nostdlib", "-DDYNAMIC", "-o", library,
            *["-mno-relax"] * machine.startswith("riscv"), WORKLOADS / "stubs.c")
        yield library.read_bytes()
        if machine == MACHINES[0]:
            run("objcopy", "--only-keep-debug", library, debug)
            yield debug.read_bytes()
        without_sections(library)
        yield library.read_bytes()
    with zipfile.ZipFile(archive, "w") as out:
        for name in "first.so", "second.so":
            with out.open(name, "w", force_zip64=name == "second.so") as entry:
                entry.write(library.read_bytes())
    yield archive.read_bytes()
