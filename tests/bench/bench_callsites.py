"""_perf_callsites_for_samples! on a thousandth of the recording, beside attaching it."""
from typing import Any

from harness import check, connect, print_row, time_runs
from reference import Reference

QUERY = """INCLUDE PERFETTO MODULE linux.perf.samples;
SELECT count(*), sum(self_count), max(name) FROM _perf_callsites_for_samples!((
  SELECT callsite_id FROM perf_sample WHERE id >= :first AND id < :first + :count))"""


def run(reference: Reference) -> bool:
    with connect() as db:
        [attach], [(samples,)] = time_runs(
            lambda: db.execute("SELECT perf_attach(?)", [str(reference.recording)]).fetchall(), repeats=1)

        def expand_and_query() -> list[Any]:
            sql, = db.execute("SELECT perfetto_expand(?)", [QUERY]).fetchone()
            return db.execute(sql, {"first": samples // 2, "count": samples // 1000}).fetchall()

        seconds, [(callsites, _, _)] = time_runs(expand_and_query)
    print_row("attach, ms", f"{attach * 1e3:.1f}")
    print_row(f"{callsites:,} callsites, first and best ms", f"{seconds[0] * 1e3:.1f}", f"{min(seconds) * 1e3:.1f}")
    return check("first run / attach", seconds[0] / attach, 0.1)
