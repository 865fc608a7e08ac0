"""_perf_callsites_for_samples! on a thousandth of the recording, beside attaching it."""
import time

from harness import REPEATS, check, connect, print_row
from reference import Reference

QUERY = """INCLUDE PERFETTO MODULE linux.perf.samples;
SELECT count(*), sum(self_count), max(name) FROM _perf_callsites_for_samples!((
  SELECT callsite_id FROM perf_sample WHERE id >= :first AND id < :first + :count))"""


def run(reference: Reference) -> bool:
    with connect() as db:
        start = time.process_time()
        samples, = db.execute("SELECT perf_attach(?)", [str(reference.recording)]).fetchone()
        attach = time.process_time() - start
        seconds = []
        for _ in range(REPEATS):
            start = time.process_time()
            sql, = db.execute("SELECT perfetto_expand(?)", [QUERY]).fetchone()
            callsites, _, _ = db.execute(sql, {"first": samples // 2, "count": samples // 1000}).fetchone()
            seconds.append(time.process_time() - start)
    print_row("attach, ms", f"{attach * 1e3:.1f}")
    print_row(f"{callsites:,} callsites, first and best ms", f"{seconds[0] * 1e3:.1f}", f"{min(seconds) * 1e3:.1f}")
    return check("first run / attach", seconds[0] / attach, 0.1)
