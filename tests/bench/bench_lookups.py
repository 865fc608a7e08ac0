"""Lookups and joins on a loaded profile, beside one scan of perf_sample. The first run may build an index."""
from harness import check, connect, print_row, time_runs
from reference import Reference

SCAN = "perf_sample WHERE +period > 0"
LOOKUPS = {
    "sample by id": "perf_sample WHERE id = :id",
    "samples in 1 ms": "perf_sample WHERE ts BETWEEN :ts AND :ts + 1000000",
    "samples of a callsite": "perf_sample WHERE callsite_id = :callsite",
    "children of a callsite": "stack_profile_callsite WHERE parent_id = :callsite",
    "callsites of a frame": "stack_profile_callsite WHERE frame_id = :frame",
}
JOINS = {
    "utid": "thread t CROSS JOIN perf_sample s ON s.utid = t.utid",
    "callsite_id": "stack_profile_callsite c CROSS JOIN perf_sample s ON s.callsite_id = c.id",
    "parent_id": "stack_profile_callsite p CROSS JOIN stack_profile_callsite c ON c.parent_id = p.id",
    "frame_id": "stack_profile_frame f CROSS JOIN stack_profile_callsite c ON c.frame_id = f.id",
}


def run(reference: Reference) -> bool:
    with connect() as db:
        samples, = db.execute("SELECT perf_attach(?)", [str(reference.recording)]).fetchone()
        # The newest callsite has few samples, so a lookup of it is slow only if it scans the table.
        keys = dict(zip(["id", "ts", "callsite", "frame"], db.execute(
            "SELECT s.id, ts, c.id, frame_id FROM perf_sample s, stack_profile_callsite c "
            "WHERE s.id = ? AND c.id = (SELECT max(id) FROM stack_profile_callsite)", [samples // 2]).fetchone()))

        def show(label: str, source: str) -> float:
            seconds, [(rows,)] = time_runs(lambda: db.execute(f"SELECT count(*) FROM {source}", keys).fetchall())
            print_row(label, f"{rows:,}", f"{seconds[0] * 1e3:.3f}", f"{min(seconds) * 1e3:.3f}")
            return min(seconds)

        print_row("", "rows", "first ms", "best ms")
        scan = show("scan of perf_sample", SCAN)
        lookup = max(show(label, source) for label, source in LOOKUPS.items())
        join = max(show(f"join on {key}", source) for key, source in JOINS.items())
    return all([check("slowest lookup / scan", lookup / scan, 0.01), check("slowest join / scan", join / scan, 10)])
