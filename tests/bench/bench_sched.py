"""Thread states of a million context switches, beside perf sched timehist; then a thousand critical paths."""
import subprocess
from pathlib import Path

from harness import check, measure, perfsql, print_row
from reference import Reference

SWITCHES = 1_000_000
SUMS = "SELECT utid, state, count(*), sum(dur) FROM thread_state GROUP BY 1, 2;"
PATHS = """WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n WHERE i < 999)
SELECT count(*) FROM n, trace_bounds JOIN perf_critical_path(1, start_ts + (end_ts - start_ts) * i / 1000, 100000)"""


def record(path: Path) -> None:
    program = path.with_suffix("")
    subprocess.check_call(["cc", "-O2", Path(__file__).with_name("ping_pong.c"), "-o", program])
    subprocess.check_call(["perf", "record", "-q", "-N", "-m", "16384", "-o", path,
                           "-e", "sched:sched_switch,sched:sched_waking,sched:sched_wakeup_new",
                           "--", "taskset", "-c", "0", program, str(SWITCHES // 2)])


def run(reference: Reference) -> bool:
    path = reference.recording.with_name("ping_pong.data")
    if not path.exists():
        record(path)
    theirs = measure(["perf", "sched", "timehist", "-s", "-i", path], 3).cpu_seconds
    ours = measure(perfsql(path, SUMS)).cpu_seconds
    with_paths = measure(perfsql(path, SUMS + PATHS)).cpu_seconds
    for label, seconds in ("perf sched timehist -s", theirs), ("attach and sum", ours), ("and 1,000 paths", with_paths):
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return all([check("sums / timehist", ours / theirs, 1 / 3), check("paths / sums", with_paths / ours - 1, 0.5)])
