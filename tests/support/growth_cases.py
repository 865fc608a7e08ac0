"""The queries that test_growth.py runs besides those in the docs.

Add a new table to KEYS, and a new entry of the SQL library to LIBRARY.
"""
import itertools
import re
import sqlite3

# A user's own table, with a row for each round of the profile and no index.
REQUEST = """CREATE TABLE request AS
    SELECT CAST(row_number() OVER () AS INTEGER) AS id, tid, ts AS start_ns, CAST(ts + 2000 AS INTEGER) AS end_ns, utid,
      sample_id, callsite_id, function, stack_hash, 'GET' AS method
    FROM perf.perf_script WHERE event = 'branches'"""

# For each table, a filter that keeps many rows, and the columns to join on, written as kind=column. Columns of the same
# kind are joined with each other. Each value is in only a few rows, so a join's result grows in proportion to the
# profile.
KEYS = {
    "request": ("method = 'GET'", "sample=sample_id utid=utid tid=tid callsite=callsite_id function=function "
                                  "hash=stack_hash ts=start_ns"),
    "perf_sample": ("cpu = 0", "sample=id utid=utid callsite=callsite_id ts=ts cgroup=cgroup_id"),
    "perf_script": ("process = 'app'", "sample=sample_id utid=utid tid=tid callsite=callsite_id function=function "
                                       "hash=stack_hash ts=ts comm=comm module=module stack=stack path=cgroup"),
    "perf_report": ("event = 'cpu-clock'", "function=function module=module"),
    "perf_call": ("event = 'cpu-clock'", "function=callee function=caller"),
    "perf_stack": ("user_function NOT NULL", "callsite=callsite_id function=function hash=stack_hash stack=stack"),
    "perf_frame": ("is_kernel = 0", "callsite=callsite_id function=function"),
    "perf_branch": ("position = 0", "sample=sample_id function=from_function function=to_function"),
    "perf_memory": ("op = 'load'", "sample=sample_id utid=utid ts=ts function=function line=cache_line"),
    "perf_cache_line": ("loads > 0", "line=cache_line"),
    "perf_stream": ("event = 'cpu-clock'", "rank=rank"),
    "stack_profile_callsite": ("depth = 3", "callsite=id callsite=parent_id frame=frame_id"),
    "stack_profile_frame": ("name NOT NULL", "frame=id function=name mapping=mapping symbols=symbol_set_id"),
    "stack_profile_mapping": ("start > 0", "mapping=id"),
    "stack_profile_symbol": ("inlined = 0", "symbols=symbol_set_id"),
    "thread": ("is_idle = 0", "utid=utid tid=tid comm=name upid=upid"),
    "process": ("name = 'app'", "upid=upid"),
    "sched": ("cpu = 0", "utid=utid ts=ts"),
    "perf_sched_slice": ("cpu = 0", "slice=id"),
    "sched_slice": ("cpu = 0", "slice=id"),
    "perf_ftrace_event": ("name = 'sched_switch'", "trace=id"),
    "ftrace_event": ("name = 'sched_switch'", "trace=id args=arg_set_id"),
    "perf_args": ("key = 'prev_pid'", "args=arg_set_id"),
    "args": ("key = 'prev_pid'", "args=arg_set_id"),
    "thread_state": ("state = 'S'", "utid=utid ts=ts sample=sample_id state=id state=waker_id"),
    "perf_thread_report": ("state = 'S'", "utid=utid tid=tid"),
    "perf_syscall": ("name = 'read'", "sample=sample_id utid=utid ts=ts"),
    "counter": ("track_id = 0", "sample=sample_id ts=ts"),
    "perf_sample_counters": ("is_idle = 0", "sample=sample_id utid=utid ts=ts callsite=callsite_id"),
    "perf_cgroup": ("id > 0", "cgroup=id path=path"),
    "perf_health": ("topic = 'symbols'", "module=subject"),
}
# In these tables one value of the kind is in many rows. A join of two of them has a quadratic result, so is left out.
COMMON_VALUES = {"module": ["perf_script", "perf_report"], "mapping": ["stack_profile_frame"],
                 "function": ["perf_script", "perf_frame", "perf_stack", "perf_call"]}
# The tables whose number of rows does not grow with the profile.
SMALL_TABLES = "perf_event perf_session metadata trace_bounds perf_file perf_counter_track perf_stat".split()
SMALL_TABLES += ["perf_cpu", "perf_any_counter_track", "perf_cpu_counter_track"]
# For each table of intervals, its start and its end.
INTERVALS = {"request": ("start_ns", "a.end_ns"), "sched": ("ts", "a.ts + a.dur")}


def columns(table):
    return [key.split("=") for key in KEYS[table][1].split()]


def joins():
    """Each pair of columns is joined three times: without a filter, and with the filter of either table."""
    conditions = [(a, b, f"a.{left} = b.{right}") for a, b in itertools.combinations_with_replacement(KEYS, 2)
                  for kind, left in columns(a) for other, right in columns(b)
                  if kind == other and not (a in COMMON_VALUES.get(kind, ()) and b in COMMON_VALUES[kind])]
    conditions += [(a, b, f"b.{column} BETWEEN a.{start} AND {end}") for a, (start, end) in INTERVALS.items()
                   for b in KEYS for kind, column in columns(b) if kind == "ts" and b != "request"]
    return [f"SELECT count(*) AS yielded FROM {a} a JOIN {b} b ON {condition}{where}" for a, b, condition in conditions
            for where in ["", f" WHERE a.{KEYS[a][0]}", f" WHERE b.{KEYS[b][0]}"]]


def is_promised_in_a_saved_file(join):
    """Whether the join must be fast on a saved file attached as a plain database. docs/saving.md has exceptions."""
    a, b, condition = re.search(r"FROM (\w+) a JOIN (\w+) b ON (.*)", join).groups()
    if "BETWEEN" in condition:
        return b in ("perf_sample", "perf_script", "sched") and "WHERE" not in condition
    if "WHERE" in condition and (b == "perf_branch" and "function" in condition or "a.cpu" in condition):
        return False
    if sqlite3.sqlite_version_info >= (3, 53) and a == "perf_script" and "b.state" in condition:
        return False
    is_computed = re.match(r"a\.(tid|comm|stack|cgroup|\w*function) ", condition)
    return not (is_computed and {a, b} <= {"perf_script", "perf_branch", "perf_stack"})


EACH = "(SELECT perf_selection(id) FROM perf_sample WHERE ts BETWEEN r.start_ns AND r.end_ns)"
FOR_EACH_REQUEST = {
    "perf_report": f"SELECT self_pct FROM request r, perf_report({EACH})",
    "perf_report_by": f"SELECT self_pct FROM request r, perf_report_by('comm,ts/1us,function,line', {EACH})",
    "perf_call": f"SELECT callee FROM request r, perf_call({EACH})",
    "perf_callees": f"SELECT tree FROM request r, perf_callees(NULL, {EACH})",
    "perf_callers": f"SELECT tree FROM request r, perf_callers(NULL, {EACH})",
    "perf_annotate": f"SELECT address FROM request r, perf_annotate('worker_main', {EACH})",
    "perf_source": f"SELECT line FROM request r, perf_source('worker_main', {EACH})",
    "perf_cache_line": f"SELECT data_symbol FROM request r, perf_cache_line({EACH})",
    "perf_stream": f"SELECT stream FROM request r, perf_stream({EACH})",
    "perf_diff": f"SELECT delta_pct FROM request r, perf_diff('perf', 'perf', {EACH}, {EACH}) d",
    "perf_span": "SELECT s.key FROM request r JOIN perf_span('sched:sched_waking', 'sched:sched_switch', 'tid') s "
                 "ON s.utid = r.utid AND s.ts BETWEEN r.start_ns AND r.end_ns",
    "perf_critical_path": "SELECT p.dur FROM request r, perf_critical_path(r.utid, r.start_ns, 2000) p",
}

SAMPLES = "(SELECT callsite_id, 2 AS value FROM perf_sample)"
EDGES = "(SELECT parent_id AS source_node_id, id AS dest_node_id, 1 AS edge_weight FROM stack_profile_callsite)"
STARTS = "(SELECT id AS node_id FROM stack_profile_callsite WHERE parent_id IS NULL)"
TOPS = "(SELECT id, 0 AS n FROM stack_profile_callsite WHERE parent_id IS NULL)"
WAKES = "(SELECT id AS source_node_id, waker_id AS dest_node_id, id - waker_id AS edge_weight FROM _wakeup_graph)"
ROOTS = "(SELECT id AS root_node_id, 8 AS capacity, 8 AS root_target_weight FROM _wakeup_graph)"
SLICES = "(SELECT id, ts, dur, utid FROM sched WHERE dur > 0)"
NESTED = (f"_intervals_merge_root_and_children!({SLICES}, "
          "(SELECT id AS root_id, -1 - id AS id, id AS parent_id, ts + 1 AS ts, 5 AS dur FROM sched))")

# For each entry of the library, either a whole query, or the text that follows the entry's name in a FROM clause.
LIBRARY = {
    "cast_int": "SELECT cast_int!(ts) FROM perf_sample",
    "metasql_unparenthesize_exprlist": "SELECT metasql_unparenthesize_exprlist!((id, ts)) FROM perf_sample",
    **{name: f"SELECT {name}(ts) FROM perf_sample" for name in ("to_monotonic", "to_realtime", "abs_time_str")},
    "cast_double": "SELECT cast_double!(ts) FROM perf_sample",
    "cast_string": "SELECT cast_string!(ts) FROM perf_sample",
    **{name: f"SELECT {name}() FROM perf_sample" for name in ["trace_start", "trace_end", "trace_dur"]},
    **{name: f"SELECT {name}(id, 'CPU_CYCLES') FROM perf_sample"
       for name in ["linux_perf_counter_for_sample", "_linux_perf_counter_run", "_linux_perf_counter_rise"]},
    **{f"time_{way}_{unit}": f"SELECT time_{way}_{unit}(id) FROM perf_sample"
       for way in ["from", "to"] for unit in ["ns", "us", "ms", "s", "min", "hours", "days"]},
    "_callstacks_reached": f"!({SAMPLES})",
    "_callstacks_for_stack_profile_samples": f"!({SAMPLES})",
    "_callstacks_with_self": f"!({SAMPLES}, max(value), most)",
    "_callstacks_for_callsites": f"!({SAMPLES})",
    "_callstacks_for_callsites_weighted": f"!({SAMPLES})",
    "_callstacks_self_to_cumulative": "!((SELECT id, parent_id, 1 AS self_count FROM stack_profile_callsite))",
    "_perf_callsites_for_samples": f"!({SAMPLES})",
    "linux_perf_samples_summary_tree": "",
    "linux_perf_sample_with_counters": "",
    "linux_perf_counter_delta_for_sample":
        "SELECT linux_perf_counter_delta_for_sample!(id, 'CPU_CYCLES') FROM perf_sample",
    "graph_reachable_dfs": f"!({EDGES}, {STARTS})",
    "graph_reachable_bfs": f"!({EDGES}, {STARTS})",
    "_graph_search": f"!(graph_reachable_bfs, {EDGES}, {STARTS})",
    "graph_next_sibling":
        "!((SELECT id AS node_id, parent_id AS node_parent_id, id AS sort_key FROM stack_profile_callsite))",
    "graph_reachable_weight_bounded_dfs": f"!({WAKES}, {ROOTS}, TRUE)",
    "graph_dominator_tree": "!((SELECT coalesce(parent_id, -1) AS source_node_id, id AS dest_node_id "
                            "FROM stack_profile_callsite), -1)",
    "tree_structural_partition_by_group": "!((SELECT id, coalesce(parent_id, -1) AS parent_id, frame_id AS group_key "
                                          "FROM stack_profile_callsite UNION ALL SELECT -1, NULL, 0))",
    "_tree_reachable_ancestors_or_self": "!(stack_profile_callsite, (SELECT id FROM stack_profile_callsite))",
    "_graph_scan": f"!({EDGES}, {TOPS}, (n), (SELECT id, n + 1 FROM $table))",
    "_graph_aggregating_scan": f"!({EDGES}, {TOPS}, (n), (SELECT id, sum(n) FROM $table GROUP BY id))",
    "_graph_scan_with": f"!({EDGES}, {TOPS}, (n), "
                        "(SELECT id, depth FROM $table JOIN stack_profile_callsite USING (id)), 1)",
    "_critical_path": f"!({WAKES}, {ROOTS})",
    "_critical_path_intervals": f"!({WAKES}, {ROOTS}, _wakeup_graph)",
    "_interval_intersect": f"!(({SLICES}, {SLICES}), (utid))",
    "_interval_intersect_single": f"!(trace_start(), trace_dur(), {SLICES})",
    "interval_self_intersect": f"!({SLICES})",
    "intervals_overlap_count": f"!({SLICES}, ts, dur)",
    "intervals_overlap_count_by_group": f"!({SLICES}, ts, dur, utid)",
    "_interval_merge": f"!({SLICES}, TRUE, (utid), 0)",
    "interval_merge_overlapping": "!((SELECT ts, 1 AS dur FROM sched), 0)",
    "interval_merge_overlapping_partitioned": f"!({SLICES}, (utid))",
    "_intervals_merge_root_and_children": f"SELECT * FROM {NESTED}",
    "_intervals_flatten": f"!({NESTED})",
    "_intervals_merge_root_and_children_by_intersection":
        f"!({SLICES}, (SELECT *, NULL AS parent_id FROM thread_state), utid)",
    "_intervals_overlap_in_table": f"!({SLICES})",
    "_interval_intersect_with_col_names": f"!({SLICES}, id, ts, dur, {SLICES}, id, ts, dur, (utid))",
    "_intervals_fill_gaps": f"!((utid), (id), {SLICES})",
    "_interval_create": "!(perf_sample, sched)",
    "counter_leading_intervals": "!(counter)",
    "cpu_profiling_samples": "",
    "cpu_profiling_summary_tree": "",
    "linux_perf_samples_under": "('worker_main')",
    "linux_perf_samples_in": f"!({SLICES})",
    "_linux_perf_thread_spans": f"!({SLICES})",
    "linux_perf_sleeps": "",
    "linux_perf_off_cpu_selection": "SELECT * FROM perf_report(linux_perf_off_cpu_selection())",
    "linux_perf_off_cpu_selection_in": "SELECT * FROM perf_report(linux_perf_off_cpu_selection_in!(thread_state))",
    "linux_perf_ratio_by_function": "('branches', 'cpu-clock')",
    "linux_perf_ipc_by_function": "",
    "_wakeup_graph": "",
    "_executing_span_start": "",
    "_executing_span_at": "SELECT _executing_span_at!(p.utid, p.ts) FROM perf_sample p",
    "_thread_executing_span_critical_path": "(2, trace_start(), trace_dur())",
    "_critical_path_by_intervals": "!((SELECT utid, start_ns AS ts, 2000 AS dur FROM request), _wakeup_graph)",
    **dict.fromkeys(["sched_with_thread_process", "sched_time_in_state_for_thread", "sched_percentage_of_time_in_state",
                     "sched_previous_runnable_on_thread", "sched_latency_for_running_interval",
                     "sched_runnable_thread_count", "sched_uninterruptible_sleep_thread_count",
                     "sched_active_cpu_count"], ""),
    "_sched_thread_count": "SELECT * FROM _sched_thread_count!('S')",
    "_sched_window_end": "SELECT _sched_window_end!(ts, dur) FROM sched",
    **{name: f"SELECT s.* FROM request r, {name}(r.start_ns, 2000, r.utid) s" for name in [
        "sched_time_in_state_for_thread_in_interval", "sched_time_in_state_and_cpu_for_thread_in_interval"]},
    "sched_time_in_state_for_cpu_in_interval":
        "SELECT s.* FROM request r, sched_time_in_state_for_cpu_in_interval(0, r.start_ns, 2000) s",
    "sched_state_to_human_readable_string": "SELECT sched_state_to_human_readable_string(state) FROM thread_state",
    "sched_state_io_to_human_readable_string":
        "SELECT sched_state_io_to_human_readable_string(state, io_wait) FROM thread_state",
    **dict.fromkeys(["cpu_frequency_counters", "cpu_idle_counters", "cpu_utilization_per_second", "_cpu_busy_stay",
                     "_cpu_count", "_cpu_cycles_per_thread_and_cpu", "cpu_cycles", "cpu_cycles_per_cpu",
                     "cpu_cycles_per_process", "cpu_cycles_per_thread"], ""),
    "_cpu_cycles_columns": "SELECT _cpu_cycles_columns!() FROM _cpu_cycles_per_thread_and_cpu",
    "_cpu_utilization_per_period": f"!(trace_dur() / 50, {SLICES})",
    "cpu_utilization_per_period": "(trace_dur() / 50)",
    "cpu_process_utilization_per_period":
        "SELECT u.* FROM process p, cpu_process_utilization_per_period(100000000, p.id) u",
    "cpu_process_utilization_per_second": "SELECT u.* FROM process p, cpu_process_utilization_per_second(p.id) u",
    "cpu_thread_utilization_per_period":
        "SELECT u.* FROM thread t, cpu_thread_utilization_per_period(100000000, t.id) u",
    "cpu_thread_utilization_per_second": "SELECT u.* FROM thread t, cpu_thread_utilization_per_second(t.id) u",
}

# The first join has a partition for each request. A partition's work must not grow with all the rows of the other side.
SPAN_JOINS = [
    "CREATE TEMP VIEW served AS SELECT id, start_ns AS ts, 2000 AS dur, sample_id + 0 AS sample FROM request",
    "CREATE TEMP VIEW slot AS SELECT start_ns AS ts, lead(start_ns) OVER (ORDER BY start_ns) - start_ns AS dur "
    "FROM request",
    "CREATE TEMP VIEW state AS SELECT ts, dur, utid, state FROM thread_state",
    "CREATE TEMP VIEW ran AS SELECT ts, dur, utid, cpu FROM sched WHERE utid",
    "CREATE VIRTUAL TABLE temp.cut USING SPAN_JOIN(served PARTITIONED id, slot)",
    "CREATE VIRTUAL TABLE temp.kept USING SPAN_LEFT_JOIN(served PARTITIONED id, slot)",
    "CREATE VIRTUAL TABLE temp.either USING SPAN_OUTER_JOIN(state PARTITIONED utid, ran PARTITIONED utid)",
    "CREATE VIRTUAL TABLE temp.bucket USING __intrinsic_window(0, 1000000000000, 1000)",
    *(f"SELECT * FROM {name}" for name in ("cut", "kept", "either")),
    *(f"SELECT * FROM request r {join} cut c ON {condition}" for join in ("JOIN", "LEFT JOIN", "CROSS JOIN")
      for condition in ("c.id = r.id", "c.sample = r.sample_id", "c.ts BETWEEN r.start_ns AND r.end_ns")),
    "SELECT (SELECT sum(dur) FROM cut WHERE sample = r.sample_id) FROM request r",
    "SELECT * FROM request r JOIN bucket b ON b.ts BETWEEN r.start_ns AND r.end_ns",
]


def library_queries(name):
    """An entry's queries. A table is also joined to a user's table, since SQLite might compute it for each row."""
    use = LIBRARY[name]
    if name.startswith("intervals_overlap_count"):  # SQLite 3.40 needs an index on the user's table for this join.
        return [f"SELECT * FROM {name}{use}"]
    return [use] if use.startswith("SELECT") else [
        f"SELECT * FROM {name}{use}",
        f"WITH entry AS (SELECT * FROM {name}{use}) SELECT * FROM request r JOIN entry e ON e.{{first}} = r.id"]
