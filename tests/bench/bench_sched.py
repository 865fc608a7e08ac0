"""The thread report of a million context switches, beside perf sched timehist; then a thousand critical paths."""
import subprocess
from pathlib import Path

from harness import Command, check, measure_in_turns, perfsql, print_row
from reference import Reference

SWITCHES = 1_000_000
REPORT = "SELECT * FROM perf_thread_report;"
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
    commands: dict[str, Command] = {
        "perf sched timehist -s": ["perf", "sched", "timehist", "-s", "-i", path],
        "attach and perf_thread_report": perfsql(path, REPORT),
        "attach and sum thread_state": perfsql(path, SUMS),
        "the sums and 1,000 paths": perfsql(path, SUMS + PATHS)}
    costs = measure_in_turns(*commands.values())
    print_row("", "CPU ms", "peak MB")
    for label, cost in zip(commands, costs):
        print_row(label, f"{cost.cpu_seconds * 1e3:.0f}", f"{cost.peak_bytes / 1e6:.0f}")
    theirs, report, sums, with_paths = (cost.cpu_seconds for cost in costs)
    return all([check("report / timehist", report / theirs, 0.6), check("paths / sums", with_paths / sums - 1, 0.5)])
