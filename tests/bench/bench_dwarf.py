"""A report from recorded stacks of an optimised C++ program, beside perf report, without and with inlined functions."""
import subprocess
from pathlib import Path

from bench_report import TOP_20
from harness import check, measure, perfsql, print_row
from reference import Reference


def recording(reference: Reference) -> Path:
    path = reference.recording.with_name("engine.data")
    if path.exists():
        return path
    program = path.with_suffix("")
    subprocess.check_call(["c++", "-O2", "-g", Path(__file__).with_name("engine.cc"), "-o", program])
    subprocess.check_call(["perf", "record", "-q", "-N", "-m", "8192", "-e", "cpu-clock", "-F", "3000",
                           "--call-graph", "dwarf,16384", "-o", path, "--", program, "8"])
    return path


def run(reference: Reference) -> bool:
    path = recording(reference)
    samples = int(subprocess.check_output(perfsql(path, "SELECT count(*) FROM perf_sample")))
    print(f"{samples:,} samples, {path.stat().st_size / 1e6:.0f} MB")
    print_row("", "CPU s", "peak MB")
    met = True
    for option, flag, target in ("inlines=0", "--no-inline", 1 / 2), ("inlines=1", "--inline", 1 / 4):
        ours = measure(perfsql(path, TOP_20, option))
        theirs = measure(["perf", "report", "-i", path, "--stdio", "-q", "--children", flag], 1)
        for label, cost in (f"perfsql, {option}", ours), (f"perf report --children {flag}", theirs):
            print_row(label, f"{cost.cpu_seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}")
        met &= check("CPU time / perf's", ours.cpu_seconds / theirs.cpu_seconds, target)
    return met
