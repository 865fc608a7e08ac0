"""The "world": a folder of small files, and queries on them, that together reach every importer, table and function.

The tests of allocation failures, interrupts and threads run these queries, and the fuzzer starts from these files.
"""
import gzip
import struct

from . import WORKLOADS, counting, jit, memory, pprof, script_text
from .binaries import compile_binary
from .database import shell
from .perfabi import CLOCK_MONOTONIC, MISC_SWITCH_OUT, Branch, Field, Flag, Read, Record, Type
from .perfdata import KERNEL_TEXT, PID, Recording
from .perfevent import BASIC_FIELDS, BASIC_FLAGS, BranchEntry, Event, Reading
from .perffile import file_bytes, pipe_bytes
from .spans import every_kind
from .syscalls import FSTAT, READ, Calls
from .tracepoints import Power, Schedule

OPTIONS = "symfs=symfs&kallsyms=kallsyms.txt"
JIT_CODE, MODULE, STACK = 0x10000, 0xffffffffc0000000, 0x7ffd00000000


def programs(app, order="little"):
    flags = BASIC_FLAGS | Flag.USE_CLOCKID
    plain = Event("cpu-clock", Type.SOFTWARE, fields=BASIC_FIELDS | Field.CGROUP | Field.DATA_SRC, flags=flags,
                  clockid=CLOCK_MONOTONIC)
    branches = Event("branches:u", config=4, fields=BASIC_FIELDS | Field.BRANCH_STACK, branch_type=Branch.ANY)
    dwarf = Event("page-faults", Type.SOFTWARE, 2, BASIC_FIELDS | Field.REGS_USER | Field.STACK_USER,
                  regs_user_mask=0b111 << 6, stack_user_size=64)
    group = [Event(name, config=index, fields=BASIC_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
             for index, name in enumerate(["cycles", "instructions"])]
    recording = Recording(plain, branches, dwarf, *group, order=order)
    recording.groups(group)
    recording.cmdline("perf", "record", "-e", "cpu-clock", "-G", "shop")
    recording.clock_data(10**18, 0)
    recording.build_id("/app", app.build_id)
    recording.kernel_mmap()
    recording.kernel_mmap("/lib/modules/disk.ko", MODULE, 0x1000, 0)
    recording.comm("app", exec=True)
    app.map(recording, "/app")
    recording.mmap(f"/jit-{PID}.dump", 0x9000, 0x1000)
    recording.mmap("//anon", JIT_CODE, 0x1000)
    recording.cgroup(7, "/shop")
    recording.topology(0, 1)
    recording.namespaces(4, 0xeffffffb)
    recording.fork(pid=101)
    main, leaf = app["main"] + 8, app["checksum"]
    for step in range(1, 4):
        recording.sample([leaf + 16 * step, main], [MODULE + 4, KERNEL_TEXT + 0x104], cgroup=7, period=step,
                         data_src=step)
        recording.sample([JIT_CODE + 4, JIT_CODE + 0x104, main], pid=101 - step % 2)
        recording.sample([leaf], event=branches, branches=[BranchEntry(main, leaf, step)] * step)
        recording.sample(event=dwarf, ip=leaf, regs_user=[0, STACK, leaf], stack_user=struct.pack("<2Q", main, 0))
        recording.sample([main], event=group[0], readings=[Reading(step * 10, event.ids[0]) for event in group])
    recording.lost(2)
    recording.throttle()
    recording.exit(pid=101)
    return recording


def schedule():
    events = Schedule()
    for start in 1000, 2000:
        events.switch(start, 0, 1, "S", 2)
        events.wake(start + 100, 0, 2, 1)
        events.switch(start + 200, 0, 2, "R+", 1)
    events.recording.switch(pid=3)
    return events.recording


def power():
    changes = Power()
    for time, name in enumerate(["frequency", "idle", "frequency"], 1):
        changes.set(name, time, 1, 1000 * time)
    return changes.recording


def waits():
    recording = Recording(Event("context-switches", Type.SOFTWARE, 3, period=1))
    recording.kernel_mmap()
    recording.fork(pid=2)
    recording.sample(kernel=[KERNEL_TEXT + 8, KERNEL_TEXT + 0x108])
    recording.switch(MISC_SWITCH_OUT)
    recording.switch(pid=2)
    recording.exit(pid=2)
    recording.switch()
    return recording


def system_calls():
    calls = Calls()
    calls.recording.mmap("[vdso]", 0x7ffff7000000, 0x1000, time=1)
    calls.call(10, READ, -2)
    calls.enter(20, FSTAT)
    calls.enter_fstat(21)
    calls.recording.lost(1, time=25)
    calls.exit_fstat(30)
    return calls.recording


def write(folder):
    symfs = folder / "symfs"
    symfs.mkdir(parents=True)
    app = compile_binary(symfs / "app", WORKLOADS / "frames.c", "-O2", "-g")
    (symfs / f"perf-{PID}.map").write_text(f"{JIT_CODE:x} 100 JS:*run app.js:3\n0x{JIT_CODE + 0x100:x} 0x20 start\n")
    lines = jit.lines(JIT_CODE, (0, b"app.js", 3), (8, b"\xff", 4))
    unwinding = (4, 0, struct.pack("<3Q", 24, 20, 24) + bytes(24))
    (symfs / f"jit-{PID}.dump").write_bytes(
        jit.dump(lines, unwinding, jit.load(0, 1, JIT_CODE, "hot"), jit.move(10**6, 1, JIT_CODE, 64)))
    (folder / "kallsyms.txt").write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x100:x} t do_read\n"
                                         f"{KERNEL_TEXT + 0x200:x} D data\n{MODULE:x} t disk_read\t[disk]\n")
    (folder / "perf.data").write_bytes(file_bytes(programs(app)))
    (folder / "packed.data").write_bytes(pipe_bytes(programs(app, "big"), Record.COMPRESSED))
    (folder / "go.pb.gz").write_bytes(gzip.compress(bytes(pprof.every_feature())))
    (folder / "waits.data").write_bytes(file_bytes(waits()))
    memory.write_example(folder, symfs)
    (folder / "stacks.folded").write_text("# weights\nmain;work_[j];read_[k] 12\r\nmain;[unknown] 0.5\n\n 2\n")
    (folder / "both.folded").write_text("main;work 1 2.5e1\nmain;a b 0 7\nmain -1 2\nmain;cut")
    (folder / "script.txt").write_text(script_text.EVERYTHING + "unreadable\n")
    (folder / "power.data").write_bytes(file_bytes(power()))
    (folder / "spans.data").write_bytes(file_bytes(every_kind(2)))
    (folder / "sched.data").write_bytes(file_bytes(schedule()))
    (folder / "calls.data").write_bytes(file_bytes(system_calls()))
    shell(attach("calls"), "SELECT perf_save('kept-calls.db')", cwd=folder)
    (folder / "counts.data").write_bytes(file_bytes(counting.busy()))
    shell(attach("counts"), "SELECT perf_save('kept-counts.db', 'counts')", cwd=folder)
    shell(attach(), attach("sched"), "SELECT perf_save('kept.db', 'perf'), perf_save('kept-sched.db', 'sched')",
          cwd=folder)
    shell(attach("memory"), "SELECT perf_save('kept-memory.db')", cwd=folder)
    return folder


def attach(name="perf", options=""):
    return f"SELECT perf_attach('{name}.data', '{name}', '{OPTIONS}&{options}');"


NUMBERS = "(SELECT column1 AS a, column2 AS b FROM (VALUES (1, 2), (1, 3), (3, 4)))"
SELECTION = "(SELECT perf_selection(id, 2) FROM perf_sample)"
PROFILE_TABLES = """perf_sample perf_script stack_profile_callsite stack_profile_frame stack_profile_mapping
    stack_profile_symbol perf_stack perf_frame thread process perf_event perf_session metadata trace_bounds perf_health
    perf_report perf_call counter perf_counter_track perf_sample_counters perf_cgroup perf_branch perf_stream
    perf_file""".split()


def script(text):
    return f"SELECT perfetto_exec('{text}'); SELECT * FROM perfetto_result"


# Each entry is the set-up and the SQL under test, which must be safe to run again after a failure. Together they use
# every table and function.
QUERIES = {
    "attach": ("", attach() + "SELECT stack FROM perf_script"),
    "attach inlines": ("", attach("packed", "inlines=1&threads=1") + "SELECT stack FROM perf_script"),
    "attach by URI": (f"ATTACH 'file:sched.data?vfs=perf&{OPTIONS}' AS p", "SELECT * FROM perf_script"),
    "attach saved": ("", "SELECT perf_attach('kept.db', 'perf', 'readonly=1'); SELECT stack FROM perf_script"),
    "waits": (attach("waits"), "SELECT * FROM thread_state s, perf_critical_path(s.utid, 0, -1)"),
    "saved schedule": ("ATTACH 'file:kept-sched.db?vfs=perf' AS p", "SELECT * FROM perf_critical_path(1, 0, -1)"),
    "merge": ("", f"SELECT perf_attach('pa*.data' || char(10) || 'sched.data', 'perf', '{OPTIONS}&merge=1');"
                  "SELECT stack, perf_file_id(sample_id) FROM perf_script"),
    "folded": ("", "SELECT perf_attach('*.folded', 'perf', 'merge=1&salvage=1');"
                   "SELECT * FROM perf_health; SELECT * FROM perf_diff('perf', 'perf')"),
    "script": ("", "SELECT perf_attach('script.txt', 'perf', 'salvage=1&inlines=1'); SELECT * FROM perf_script"),
    "detach": (attach(), "SELECT 1 FROM pragma_database_list WHERE CASE name WHEN 'perf' THEN perf_detach() END"),
    **{table: (attach(), f"SELECT * FROM {table}") for table in PROFILE_TABLES},
    **{table: (attach("sched"), f"SELECT * FROM {table}")
       for table in ["sched", "thread_state", "perf_thread_report", "perf_critical_path(1, 0, -1)",
                     "perf_health CROSS JOIN perf_script"]},
    **{table: (attach("sched"), f"SELECT * FROM {table}; SELECT * FROM perf_{table}")
       for table in ["sched_slice", "cpu", "ftrace_event"]},
    "args": (attach("sched"), "SELECT key, extract_arg(arg_set_id, 'pid') FROM args WHERE arg_set_id < 2;"
                              "SELECT key FROM perf_args WHERE arg_set_id = 0"),
    "CPU counters": (attach("power"), "SELECT * FROM counter c JOIN cpu_counter_track t ON t.id = c.track_id;"
                     "SELECT * FROM counter_track, perf_any_counter_track, perf_cpu_counter_track"),
    "perf_syscall": (attach("calls"), "SELECT * FROM perf_syscall"),
    "saved syscalls": ("", "SELECT perf_attach('kept-calls.db' || char(10) || 'calls.data', 'perf', 'merge=1');"
                           "SELECT * FROM perf_syscall"),
    "perf_stat": ("", attach("counts") + "SELECT * FROM perf_stat; SELECT * FROM perf_event, perf_health"),
    "saved counts": ("ATTACH 'file:kept-counts.db?vfs=perf' AS p", "SELECT * FROM perf_stat"),
    "spans": (attach("spans"), "SELECT * FROM perf_span('probe_server:parse', 'probe_server:parse__return');"
              "SELECT * FROM perf_span('block:block_rq_issue', 'block:block_rq_complete', 'tid,dev,rwbs')"),
    "lookups": (attach(), "SELECT function, count(*) FROM perf_script WHERE tid = 100 AND callsite_id IN "
                          "(SELECT callsite_id FROM perf_frame WHERE function = 'main') GROUP BY 1"),
    "access paths": (attach(), """
        SELECT 0, count(*) FROM perf_sample a CROSS JOIN perf_script b ON b.callsite_id BETWEEN a.id AND a.id + 1
        WHERE a.id IN (1, 2, 3, 5, 8)
        UNION ALL SELECT cpu, count(*) FROM perf_script WHERE event IN ('cpu-clock', 'branches:u') GROUP BY 1
        UNION ALL SELECT callsite_id, depth FROM perf_frame WHERE function IN ('main', 'checksum')"""),
    "memory": (attach("memory"), "SELECT * FROM perf_memory WHERE sample_id % 10 = 0; SELECT * FROM perf_cache_line"),
    "saved memory": ("ATTACH 'file:kept-memory.db?vfs=perf' AS p", f"SELECT * FROM perf_cache_line({SELECTION})"),
    "selection": (attach(), f"SELECT * FROM perf_report({SELECTION})"),
    "report by": (attach(options="inlines=1"),
                  "SELECT * FROM perf_report_by('ts/2us,socket,cgroup_namespace,symbol,line');"
                  f"SELECT * FROM perf_report_by('comm,cgroup', {SELECTION})"),
    "callees": (attach(options="inlines=1"),
                f"SELECT * FROM perf_callees; SELECT * FROM perf_callees('main', {SELECTION})"),
    "callers": (attach(), "SELECT * FROM perf_callers('main'); SELECT * FROM perf_callers(NULL, "
                          "(SELECT perf_selection(1)))"),
    "annotate": (attach(options="source=."), "SELECT * FROM perf_annotate('main'); SELECT * FROM perf_annotate('hot');"
                                             f"SELECT * FROM perf_source('checksum', {SELECTION})"),
    "try": (attach(), "SELECT perfsql_try('SELECT 1'), perfsql_try('SELECT * FROM gone')"),
    "scalars": (attach(), "SELECT perf_utid(100, ts), perf_wall_time(ts), perfsql_version(), trace_start(), "
                          "trace_end(), trace_dur(), linux_perf_counter_for_sample(id, 'cycles'), "
                          "perf_file_id(id), perf_sample_field(id, 'data_src'), "
                          "perf_symbol(ip, id), perf_symbol(ip + 8192, id), "
                          "perf_delta(ts) OVER (ORDER BY id) FROM perf_sample"),
    "text functions": ("", "SELECT regexp('A+', 'a', 'i'), regexp_extract('ab', 'a(.)'), str_split('a,b', ',', 1), "
                           "regexp_replace_simple('ab', 'a|b', 'c'), hash(1, 'a'), demangle('_Znwm'), to_timecode(1)"),
    "aggregates": ("", f"SELECT percentile(b, 50), value_at_max_ts(a, b) FROM {NUMBERS};"
                       f"SELECT last_non_null(hex(b)) OVER w, internal_layout(a, b) OVER w FROM {NUMBERS} "
                       "WINDOW w AS (ORDER BY a ROWS UNBOUNDED PRECEDING)"),
    "clocks": (attach() + "ATTACH 'kept.db' AS kept",
               "SELECT to_monotonic(1, 'perf'), to_realtime(1, 'perf'), abs_time_str(1, 'kept')"),
    "diff": (attach() + attach("packed"), "SELECT * FROM perf_diff('perf', 'packed')"),
    "stream diff": (attach() + attach("packed"), "SELECT * FROM perf_stream_diff('perf', 'packed')"),
    "exports": (attach(), "SELECT perf_flamegraph(stack || printf('<%.200c>', 'T'), 1, 't', 'unit=ns&reverse=1'), "
                          "perf_flamegraph_diff(stack, 1, period), hex(perf_pprof(stack, period)) FROM perf_script"),
    "attach pprof": ("", "SELECT perf_attach('go.pb.gz'); SELECT stack, comm, fields FROM perf_script"),
    "pprof export": (attach(), "SELECT hex(perf_export('pprof'))"),
    "firefox export": (attach(options="inlines=1"), f"SELECT hex(perf_export('firefox', {SELECTION}))"),
    "firefox markers": (attach("calls"), "SELECT hex(perf_export('firefox'))"),
    "chrome trace": ("", "SELECT perf_trace_json(column1 % 2, 'a', column1, 5, column2) "
                         "FROM (VALUES (1, '{}'), (3, 'x'), (8, 2), (9, NULL))"),
    "save": (attach(), "SELECT perf_save('saved.db')"),
    "saved": ("ATTACH 'kept.db' AS kept", "SELECT * FROM perf_stream_diff('kept', 'kept')"),
    "graphs": ("", f"WITH g(e, n) AS (SELECT graph_edges(a, b), graph_nodes(a) FROM {NUMBERS}) "
                   "SELECT * FROM g, graph_reachable_dfs(e, n), graph_reachable_bfs(e, n)"),
    "dominators": ("", "SELECT * FROM _graph_dominators((SELECT graph_edges(column1, column2) "
                       "FROM (VALUES (1, 2), (1, 3), (2, 4), (3, 4), (4, 2))), 1)"),
    "scan": ("", "SELECT id, value_0 FROM _graph_scan_run((SELECT graph_edges(column1, column2) "
                 "FROM (VALUES (1, 2), (1, 3), (2, 3))), (SELECT _graph_scan_rows(1, 'a')), "
                 "'SELECT id, hex(value_0) FROM _graph_scan_batch', 1)"),
    "tree partition": ("", "SELECT * FROM _tree_partition((SELECT _tree_grouped_nodes(column1, column2, column1 % 2) "
                           "FROM (VALUES (1, NULL), (2, 1), (3, 2))))"),
    "intervals": ("", f"WITH s(i) AS (SELECT interval_set(a, a, b, 'key') FROM {NUMBERS}) "
                      "SELECT ts, dur FROM s, interval_intersect(i, i)"),
    "span joins": (f"CREATE TEMP VIEW side AS SELECT -b AS ts, 1 AS dur, a, hex(b) AS name FROM {NUMBERS}", """
        CREATE VIRTUAL TABLE IF NOT EXISTS temp.bucket USING __intrinsic_window(-9, 9, 2);
        CREATE VIRTUAL TABLE IF NOT EXISTS temp.whole USING span_left_join(side PARTITIONED a, bucket);
        CREATE TEMP VIEW IF NOT EXISTS bare AS SELECT ts, dur FROM bucket;
        CREATE VIRTUAL TABLE IF NOT EXISTS temp.padded USING span_outer_join(whole PARTITIONED a, bare);
        CREATE VIRTUAL TABLE IF NOT EXISTS cut USING span_join(bare, padded PARTITIONED a);
        SELECT * FROM cut"""),
    "library": ("", "SELECT * FROM perfetto_stdlib"),
    "expand": ("", "SELECT perfetto_expand('SELECT cast_int!(1)')"),
    "definitions": ("", script("""
        CREATE OR REPLACE PERFETTO MACRO twice(x Expr) RETURNS Expr AS 2 * $x;
        CREATE OR REPLACE PERFETTO TABLE t AS SELECT twice!(1) AS a, hex(1) AS b;
        CREATE OR REPLACE PERFETTO INDEX i ON t(a);
        CREATE OR REPLACE PERFETTO FUNCTION f(x LONG) RETURNS LONG AS SELECT $x + 1;
        CREATE OR REPLACE PERFETTO FUNCTION g(x LONG) RETURNS TABLE(y LONG) AS SELECT f($x) AS y;
        SELECT * FROM t, g(a) WHERE a > 0""")),
    "own names": (attach(), script("""INCLUDE PERFETTO MODULE sched.runnable;
        DROP VIEW IF EXISTS v; CREATE VIEW v AS SELECT abs(ts) AS ts FROM sched;
        CREATE OR REPLACE PERFETTO MACRO _quote() RETURNS Expr AS 1;
        SELECT __intrinsic_stringify!(a), _quote!(), count(*) FROM sched_previous_runnable_on_thread""")),
    "modules": (attach(), script("INCLUDE PERFETTO MODULE linux.perf.samples; "
                                 "SELECT * FROM linux_perf_samples_summary_tree")),
}
