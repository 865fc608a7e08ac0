"""The text of perf script, in the forms that its versions and options give."""
import json
import sqlite3

import pytest

from support.external import SAMPLES
from support.script_text import EVERYTHING, HEADER, frame, head, sample

KERNEL = 0xffffffff81000000
IP = f" {0x1000:16x} main+0x1f (/bin/app)"
ROWS = "SELECT comm, pid, tid, cpu, ts, period, event, stack, fields FROM perf_script ORDER BY sample_id"


@pytest.fixture
def read(load):
    return lambda text, **options: load(text.encode(), **options)


@pytest.mark.parametrize("line, expected", [
    ("app 12345 [003]  17.000001:     250000 cycles:ppp: ", ("app", None, 12345, 3, 17000001000, 250000, "cycles")),
    ("app 12/13 17.000000123: cpu-clock: ", ("app", 12, 13, None, 17000000123, 1, "cpu-clock")),
    ("app      12/1       [000] U         0.000000:          7 cs: ", ("app", 12, 1, 0, 0, 7, "cs")),
    ("app\t12/13 [001] 1.000000: 5 cycles:", ("app", 12, 13, 1, 10**9, 5, "cycles")),
    ("app    13 [-01] 2020-08-05 11:34:47.123456     1.000000: raw 0x1a8: ",
     ("app", None, 13, None, 10**9, 1, "raw 0x1a8")),
    ("             app-13    [002]     1.000000: cycles: ", ("app", None, 13, 2, 10**9, 1, "cycles")),
    ("     app    13   2     1.000000: cycles: ", ("app", None, 13, 2, 10**9, 1, "cycles")),
    (":-1    -1 [001]     1.000000: cycles: ", (None, None, -1, 1, 10**9, 1, "cycles")),
    (":77    77     1.000000:          9 ", (None, None, 77, None, 10**9, 9, "samples")),
    ("app 12345 cycles: ", ("app", None, 12345, None, None, 1, "cycles")),
    ("app      12345 cycles: ", ("app", None, None, None, None, 12345, "cycles")),
    ("app 1234567 cycles: ", ("app", None, 1234567, None, None, 1, "cycles")),
    ("app 2 cycles: ", ("app 2", None, None, None, None, 1, "cycles")),
    ("app 2    13 18446744073 ", ("app 2", None, 13, None, None, 18446744073, "samples")),
    ("    1/1            77 ", (None, 1, 1, None, None, 77, "samples")),
    ("        77 ", (None, None, None, None, None, 77, "samples")),
    ("app ", ("app", None, None, None, None, 1, "samples")),
    ("", (None, None, None, None, None, 1, "samples")),
])
@pytest.mark.parametrize("indent", ["\t", "    "])
def test_columns(read, line, expected, indent):
    db = read(f"{line}\n{frame('work')}\n{frame()}\n\n".replace("\n\t", "\n" + indent) * 2)
    assert db.rows(ROWS) == [(*expected, "main;work", None)] * 2


@pytest.mark.parametrize("comm", ["Web Content", "worker 12", "12345", "a", "cafe", "pool: main", "kworker/0:1H", "x:",
                                  "[001]", "io [001]", "#1", "# pool 1", "", "1.000000:", "a 1/2", "GC K", "é ü",
                                  "fifteen bytes 1", "fourteen b: 12"])
@pytest.mark.parametrize("time", ["    1.000000: ", ""])
@pytest.mark.parametrize("has_chains", [True, False])
def test_thread_names(read, comm, time, has_chains):
    if not time and comm == "1.000000:":
        comm = "1.0"
    names = ["first", comm, "last"]
    padded = [name if has_chains else " " * (16 - len(name.encode())) + name for name in names]
    ending = f"\n{frame()}\n\n" if has_chains else IP + "\n"
    db = read("".join(f"{name} {tid:5} {time}{7:10} cycles: {ending}" for tid, name in enumerate(padded, 1)))
    assert db.rows("SELECT comm, tid, period, event, stack FROM perf_script ORDER BY tid") == [
        (name or None, tid, 7, "cycles", "main") for tid, name in enumerate(names, 1)]


def test_a_number_is_part_of_a_name_where_other_names_show_that_there_are_no_tids(read):
    db = read("".join(f"{name}     1.000000: cycles: \n{frame()}\n\n" for name in ["worker 12345", "app"]))
    assert db.rows("SELECT comm, tid FROM perf_script") == [("worker 12345", None), ("app", None)]


def test_a_thread_keeps_its_last_name_and_a_sample_its_own(read):
    db = read("".join(f"{name} 5/5 {time}.000000: cycles: {IP}\n" for time, name in enumerate(["sh", "ls", "sh"])))
    assert db.rows("SELECT comm, process FROM perf_script") == [("sh", "sh"), ("ls", "sh"), ("sh", "sh")]
    assert db.column("SELECT name FROM thread WHERE tid = 5") == ["sh"]


@pytest.mark.parametrize("text, address, stack, module", [
    ("a::b(void (*)(int), char) const+0x8 (/bin/app)", 1, "a::b", "app"),
    ("void a::run<b<int, int> >(int) [clone .isra.0] (/bin/app)", 1, "a::run<b<int, int> >", "app"),
    ("f::{lambda(int)#1}::operator()+0x8 (/bin/app)", 1, "f::{lambda(int)#1}::operator()", "app"),
    ("(anonymous namespace)::operator new[] (/bin/app)", 1, "(anonymous namespace)::operator new[]", "app"),
    ("main.(*T).Run+0x8 (/bin/app+0x1234)", 1, "main.(*T).Run", "app"),
    ("_ZN1a1bEv@plt+0x0 (/bin/app)", 1, "a::b@plt", "app"),
    ("memcpy@@GLIBC_2.14+0x1 (/lib/libc.so.6 (deleted))", 1, "memcpy", "libc.so.6 (deleted)"),
    ("f (/opt/My App (x86)/my app)", 1, "f", "my app"),
    ("f+0x1 (/opt/smile :)/app)", 1, "f", "app"),
    ("f (/opt/sad (/app)", 1, None, "app"),
    ("LazyCompile: *f (/a b.js:1)+0x1 (/tmp/perf-7.map)", 1, "LazyCompile: *f (/a b.js:1)", "perf-7.map"),
    ("[unknown] ([unknown])", 1, "[unknown]", "[unknown]"),
    (" ()", 1, "[unknown]", "[unknown]"),
    ("[unknown] (/bin/app)", 1, "[app]", "app"),
    ("(/bin/app)", 1, "[app]", "app"),
    ("time ([vdso])", 1, "time", "[vdso]"),
    ("f ([kernel.kallsyms])", 0xc1000000, "f_[k]", "[kernel.kallsyms]"),
    ("f (/usr/lib/debug/boot/vmlinux-5.4.0)", KERNEL, "f_[k]", "[kernel.kallsyms]"),
    ("f (/lib/modules/5.4/snd-hda.ko.xz)", KERNEL, "f_[k]", "[snd_hda]"),
    ("f ([ext4])", KERNEL, "f_[k]", "[ext4]"),
    ("f", KERNEL, "f_[k]", "[kernel.kallsyms]"),
    ("f(int)", 1, "f", "[unknown]"),
])
def test_frames(read, text, address, stack, module):
    db = read(f"{head()}\n\t{address:16x} {text}\n\n{head(width=16)} {address:16x} {text}\n")
    assert db.column("SELECT module FROM perf_script") == [module] * 2
    assert stack is None or db.column("SELECT stack FROM perf_script") == [stack] * 2


@pytest.mark.parametrize("inlines, stack", [(0, "start;start;main"), (1, "start;start;main;middle;inner")])
@pytest.mark.parametrize("has_lines", [False, True])
def test_inlined_functions_are_frames_as_in_a_recording(read, either_source, inlines, stack, has_lines):
    def inlined(name, address):
        return frame(name, None, address) + ("\n  a.h:3" if has_lines else "") + " (inlined)"

    db = read(sample(inlined("inner", 5), inlined("middle", 5), frame("main", address=5) + "\n  a.c:9" * has_lines,
                     inlined("start", 9), inlined("start", 9)), inlines=inlines)
    assert db.column("SELECT stack FROM perf_script") == [stack]
    assert "--no-inline" in db.health("symbols", "advice")[0][0]
    lines = db.rows("SELECT source_file, line FROM perf_report_by('line') WHERE self_samples")
    assert lines == [("a.h", 3) if has_lines else (None, None)]


@pytest.mark.parametrize("tail, stack, addr", [
    (f"{0xabc:16x}{IP}", "main", 0xabc),
    (f"{0xabc:16x} table+0x4 (/bin/app){IP}", "main", 0xabc),
    (f"{0xabc:16x} table+0x4 (/bin/app)", None, 0xabc),
    (f"{0xabc:16x}{0x42:16x} |OP LOAD|LVL L1 hit|SNP None|TLB N/A|LCK No{30:16}{IP}{0x5000:16x} 4K", "main", 0xabc),
    (f"  call  {'':16}{IP} => {0x2000:16x} other (/bin/app)", "main", None),
    (f"{IP} ABI:2    AX:0x1    BX:0x2  0x10/0x20/P/-/-/0  ilen: 1 insn: c3", "main", None),
    (f"{IP} main+0x1/work+0x2/P/-/-/0 ", "main", None),
    (f"{IP} a new column", "main", None),
    (f" {0x123456:16x}", "[unknown]", None),
])
def test_columns_around_the_frame(read, tail, stack, addr):
    db = read(head(event="page-faults", width=16) + tail + "\n")
    assert db.rows("SELECT period, stack, perf_sample_field(sample_id, 'addr') FROM perf_script") == [
        (1000, stack, addr)]


@pytest.mark.parametrize("columns, period", [("app 19244/19244", 1), (f"{'app':>16} {77:10}", 77), ("[001]", 1),
                                             (f"{'app':>16} 19244", 1), (f"{'app':>16}     1.000000: {77:10}", 77)])
@pytest.mark.parametrize("addr", [0, 0x601040])
@pytest.mark.parametrize("ending", ["", f" {0x1000:16x} main"])
def test_a_data_address_is_neither_a_period_nor_a_weight(read, columns, period, addr, ending):
    db = read(f"{columns} {addr:16x}{ending}\n" * 2)
    assert db.rows("SELECT event, period, perf_sample_field(sample_id, 'addr') FROM perf_script") == [
        ("samples", period, addr)] * 2


@pytest.mark.parametrize("ending", [" ABI:2    AX:0x1 ", " 0x10/0x20/P/-/-/0 ", " ilen: 1 insn: c3", f"{0x5000:16x}",
                                    " 4K", "\t IPC: 0.50 (1/2) ", "\n|12       return 0;"])
def test_columns_after_a_chain(read, ending):
    assert read(f"{head()}\n{frame()}\n{ending}\n" * 2).column("SELECT stack FROM perf_script") == ["main"] * 2


@pytest.mark.parametrize("trace, fields", [
    ("prev_comm=Web Content prev_pid=1 prev_state=R+ ==> next_comm=42 next_prio=-1",
     {"prev_comm": "Web Content", "prev_pid": 1, "prev_state": "R+", "next_comm": "42", "next_prio": -1}),
    ("runtime=12 [ns] target_cpu=001 site=0x10 ptr=0000000012345678 mode=0644",
     {"runtime": 12, "target_cpu": 1, "site": 16, "ptr": "0000000012345678", "mode": "0644"}),
    ('(4005d0) path="/a b=\\c" n=3', {"path": "/a b=\\c", "n": 3}),
    ("NR 1 (1, ffffffffffffffff, 0)", {"text": "NR 1 (1, ffffffffffffffff, 0)"}),
    ("work ffff888012345678 on cpu 1", {"text": "work ffff888012345678 on cpu 1"}),
])
@pytest.mark.parametrize("ending, stack", [("", None), (IP, "main"), ("\n" + frame(), "main")])
def test_tracepoints(read, trace, fields, ending, stack):
    (event, found, found_stack), = read(f"app   100 [001]     1.000000: net:rx: {trace}{ending}\n").rows(
        "SELECT event, fields, stack FROM perf_script")
    assert (event, json.loads(found), found_stack) == ("net:rx", fields, stack)


def test_the_header_and_other_records(read, either_source):
    db = read(EVERYTHING)
    facts = dict(db.rows("SELECT name, coalesce(str_value, int_value) FROM metadata"))
    assert facts.items() >= {"hostname": "web 1", "arch": "aarch64", "system_release": "4.13.0", "cpu_count": 8,
                             "perf_version": "4.13.1", "memory_kb": 8058796}.items()
    assert db.rows("SELECT comm, pid, tid, cpu_mode, stack FROM perf_script") == [
        ("app", 99, 100, "kernel", "[unknown];lone;f<int>;a::b;disk_[k];read_[k]"),
        (None, 99, 101, "user", "JS:*run"), ("app", 99, 100, "user", "main"), ("worker 1", None, 102, "kernel", None)]
    assert db.health("lost", "samples") == [(3,)]
    assert db.health("sched", "subject") == [("perf script",)]


def test_only_the_header_can_name_an_event_that_is_not_printed(read):
    line = f"app   100     1.000000:          5 {IP}\n"
    assert read(HEADER + line).rows("SELECT event, period FROM perf_script") == [("cycles", 5)]
    assert read(HEADER).rows("SELECT event, samples FROM perf_event") == [("cycles", 0)]
    with pytest.raises(sqlite3.OperationalError, match=r"cycles:u and cs.*-F \+event"):
        read(HEADER + "# event : name = cs, , type = 1, config = 0x3\n" + line)


def test_numbers_of_samples_are_not_merged_with_periods(db, tmp_path):
    (tmp_path / "a.txt").write_text(sample(frame(), event="cpu-clock"))
    (tmp_path / "b.txt").write_text(f"app   100     1.000000: cpu-clock: {IP}\n")
    db.attach(tmp_path / "*.txt", merge=1)
    assert db.rows("SELECT unit, total_period FROM perf_event") == [("ns", 1000), ("count", 1)]


@pytest.mark.parametrize("change", [
    lambda text: text.replace("\n", "\r\n"), lambda text: "\ufeff" + text, str.rstrip, str.expandtabs,
    lambda text: text.replace("\t", " "), lambda text: text.replace(" \n", "\n"), lambda text: "\n\n" + text + "\n\n",
    lambda text: "\n".join(" ".join(line.split()) for line in text.splitlines())])
def test_the_way_it_was_saved_does_not_matter(read, change):
    text = sample(frame("read", "[kernel.kallsyms]", KERNEL), frame("add"), frame()) + sample(frame(), comm="b 2")
    assert read(change(text)).rows(ROWS) == [("app", None, 100, None, 10**9, 1000, "cycles", "main;add;read_[k]", None),
                                             ("b 2", None, 100, None, 10**9, 1000, "cycles", "main", None)]


@pytest.mark.parametrize("warning", [
    "Failed to open /lib/a b.so, continuing without symbols\n", "Warning:\n2 out of order events recorded.\n",
    "Warning:\nProcessed 9 events and lost 1 chunks!\n\nCheck IO/CPU overload!\n\n"])
def test_a_warning_may_come_at_any_byte(read, warning):
    text = sample(frame("work"), frame()) * 2
    expected = read(text).rows(ROWS)
    for at in range(len(text) // 2, len(text) + 1):
        assert read(text[:at] + warning + text[at:]).rows(ROWS) == expected, at


@pytest.mark.parametrize("line, cause", [
    ("hello, world", "neither a frame nor a sample"), (head(period=-5), "neither"), (head(period=2**64), "neither"),
    (head(time="1.0x0000"), "neither"), (head(time="99999999999.000000"), "neither"),
    ("app   100     1.000000: cycles:u: ", "columns differ"), (frame(), "belongs to no sample"),
    ("\tmain (/bin/app)", "does not begin with an address"), ("a\0b", "NUL")])
def test_an_unreadable_line(read, line, cause):
    text = sample(frame()) + line + "\n" + sample(frame())
    with pytest.raises(sqlite3.OperationalError, match=f"line 4 of '.*perf0.data': .*{cause}.*salvage=1"):
        read(text)
    db = read(text, salvage=1)
    assert db.rows("SELECT period, stack FROM perf_script") == [(1000, "main")] * 2
    assert "line 4" in db.health("truncated", "advice")[0][0]


@pytest.mark.parametrize("text, number", [
    (sample(frame()) + f"{head()}\n{frame()[:-4]}", 5), (f"{head()}{IP}\n{head()}{IP[:-15]}", 2),
    (f"{IP}\n{IP}\nhello\n", 3), (f"{IP}\n{IP}\n\n{IP}\n", 4), (f"app \n{frame()}\nhello\n{frame()}\n", 3)])
def test_what_is_cut_or_ambiguous_is_refused(read, text, number):
    with pytest.raises(sqlite3.OperationalError, match=f"line {number} of"):
        read(text)


def test_lines_that_end_in_cr_alone_are_refused(read):
    with pytest.raises(sqlite3.OperationalError, match="end in CR alone"):
        read(sample(frame()).replace("\n", "\r") * 2)


@pytest.mark.parametrize("text", ["[    0.000000] Linux version 6.1\n", "name: value\nother: 1.5\n", "hello\n",
                                  "12:00:01.123456: started\n", f"try:\n{'':20}a = f(1)\n", f"x\n{2024:20}\nx y\n",
                                  "\1\2\n" + sample(frame()),
                                  "package Tie::Hash; use warnings;\n    sub DELETE { \n",
                                  "var large = []float64{ // powers\n\t1234567891234567 << 180,\n",
                                  'if(CPACK_NUGET_PACKAGE_DEBUG)\n  message("CPack:Debug: name=x")\n'])
def test_other_text_is_not_taken_for_it(read, text):
    with pytest.raises(sqlite3.OperationalError, match="is not a perf.data file"):
        read(text)


@pytest.mark.parametrize("text", [
    lambda size: "".join(sample(frame(f"f{i}", f"/{i}.so"), frame(), tid=i, event="xy"[i % 2]) for i in range(size)),
    lambda size: sample(*(frame(f"f{i}", "inlined") for i in range(size)), *[frame()] * size),
    lambda size: "".join(f"a {i} 1.000000: net:rx: n={i}\n" for i in range(size))])
def test_work_grows_with_the_text(meter, tmp_path, text):
    assert meter.excess_of_attaching(tmp_path, text(2000).encode(), text(20000).encode()) == []


def test_memory_does_not_grow_with_repeated_stacks(read, sqlite_library):
    text = sample(*(frame(f"function_{'x' * 200}{i}") for i in range(100))) * 1000
    before = sqlite_library.sqlite3_memory_used()
    sqlite_library.sqlite3_memory_highwater(1)
    assert read(text).value("SELECT count(*) FROM perf_sample") == 1000
    assert sqlite_library.sqlite3_memory_highwater(0) - before < len(text) / 4


@SAMPLES.each_of_kind("perf-script")
def test_texts_of_other_versions(serve, entry):
    db, expected = serve(SAMPLES.path(entry["file"])), entry["expected"]
    assert db.rows("SELECT count(*), min(ts), max(ts), sum(depth + 1) FROM perf_sample "
                   "LEFT JOIN stack_profile_callsite c ON c.id = callsite_id") == [
        (expected["samples"], expected["first_ts"], expected["last_ts"], expected["frames"])]
    assert db.rows("SELECT name, samples, total_period FROM perf_event") == [
        (event["name"], event["samples"], event.get("period", event["samples"])) for event in expected["events"]]
    comms = dict(db.rows("SELECT comm, count(*) FROM perf_script GROUP BY 1"))
    assert comms.items() >= dict(expected["top_comms"]).items()
