-- Expected rows are from perf report --header-only, perf report --children and perf script --show-task-events.
ATTACH 'file:sched-pipeline.data?vfs=perf&symfs=symfs&kallsyms=kallsyms.txt' AS p;

-- test: the hottest functions of one event
SELECT function, module, self_samples, round(self_pct, 2), round(total_pct, 2)
FROM perf_report WHERE event = 'cpu-clock' LIMIT 4;
--> native_safe_halt|[kernel.kallsyms]|845|65.55|66.49
--> merge_segments|pipeline|119|9.23|9.39
--> _raw_spin_unlock_irqrestore|[kernel.kallsyms]|79|6.13|6.13
--> parse_request|pipeline|75|5.82|6.05

-- test: a function that only calls others has a row
SELECT self_samples, self_period, round(total_pct, 2) FROM perf_report
WHERE event = 'cpu-clock' AND function = 'worker_main';
--> 0|0|13.65

-- test: the only caller of a function
SELECT caller, round(pct, 2) FROM perf_call WHERE event = 'cpu-clock' AND callee = 'merge_segments';
--> compact_table|9.39

-- test: samples per CPU
SELECT cpu, count(*) FROM perf_script WHERE event = 'cpu-clock' GROUP BY cpu;
--> 0|429
--> 1|423
--> 2|437

-- test: threads live from their fork to their exit
SELECT tid, t.name, t.start_ts, t.end_ts FROM thread t JOIN process USING (upid)
WHERE pid = 221 AND tid > pid ORDER BY tid;
--> 223|client|40674481801|41191818479
--> 224|worker|40674922151|41192651968
--> 225|storage|40681742841|41192239300
--> 226|compactor|40682870611|41193603534

-- test: a process has the name of its last exec
SELECT child.name, parent.name FROM process child JOIN process parent ON parent.upid = child.parent_upid
WHERE child.pid = 221;
--> pipeline|perf

-- test: the mapping of the program
SELECT build_id, printf('%x %x %x', start, "end", exact_offset) FROM stack_profile_mapping WHERE name = '/bin/pipeline';
--> fb235af90d78ce800e5e7bb2337a6ba428335003|401000 48c000 1000

-- test: the header
SELECT name, str_value FROM metadata
WHERE name IN ('arch', 'cpu_model', 'hostname', 'perf_version', 'system_release') ORDER BY name;
--> arch|x86_64
--> cpu_model|QEMU Virtual CPU version 2.5+
--> hostname|guest
--> perf_version|6.1.187
--> system_release|6.1.0-59-amd64

-- test: the time of the first and last sample
SELECT start_ts, end_ts FROM trace_bounds;
--> 40663389620|41198243587

-- test: wall time
SELECT strftime('%Y-%m-%d %H:%M:%f', perf_wall_time(start_ts), 'unixepoch') FROM trace_bounds;
--> 2026-12-25 16:24:41.758

-- test: columns with two names agree
SELECT count(*) FROM perf_sample WHERE id = sample_id AND event_id = perf_session_id;
SELECT count(*) FROM thread WHERE id IS NOT utid;
SELECT count(*) FROM process WHERE id IS NOT upid;
--> 2300
--> 0
--> 0

-- test: what was not recorded is NULL
SELECT DISTINCT addr, mem_weight, cgroup_id FROM perf_sample;
--> NULL|NULL|NULL
