"""Attach and perf_annotate of the hottest function, beside perf annotate."""
from harness import check, connect, measure_in_turns, perfsql, print_row
from reference import Reference


def run(reference: Reference) -> bool:
    with connect() as db:
        db.execute("SELECT perf_attach(?)", [str(reference.recording)])
        function, = db.execute("SELECT function FROM perf_report WHERE module = 'service' LIMIT 1").fetchone()
    commands = {table: perfsql(reference.recording, f"SELECT * FROM {table}('{function}')")
                for table in ["perf_annotate", "perf_source"]}
    commands["attach alone"] = perfsql(reference.recording, "SELECT function FROM perf_script LIMIT 1")
    commands["perf annotate --stdio"] = ["perf", "annotate", "-i", reference.recording, "--stdio", "-s", function]
    costs = dict(zip(commands, measure_in_turns(*commands.values(), repeats=3)))
    print_row(function, "CPU ms", "peak MB")
    for label, cost in costs.items():
        print_row(label, f"{cost.cpu_seconds * 1e3:.0f}", f"{cost.peak_bytes / 1e6:.0f}")
    return check("attach and perf_annotate / perf annotate",
                 costs["perf_annotate"].cpu_seconds / costs["perf annotate --stdio"].cpu_seconds, 0.5)
