"""Attaching the reference recording's text, beside the perf script that wrote it."""
import subprocess
import tempfile
from pathlib import Path

from bench_report import TOP_20
from harness import check, measure, measure_once, perfsql, print_row
from reference import Reference


def run(reference: Reference) -> bool:
    with tempfile.TemporaryDirectory(dir=reference.recording.parent) as folder:
        text = Path(folder, "script.txt")
        theirs = measure_once(["sh", "-c", 'exec perf script -i "$0" >"$1"', reference.recording, text])
        size = text.stat().st_size
        samples = int(subprocess.check_output(perfsql(text, "SELECT count(*) FROM perf_sample")))
        ours = measure(perfsql(text, TOP_20), repeats=3)
    print(f"{samples:,} samples, {size / 1e6:.0f} MB of text")
    print_row("", "CPU s", "peak MB")
    for label, cost in ("perfsql, top 20 of perf_report", ours), ("perf script", theirs):
        print_row(label, f"{cost.cpu_seconds:.2f}", f"{cost.peak_bytes / 1e6:.0f}")
    assert samples == reference.samples(), "the text has another number of samples than the recording"
    return all([check("CPU time / perf script's", ours.cpu_seconds / theirs.cpu_seconds, 1 / 5),
                check("peak memory / the text's size", ours.peak_bytes / size, 1 / 8)])
