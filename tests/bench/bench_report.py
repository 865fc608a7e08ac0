"""A whole process that attaches the recording and reads its hottest functions, beside perf and the floor."""
from harness import Cost, check, measure, measure_in_turns, perfsql, print_row, print_second_core
from reference import Reference

TOP_20 = "SELECT event, function, self_pct, total_pct FROM perf_report LIMIT 20"


def run(reference: Reference) -> bool:
    floor, ours, alone = measure_in_turns([reference.floor, reference.recording], perfsql(reference.recording, TOP_20),
                                          perfsql(reference.recording, TOP_20, "threads=1"), repeats=11)

    def show(label: str, cost: Cost) -> None:
        print_row(label, f"{cost.cpu_seconds:.3f}", f"{cost.wall_seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}",
                  f"{cost.cpu_seconds / floor.cpu_seconds:.1f}")

    print_second_core([reference.floor, reference.recording])
    print_row("", "CPU s", "wall s", "peak MB", "x floor")
    show("floor", floor)
    show("perfsql, top 20 of perf_report", ours)
    show("the same with threads=1", alone)
    for option, repeats in ("--no-children", 3), ("--children", 1):
        show(f"perf report {option}",
             measure(["perf", "report", "-i", reference.recording, "--stdio", "-q", "-g", "none", option], repeats))
    return all([check("CPU time / floor", ours.cpu_seconds / floor.cpu_seconds, 2.2),
                check("wall time / floor", ours.wall_seconds / floor.wall_seconds, 1.4),
                check("peak memory / file size", ours.peak_bytes / reference.recording.stat().st_size, 1 / 4)])
