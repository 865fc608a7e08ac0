"""Time and memory for each sample, as a written recording grows tenfold in one way after another."""
from bench_report import TOP_20
from harness import check, measure_in_turns, perfsql, print_row
from reference import Reference
from synthetic import Shape, recording

# A sample has one stack, so ten times the stacks come with ten times the samples.
GROWTH = [["threads"], ["mappings"], ["forks"], ["cpus"], ["samples"], ["samples", "stacks"]]


def run(reference: Reference) -> bool:
    folder, worst = reference.recording.parent, 0.0
    print_row("ten times the", "MB", "CPU s", "peak MB", "time ratio", "peak ratio")
    with recording(folder, Shape()) as small:
        for names in GROWTH:
            shape = Shape().times_ten(*names)
            with recording(folder, shape) as large:
                before, after = measure_in_turns(perfsql(small, TOP_20), perfsql(large, TOP_20), repeats=3)
                size = large.stat().st_size
            ratios = [figure * Shape().samples / shape.samples
                      for figure in (after.cpu_seconds / before.cpu_seconds, after.peak_bytes / before.peak_bytes)]
            print_row(" and ".join(names), f"{size / 1e6:.0f}", f"{after.cpu_seconds:.2f}",
                      f"{after.peak_bytes / 1e6:.0f}", *(f"{ratio:.2f}" for ratio in ratios))
            worst = max(worst, *ratios)
    return check("worst ratio for each sample", worst, 1.3)
