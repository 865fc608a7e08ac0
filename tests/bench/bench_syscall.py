"""A summary by name of a million system-call events, beside perf trace -s and beside a quarter as many."""
import subprocess
from pathlib import Path

from harness import ROOT, Command, check, measure_in_turns, perfsql, print_row
from reference import Reference

EVENTS, EVENTS_IN_A_ROUND = 1_000_000, 8
SUMMARY = "SELECT name, count(*), count(error), sum(dur) FROM perf_syscall GROUP BY name ORDER BY 4 DESC"
WITH_EXTREMES = SUMMARY.replace(" FROM", ", min(dur), max(dur) FROM")


def recording(folder: Path, events: int) -> Path:
    path, program = folder / f"syscalls-{events}.data", folder / "syscalls"
    if not path.exists():
        subprocess.check_call(["cc", "-O2", "-pthread", ROOT / "tests/workloads/syscalls.c", "-o", program])
        subprocess.check_call(["perf", "record", "-q", "-N", "-m", "16384", "-o", path, "-e", "raw_syscalls:*",
                               "--", program, str(events // EVENTS_IN_A_ROUND)])
    return path


def run(reference: Reference) -> bool:
    large, small = (recording(reference.recording.parent, events) for events in (EVENTS, EVENTS // 4))
    commands: dict[str, Command] = {
        "perf trace -s": ["perf", "trace", "-i", large, "-s", "-o", large.with_suffix(".txt")],
        "attach and sum perf_syscall": perfsql(large, SUMMARY),
        "the same, of a quarter of the events": perfsql(small, SUMMARY),
        "all events, with min and max too": perfsql(large, WITH_EXTREMES),
        "attach alone": perfsql(large, "SELECT max(id) FROM perf_sample")}
    costs = measure_in_turns(*commands.values())
    print_row("", "CPU ms", "peak MB")
    for label, cost in zip(commands, costs):
        print_row(label, f"{cost.cpu_seconds * 1e3:.0f}", f"{cost.peak_bytes / 1e6:.0f}")
    theirs, ours, quarter, *_ = (cost.cpu_seconds for cost in costs)
    return all([check("summary / perf trace", ours / theirs, 0.5), check("all / a quarter", ours / quarter, 5)])
