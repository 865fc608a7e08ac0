"""Writes docs/library.md from the doc comments in sql/, with the output of each example. `make library-reference`."""
import contextlib
import re
import sqlite3
import sys
import textwrap
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs/library.md"
RECORDINGS = ROOT / "tests/recordings"
USUAL_RECORDING = "sched-pipeline.data"
OTHER_RECORDINGS = {"linux.perf.counters": "two-groups-counters.data"}
SHOWN_ROWS = 5
INTRODUCTION = f"""# The library

This page describes the modules that a [PerfettoSQL](perfettosql.md) script can load with `INCLUDE PERFETTO MODULE`.
A module defines tables, views, functions and macros. You call a macro with `!` after its name. A name that begins with
an underscore is a building block for other entries, but you may use it too.

## Running the examples

The examples read `tests/recordings/{USUAL_RECORDING}`, unless their module names another file. It is a recording of
the CPU time and the context switches of a small server, whose threads are `client`, `worker`, `storage` and
`compactor`. To run an example, put its module's `INCLUDE` before it, and give both to the command in the repository's
root. This runs the example of `sched_percentage_of_time_in_state`:

```console
$ perfsql tests/recordings/{USUAL_RECORDING} --symfs tests/recordings/symfs \\
    --kallsyms tests/recordings/kallsyms.txt "
    INCLUDE PERFETTO MODULE sched.time_in_state;
    SELECT name, running, runnable, sleeping FROM sched_percentage_of_time_in_state
    JOIN thread USING (utid) WHERE name IN ('compactor', 'storage') ORDER BY name"
name       running  runnable  sleeping
---------  -------  --------  --------
compactor  31       0         68
storage    23       2         73
```

If an example has a `$`, save it with its `INCLUDE` in a file and run that with `perfsql -f`, so that your shell does
not expand the `$`. In the SQL shell or in a program, [pass it to `perfetto_exec`](perfettosql.md#running-a-script).

The outputs below show at most {SHOWN_ROWS} rows. Times are in nanoseconds, `ts` is a start and `dur` is a length. The
`sched` and `linux.cpu.utilization` modules need a recording of context switches. [Scheduling](scheduling.md) shows how
to make one, and explains the thread states such as R, S and D.

`make library-reference` generates this page from the comments in `sql/`, so make any change there.

## Modules
"""


def source_of(module: str) -> str:
    return (ROOT / "sql" / f"{module.replace('.', '/')}.sql").read_text()


def summary_of(module: str) -> str:
    """The first paragraph of the file's opening comment. Any others are for those who edit it."""
    return " ".join(line.removeprefix("-- ") for line in re.split(r"\n(?:--)?\n", source_of(module))[0].splitlines())


def heading_of(module: str, name: str) -> str | None:
    """The definition up to its body, with the comments on its parameters and columns. None for an entry in C."""
    found = re.search(rf"^CREATE PERFETTO \w+ ({name}\b(?:--[^\n]*\n|(?!--).)*?)\s+(?:AS|DELEGATES)\b",
                      source_of(module), re.M | re.S)
    return found[1] if found else None


def shown(value: object) -> str:
    if isinstance(value, bytes):
        return f"({len(value)} bytes)"
    return "NULL" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)


def output_of(db: sqlite3.Connection, module: str, example: str) -> str:
    try:
        db.execute("SELECT perfetto_exec(?)", [f"INCLUDE PERFETTO MODULE {module};\n{example}"]).fetchall()
        cursor = db.execute("SELECT * FROM perfetto_result")
        rows = cursor.fetchall()
    except sqlite3.Error as error:
        raise ValueError(f"an example of {module} fails: {example}\n{error}") from None
    table = [[column[0] for column in cursor.description], *([shown(v) for v in row] for row in rows[:SHOWN_ROWS])]
    widths = [max(map(len, column)) for column in zip(*table)]
    table.insert(1, ["-" * width for width in widths])
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths)).rstrip() for row in table]
    return "\n".join(lines if 0 < len(rows) <= SHOWN_ROWS else [*lines, f"({len(rows)} rows in all)"])


def connect(extension: Path, recording: str) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:", isolation_level=None, uri=True)
    db.enable_load_extension(True)
    db.load_extension(str(extension))
    db.execute("SELECT perf_attach(?, 'perf', ?)",
               [str(RECORDINGS / recording), f"symfs={RECORDINGS}/symfs&kallsyms={RECORDINGS}/kallsyms.txt"]).fetchall()
    return db


def section(extension: Path, module: str) -> Iterator[str]:
    """Each module has a connection of its own, so that its examples need no other."""
    yield f"## {module}\n\n{summary_of(module)}"
    if module != "prelude":
        yield f"```perfettosql\nINCLUDE PERFETTO MODULE {module};\n```"
    if module in OTHER_RECORDINGS:
        yield f"The examples read `tests/recordings/{OTHER_RECORDINGS[module]}`."
    with contextlib.closing(connect(extension, OTHER_RECORDINGS.get(module, USUAL_RECORDING))) as db:
        entries = db.execute("SELECT name, kind, signature, doc FROM perfetto_stdlib WHERE module = ?", [module])
        for name, kind, signature, doc in entries.fetchall():
            text, _, example = doc.partition("Example:\n")
            yield f"### `{name}{'!' if kind == 'macro' else ''}` ({kind})\n\n{text.strip()}"
            yield f"```perfettosql\n{heading_of(module, name) or signature}\n```"
            if example := textwrap.dedent(example).strip():
                yield f"Example:\n\n```perfettosql\n{example}\n```\n```text\n{output_of(db, module, example)}\n```"


def render(extension: Path) -> str:
    with contextlib.closing(connect(extension, USUAL_RECORDING)) as db:
        modules = [name for name, in db.execute(
            "SELECT DISTINCT module FROM perfetto_stdlib ORDER BY module != 'prelude', module")]
    contents = "| Module | Subject |\n|---|---|\n" + "\n".join(
        f"| [`{module}`](#{module.replace('.', '')}) | {summary_of(module).split('. ')[0].rstrip('.')} |"
        for module in modules)
    parts = [part for module in modules for part in section(extension, module)]
    return "\n\n".join([INTRODUCTION.strip(), contents, *parts]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(render(Path(sys.argv[1]).resolve()))
