"""The inputs that each fuzz target starts from.

SEEDS maps a target's name to a function that takes a folder written by support/world.py and gives the inputs.
"""
import contextlib
import gzip
import re
import struct

import binary_seeds
from support import RECORDINGS, ROOT, TESTS, counting, hiperf, layouts, pprof, script_text, world
from support.database import Database
from support.perfabi import CONTEXT_USER, Feature, Field, Type
from support.perfdata import PID, Recording
from support.perfevent import BASIC_FIELDS, Event
from support.perffile import file_bytes, pipe_bytes
from support.saved import TO_FORMAT_1, edited
from support.tracepoints import Tracepoint, traced

SEPARATOR = b"\n----\n"
LONGEST_INPUT = 20000
LIST_COLUMNS = """CREATE TABLE editable AS
  SELECT t.name AS owner, c.name, first.name AS key FROM sqlite_schema t, pragma_table_info(t.name) c,
    pragma_table_info(t.name) first WHERE t.type = 'table' AND t.name != 'editable' AND first.cid = 0"""


def from_hiperf():
    recording = hiperf.Hiperf(stack_feature=hiperf.STACKS, has_servers=True)
    recording.mmap("/libapp.so", 0x10000, 0x1000)
    recording.list_symbols("/libapp.so", hiperf.ELF, [(0x100, 0x40, "main"), (0x200, 0x40, "work(int)")], code=(0, 0))
    recording.chain(CONTEXT_USER, 0x10210, 0x10110, servers=[7])
    return recording


def off_cpu():
    recording = Recording(Event("offcpu-time", Type.SOFTWARE, 10, BASIC_FIELDS & ~Field.CALLCHAIN | Field.RAW))
    recording.sample(raw=recording.out.pack("ii", PID, PID) + recording.out.words(700, 2, CONTEXT_USER, 0x10210, 0))
    return recording


def recordings(folder):
    yield from (path.read_bytes() for path in folder.glob("*.data"))
    yield from (path.read_bytes()[:LONGEST_INPUT - 1] for path in RECORDINGS.glob("*.data"))
    recording = layouts.known_recording(layouts.EVERY_FIELD, layouts.FULL_EVENT)
    del recording.records[9:]
    yield from (file_bytes(recording), pipe_bytes(recording), pipe_bytes(world.schedule()))
    yield from (file_bytes(from_hiperf()), file_bytes(off_cpu()))
    yield from (pipe_bytes(counting.busy(2, "big", form)) for form in ("list", "range", 4))


def saved(folder):
    """Also writes the files that this target edits, each with a list of its columns. Each seed changes one column."""
    with contextlib.closing(Database()) as db:
        db.attach(folder / "perf.data", symfs=folder / "symfs", kallsyms=folder / "kallsyms.txt", inlines=1)
        inlined = db.save(folder / "kept-inlines.db")
    schedule = folder / "kept-sched.db"
    for number, (path, script) in enumerate([(inlined, ""), (schedule, ""), (folder / "kept.db", TO_FORMAT_1),
                                             (schedule, TO_FORMAT_1), (folder / "kept-counts.db", "")]):
        edited(path, folder / f"original-{number}.db", script + LIST_COLUMNS)
        yield from (struct.pack("<BHHq", number, column, column % 8, 1) for column in range(number // 2, 260, 2))


def pprof_profiles(folder):
    """Most seeds are not compressed, since gzip's checksum would refuse nearly every change to them."""
    yield from (bytes(pprof.every_feature(odd)) for odd in (False, True))
    yield from ((folder / "go.pb.gz").read_bytes(), gzip.decompress((RECORDINGS / "go-cpu.pb.gz").read_bytes()))
    with contextlib.closing(Database()) as db:
        db.attach(folder / "perf.data", symfs=folder / "symfs", kallsyms=folder / "kallsyms.txt", inlines=1)
        exports, = db.rows("SELECT perf_export('pprof'), perf_pprof(stack, period) FROM perf_script")
    yield from map(gzip.decompress, exports)


def tracepoints(_):
    event = Tracepoint("a:b", 1, [("__data_loc char[] name", "I"), ("__rel_loc u16[] list", "I"), ("u32 n[2]", "8s")])
    for recording in traced(event), world.schedule():
        yield recording.features[Feature.TRACING_DATA] + SEPARATOR + bytes(8) + b"\x18\0\4\0\0\0\4\0" + b"text" * 12


def values(_):
    pairs = ["graph_edges(a, b), graph_nodes(a)", "_graph_weighted_edges(a, b, 1.5), _graph_roots(a, 4)",
             "_tree_nodes(b, a, 2), x''", "interval_set(a, a, b), interval_set(b, b, -1)",
             "interval_set(a, a, b, 'key', a), _interval_set_typed(b, a, 0, 'key', 1.0)",
             "_tree_grouped_nodes(b, nullif(b - 1, 1), a), x''", "graph_edges(a, b), _graph_scan_rows(a, 'v')",
             "CAST('comm, ts/10us,symbol,line' AS BLOB), x''",
             "perf_selection(a), perf_selection(b, 0.5)", "CAST('main;<é>' AS BLOB), CAST('ns' AS BLOB)"]
    with contextlib.closing(Database()) as db:
        for pair in pairs:
            yield SEPARATOR.join(db.rows(f"WITH t(a, b) AS (VALUES (1, 2), (1, 3), (3, 4)) SELECT {pair} FROM t")[0])


def scripts(_):
    for path in (TESTS / "sql").rglob("*.sql"):
        setup, *cases = re.sub(rb"(?m)^--> .*\n", b"", path.read_bytes()).split(b"-- test: ")
        yield from (setup + SEPARATOR + b"--" + case for case in cases)
    yield from (path.read_bytes() for path in (ROOT / "sql").rglob("*.sql"))


def module_arguments(_):
    pairs = [(b"a PARTITIONED p", b"b partitioned [p]"), (b'main."a" /* c */ PARTITIONED -- d\n `p`', b"'b''c'"),
             (b"-5, 0x20", b"3")]
    return map(SEPARATOR.join, pairs)


def binaries(folder):
    return map(SEPARATOR.join, binary_seeds.binaries(folder))


def code(_):
    for machine, flags in (62, 1), (3, 0), (183, 1), (40, 0), (40, 4), (21, 1), (22, 3), (8, 2), (243, 1):
        yield struct.pack("<2H", machine, flags) + bytes(range(256))


def script_texts(_):
    yield script_text.EVERYTHING.encode()
    for columns in "", "app ", "app 1    13 [001]         77 ", "        77 cycles: ", script_text.head(width=16):
        yield f"{columns}\n{script_text.frame()}\n  a.c:1\n\n".encode() * 2
        yield f"{columns} {script_text.frame()[1:]} ilen: 1\n".encode() * 2


def file_named(pattern):
    return lambda folder: [path.read_bytes() for path in folder.glob(pattern)]


SEEDS = {
    "recording": recordings, "folded": file_named("*.folded"), "script": script_texts, "pprof": pprof_profiles,
    "saved": saved, "kallsyms": file_named("kallsyms.txt"), "jit_map": file_named("symfs/*.map"),
    "jit_dump": file_named("symfs/*.dump"), "binary": binaries, "code": code, "tracepoints": tracepoints,
    "values": values, "perfettosql": scripts, "shell_text": scripts, "module_arguments": module_arguments}
