"""GROUP BY function over perf_script, beside an ordinary table with the same rows."""
from harness import check, connect, print_row, time_query
from reference import Reference

QUERY = "SELECT function, count(*), sum(period) FROM {} GROUP BY function"


def run(reference: Reference) -> bool:
    with connect() as db:
        db.execute("SELECT perf_attach(?)", [str(reference.recording)])
        db.execute("CREATE TABLE ordinary AS SELECT function, period FROM perf_script")
        ours, answer = time_query(db, QUERY.format("perf_script"))
        ordinary, same = time_query(db, QUERY.format("ordinary"))
    assert answer == same
    for label, seconds in ("perf_script", ours), ("ordinary table of these two columns", ordinary):
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return check("perf_script / ordinary", ours / ordinary, 1.25)
