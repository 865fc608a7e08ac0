"""Writes assembly for a stripped Go program's table of functions and lines (its pclntab).

The table's layout changed in several versions of Go, and the tests have only one version to build with.
"""
MAGIC = {2: 0xfffffffb, 16: 0xfffffffa, 18: 0xfffffff0, 20: 0xfffffff1}

# main.run has 32 bytes of code and main.idle has 8, which are followed by 8 bytes of C code. SOURCES maps an offset in
# the code to the (function, file, line) there, with inlined functions first.
SOURCES = {
    0: [("main.run", "run.go", 10)],
    8: [("main.mix", "mix.go", 3), ("main.run", "run.go", 11)],
    16: [("main.run", "run.go", 11)],
    31: [("main.run", "run.go", 11)],
    32: [("main.idle", "run.go", 20)],
    40: [],
}


def runs(label, *stretches):
    """Go's encoding of a value that varies along the code. Each stretch is a value and the bytes that it holds for."""
    numbers, before = [], -1
    for value, size in stretches:
        numbers += [2 * (value - before) if value >= before else 2 * (before - value) - 1, size]
        before = value
    return f"{label}: .uleb128 {', '.join(map(str, numbers))}, 0"


def program(version, magic=None):
    """The assembly for one layout. `version` is the minor version of Go that introduced the layout."""
    def offset(label, part):
        return f"{label} - {'table' if version == 2 else part}"

    def record(name, start, has_calls):
        tables = ", ".join(offset(f"{name}_{kind}", "runs") for kind in ("frame", "files", "lines"))
        calls = {2: ".quad 0, 0, 0, 0, calls", 16: ".quad 0, 0, 0, calls"}.get(version, ".long -1, -1, -1, 4")
        return f"""
            .balign 8; {name}: {word} {start}; .long {offset(name + '_name', 'names')}, 0, 0, {tables}, {3 * has_calls}
            .fill {(version >= 16) + (version >= 20)}, 4; .byte 0, 0, 0, {(4 + (version == 2)) * has_calls}
            .long 0, 0, {offset('run_calls', 'runs')}; .balign {4 if version >= 18 else 8}; {calls}"""

    word, code = (".long", "0") if version >= 18 else (".quad", "code")
    parts = ", ".join(f"{part} - table" for part in ["names", "file_ids", "file_names", "runs", "index"])
    header = {2: "", 16: f".quad 2, {parts}"}.get(version, f".quad 2, 0, {parts}")
    index = f"""index: {word} {code}, {offset('run', 'index')}, {code} + 32, {offset('idle', 'index')}, {code} + 48
                .long file_ids - table"""
    module = ("table, 9, 9, index, 3, 3" if version == 2 else
              f"table, names, 9, 9; .fill 16, 8; .quad code, code + 48, code; .fill {version - 3}, 8; .quad extras")
    return f"""
        .text; code: .fill 48
        .section .noptrdata, "aw"; .balign 8; .quad {module}
        .section .data.rel.ro, "aw"; .balign 8
        table: .long {magic or MAGIC[version]}; .byte 0, 0, 1, 8; .quad 2; {header}
        {index if version == 2 else ""}
        names: run_name: .asciz "main.run"; idle_name: .asciz "main.idle"; mix_name: .asciz "main.mix"
        file_names: run_go: .asciz "run.go"; mix_go: .asciz "mix.go"
        file_ids: .long 3, {offset('run_go', 'file_names')}, {offset('mix_go', 'file_names')}
        runs: .byte 0
        {runs("run_frame", (0, 32))}; {runs("run_files", (1, 8), (2, 8), (1, 16))}
        {runs("run_lines", (10, 8), (3, 8), (11, 16))}; {runs("run_calls", (-1, 8), (0, 8), (-1, 16))}
        {runs("idle_frame", (0, 8))}; {runs("idle_files", (1, 8))}; {runs("idle_lines", (20, 8))}
        .balign 8; {"" if version == 2 else index}
        {record("run", code, True)}
        {record("idle", f"{code} + 32", False)}
        extras: .long 0  # from Go 1.18 on, the calls are found by their offset from here
        calls: {".long 0" if version >= 20 else ".short -1, 0; .long 1, 11"}; .long {offset('mix_name', 'names')}, 16, 3
    """
