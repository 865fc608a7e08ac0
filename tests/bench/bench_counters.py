"""Sums over perf_sample_counters, beside an ordinary table with the same rows and a pivot of `counter`."""
import random
import struct
from pathlib import Path

from harness import check, connect, print_row, time_query
from reference import Reference

SAMPLES, CPUS, EVENTS = 1_000_000, 4, 3
SUMS = "SELECT sum(cycles), sum(instructions), sum(cache_references) FROM {}"
PIVOT = """(
  SELECT max(iif(name = 'cycles', rise, NULL)) AS cycles, max(iif(name = 'instructions', rise, NULL)) AS instructions,
    max(iif(name = 'cache-references', rise, NULL)) AS cache_references
  FROM (SELECT ts, cpu, name, value - lag(value, 1, 0) OVER (PARTITION BY track_id ORDER BY ts) AS rise
        FROM counter JOIN perf_counter_track t ON t.id = track_id)
  GROUP BY ts, cpu)"""


def write_recording(path: Path) -> None:
    """A pipe-format file of one group, since most virtual machines have no counters to record."""
    ip_tid_time_read_id_cpu, id_and_group = 0b11010111, 0b1100
    rng = random.Random(1)
    totals = [[0] * EVENTS for _ in range(CPUS)]
    with open(path, "wb") as file:
        file.write(b"PERFILE2" + struct.pack("<Q", 16))
        for event in range(EVENTS):
            attr = struct.pack("<II4Q24x", 0, 64, event, 0 if event else 1000, ip_tid_time_read_id_cpu, id_and_group)
            ids = struct.pack(f"<{CPUS}Q", *(1 + event * CPUS + cpu for cpu in range(CPUS)))
            file.write(struct.pack("<IHH", 64, 0, 8 + len(attr + ids)) + attr + ids)
        sample = struct.Struct(f"<IHHQIIQQQQ{2 * EVENTS}Q")
        for number in range(SAMPLES):
            cpu = number % CPUS
            totals[cpu] = [total + rng.getrandbits(20) for total in totals[cpu]]
            values = [word for event, total in enumerate(totals[cpu]) for word in (total, 1 + event * CPUS + cpu)]
            file.write(sample.pack(9, 2, sample.size, 0x1000, 1, 1, 1 + number, 1 + cpu, cpu, EVENTS, *values))


def run(reference: Reference) -> bool:
    path = reference.recording.with_name("counters.data")
    if not path.exists():
        write_recording(path)
    with connect() as db:
        db.execute("SELECT perf_attach(?)", [str(path)])
        db.execute("CREATE TABLE ordinary AS SELECT * FROM perf_sample_counters")
        wide, answer = time_query(db, SUMS.format("perf_sample_counters"))
        ordinary, same = time_query(db, SUMS.format("ordinary"))
        pivot, also_same = time_query(db, SUMS.format(PIVOT), repeats=1)
    assert answer == same == also_same
    for label, seconds in ("perf_sample_counters", wide), ("ordinary table", ordinary), ("pivot with lag()", pivot):
        print_row(f"{label}, ms", f"{seconds * 1e3:.0f}")
    return all([check("wide / ordinary", wide / ordinary, 1), check("wide / pivot", wide / pivot, 0.1)])
