"""The debug data of code that the linker dropped stays in the file, at false addresses where other code lies."""
import platform

import pytest

from support import sweeps
from support.binaries import Binary, compile_binary
from support.lines import instructions, recording_of
from support.programs import require, run

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the programs hold x86 instructions")

# Each function is on one line, and the lines that matter have their numbers in SOURCES.
INLINED = "static inline __attribute__((always_inline)) void"
HEAD = f"""extern volatile long sink;
{INLINED} step(int n) {{ sink += n; }}
{INLINED} dead_step(int n) {{ __asm__ volatile(".fill 37, 1, 0x90"); if (sink == n) sink++; }}
"""
DEAD = "".join(f"void dead{n}(void) {{ {'dead_step(1); ' * (1 + n % 7)} }}\n" for n in range(60))
DEAD += f"void dead_and_long(void) {{ {'dead_step(1); ' * 120} }}\n"
LIVE = """__attribute__((noinline, section(".text.hot"))) void hot(void) { while (sink) { step(1); step(2); } }
__attribute__((section(".text.startup"))) int main(void) { hot(); return 0; }
"""
SOURCES = {("hot", "app.c", 4), ("step", "app.c", 2), ("main", "app.c", 5)}
# With no lines of its own, this makes the offsets of the functions after it large enough to be addresses of code.
PADDING = '__asm__(".text; .fill 0x503, 1, 0x90");'
TOMBSTONE = "-Wl,-z,dead-reloc-in-nonalloc=.debug_{}={:#x}"
LINKS = {
    "bfd": ["-fuse-ld=bfd"],
    "bfd with one segment": ["-fuse-ld=bfd", "-Wl,-z,noseparate-code"],
    "gold": ["-fuse-ld=gold"],
    "lld": ["-fuse-ld=lld"],
    "lld with -1": ["-fuse-ld=lld", TOMBSTONE.format("*", 2**64 - 1), TOMBSTONE.format("ranges", 2**64 - 2)],
    "lld with -2": ["-fuse-ld=lld", TOMBSTONE.format("*", 2**64 - 2)],
}
SOURCES_BY_FUNCTION = """SELECT DISTINCT frame.name, s.name, s.source_file, s.line_number FROM stack_profile_frame frame
                         LEFT JOIN stack_profile_symbol s USING (symbol_set_id)"""


def sources(db, *functions):
    """Where the instructions of these functions are said to come from, apart from those that have no line."""
    return {(name, file and file.rpartition("/")[2], line)
            for function, name, file, line in db.rows(SOURCES_BY_FUNCTION)
            if function in functions and (line or not name)}


def link(path, *arguments):
    for flag in arguments:
        if str(flag).startswith("-fuse-ld="):
            require("ld." + flag.partition("=")[2])
    return compile_binary(path, *arguments, "-Wl,--gc-sections")


@pytest.mark.sweep
@pytest.mark.parametrize("compiler, version, layout", [
    ("cc", 5, "-fno-function-sections"), ("clang", 4, "-ffunction-sections"),
    *sweeps.size([("cc", 4, "-ffunction-sections"), ("cc", 4, "-gsplit-dwarf"), ("clang", 5, "-ffunction-sections"),
                  ("clang", 5, "-fno-function-sections")], quick=[])])
def test_dropped_functions_give_no_lines_to_live_code(load, tmp_path, compiler, version, layout):
    (tmp_path / "app.c").write_text(HEAD + LIVE + DEAD + PADDING)
    (tmp_path / "other.c").write_text(HEAD + DEAD.replace("void dead", "void other") + "volatile long sink;" + PADDING)
    run(compiler, "-c", "-O1", "-fPIE", f"-gdwarf-{version}", layout, "other.c", "app.c", cwd=tmp_path)
    for name, flags in LINKS.items():
        binary = link(tmp_path / "app", tmp_path / "other.o", tmp_path / "app.o", *flags)
        assert not binary.addresses("dead1")
        db = load(recording_of(binary, instructions(binary, "hot|main|_start")))
        assert sources(db, "hot", "main") == SOURCES, name
        assert sources(db, "_start") == {(None, None, None)}, name
        assert not db.rows("SELECT * FROM perf_health WHERE advice LIKE '%debug data%'"), name


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_discarded_comdat_copy_gives_no_lines(load, tmp_path, linker):
    """The second copy is far larger, so that no linker takes it for the first."""
    shared = 'extern volatile long sink;\n__attribute__((noinline)) inline void shared() {{ {} }}\n'
    (tmp_path / "app.cc").write_text(shared.format("sink++;") + "int main() { shared(); }\nvolatile long sink;")
    (tmp_path / "late.cc").write_text(shared.format('asm(".fill 9, 1, 0x90");' * 900) +
                                      'extern "C" void late() { asm(".rept 30; clc; .endr"); shared(); }')
    run("c++", "-c", "-O1", "-g", "app.cc", "late.cc", cwd=tmp_path)
    require(f"ld.{linker}")
    run("cc", f"-fuse-ld={linker}", "-Wl,--build-id", "app.o", "late.o", "-o", "app", cwd=tmp_path)
    binary = Binary(tmp_path / "app")
    db = load(recording_of(binary, instructions(binary, "_Z6sharedv|main|late|_start")))
    assert sources(db, "shared", "main", "late", "_start") == {
        ("shared", "app.cc", 2), ("main", "app.cc", 3), ("late", "late.cc", 3), (None, None, None)}
