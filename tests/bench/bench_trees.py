"""Whole call trees of a profile that is already attached, beside the floor."""
from harness import check, connect, measure, print_row, time_runs
from reference import Reference


def run(reference: Reference) -> bool:
    floor = measure([reference.floor, reference.recording]).cpu_seconds
    print_row("", "CPU ms", "rows", "x floor")
    ratios = {}
    with connect() as db:
        db.execute("SELECT perf_attach(?)", [str(reference.recording)])
        hottest, = db.execute("SELECT function FROM perf_report WHERE symbol NOT NULL LIMIT 1").fetchone()
        # With an argument, even NULL, the rows are not kept for the next run.
        for label, table, function in [("perf_callees", "perf_callees", None), ("perf_callers", "perf_callers", None),
                                       ("perf_callers of the hottest", "perf_callers", hottest)]:
            query = f"SELECT count(*), sum(length(tree)), sum(pct) FROM {table}(?)"
            seconds, rows = time_runs(lambda: db.execute(query, [function]).fetchall())
            ratios[label] = min(seconds) / floor
            print_row(label, f"{min(seconds) * 1e3:.0f}", str(rows[0][0]), f"{ratios[label]:.2f}")
    return check("the whole perf_callees / floor", ratios["perf_callees"], 2)
