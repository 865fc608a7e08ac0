"""The hottest functions of a recording made with -z, beside perf report."""
import subprocess

from bench_report import TOP_20
from harness import check, measure_in_turns, perfsql, print_row, print_second_core
from reference import Reference, compressed


def run(reference: Reference) -> bool:
    path = compressed(reference)
    samples = int(subprocess.check_output(perfsql(path, "SELECT count(*) FROM perf_sample")))
    print(f"{samples:,} samples, {path.stat().st_size / 1e6:.0f} MB")
    ours, theirs = measure_in_turns(perfsql(path, TOP_20),
                                    ["perf", "report", "-i", path, "--stdio", "-q", "-g", "none", "--no-children"])
    print_second_core([reference.floor, reference.recording])
    print_row("", "CPU s", "wall s")
    for label, cost in ("perfsql, top 20 of perf_report", ours), ("perf report --no-children", theirs):
        print_row(label, f"{cost.cpu_seconds:.3f}", f"{cost.wall_seconds:.3f}")
    return check("wall time / perf's", ours.wall_seconds / theirs.wall_seconds, 1 / 4)
