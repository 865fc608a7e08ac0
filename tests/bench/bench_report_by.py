"""perf_report_by on a profile that is already attached, beside the floor."""
from harness import check, connect, measure, print_row, time_runs
from reference import Reference

KEYS = ["comm,function", "symbol", "tid,function", "tid", "ts/100ms,module"]


def run(reference: Reference) -> bool:
    floor = measure([reference.floor, reference.recording]).cpu_seconds
    print_row("", "CPU ms", "rows", "x floor")
    ratios = {}
    with connect() as db:
        db.execute("SELECT perf_attach(?)", [str(reference.recording)])
        db.execute("SELECT function FROM perf_script LIMIT 1").fetchall()  # Symbols are read once, by any query.
        for keys in KEYS:
            # A cursor may keep its last rows, so each run spells the keys differently.
            spellings = iter(keys + " " * spaces for spaces in range(100))
            seconds, rows = time_runs(
                lambda: db.execute("SELECT total_pct FROM perf_report_by(?)", [next(spellings)]).fetchall())
            ratios[keys] = min(seconds) / floor
            print_row(keys, f"{min(seconds) * 1e3:.0f}", str(len(rows)), f"{ratios[keys]:.2f}")
    return check("perf_report_by('comm,function') / floor", ratios["comm,function"], 1)
