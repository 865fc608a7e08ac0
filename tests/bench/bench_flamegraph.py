"""A whole process that draws the recording's flame graph, beside the floor and the first step of the usual pipeline."""
from harness import check, measure, measure_in_turns, perfsql, print_row
from reference import Reference


def run(reference: Reference) -> bool:
    svg = reference.recording.with_suffix(".svg")
    query = f"SELECT writefile('{svg}', perf_flamegraph(stack, period)) FROM perf_script"
    floor, ours = (cost.cpu_seconds for cost in measure_in_turns([reference.floor, reference.recording],
                                                                 perfsql(reference.recording, query)))
    script = measure(["perf", "script", "--no-inline", "-i", reference.recording], 1).cpu_seconds
    for label, seconds in ("floor", floor), ("perfsql, flame graph", ours), ("perf script", script):
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return all([check("CPU time / floor", ours / floor, 5), check("SVG, MB", svg.stat().st_size / 1e6, 5)])
