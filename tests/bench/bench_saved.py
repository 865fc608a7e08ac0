"""A whole process that loads the saved copy of the recording, beside the floor."""
import subprocess

from bench_report import TOP_20
from harness import check, measure_in_turns, perfsql, print_row
from reference import Reference

FLAME_GRAPH = "SELECT length(perf_flamegraph(stack, period)) FROM perf_script"


def run(reference: Reference) -> bool:
    saved = reference.recording.with_suffix(".db")
    saved.unlink(missing_ok=True)
    subprocess.check_call(perfsql(reference.recording, f"SELECT perf_save('{saved}')"), stdout=subprocess.DEVNULL)
    floor, top, graph = (cost.cpu_seconds for cost in measure_in_turns(
        [reference.floor, reference.recording], perfsql(saved, TOP_20), perfsql(saved, FLAME_GRAPH)))
    for label, seconds in ("floor", floor), ("load and top 20", top), ("load and flame graph", graph):
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return check("flame graph / floor", graph / floor, 10)
