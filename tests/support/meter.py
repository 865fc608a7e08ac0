"""Counts the work of a statement with hosts/meter.c, and judges how it grows."""
import contextlib
import ctypes
import shutil
import sqlite3
from typing import NamedTuple

from . import TESTS
from .database import EXTENSION, Database
from .programs import run

MOST_STEPS = 8_000_000


class Work(NamedTuple):
    steps: int  # of SQLite's virtual machine
    polls: int  # checks for an interrupt, by perfsql's own loops
    bytes: int  # that perfsql allocated, or took as arguments
    rows: int  # of the result


# Work below these amounts may grow at any rate, since SQLite scans a small table and a small array never reallocates.
NEGLIGIBLE = {"steps": 50_000, "polls": 2_000, "bytes": 500_000}
# SQLite may plan the two sizes differently. Either plan is good if it costs at most this for each row of the result.
WORK_FOR_A_ROW = 30


def excess(small, large):
    """Compares the Work for some data with that for ten times as much, and describes each count that grew too fast.

    A count may grow 20 times. If the result grew more than ten times, a count may grow twice as much as the result.
    """
    allowed = 2 * max(10, large.rows / max(small.rows, 1) if small.rows else 0)
    return [f"{kind} {getattr(small, kind)} to {getattr(large, kind)} for rows {small.rows} to {large.rows}"
            for kind, floor in NEGLIGIBLE.items()
            if getattr(large, kind) > min(allowed * getattr(small, kind) + floor + WORK_FOR_A_ROW * large.rows,
                                          MOST_STEPS if kind == "steps" else float("inf"))]


class Meter:
    def __init__(self, folder):
        self.path = folder / "meter.so"
        run("cc", "-O1", "-shared", "-fPIC", TESTS / "hosts/meter.c", "-o", self.path, "-lsqlite3", "-ldl")
        library = ctypes.CDLL(str(self.path))
        # A loaded extension keeps one pointer to SQLite's routines, so the counting routines need a copy of its file.
        copy = shutil.copy(EXTENSION, folder / "copy.so")
        (ctypes.c_char * 4096).in_dll(library, "meter_extension").value = bytes(copy)
        ctypes.c_uint64.in_dll(library, "meter_most_steps").value = MOST_STEPS
        self.counts = (ctypes.c_uint64 * 3).in_dll(library, "meter")

    def connect(self):
        self.counts[:] = 0, 0, 0
        return MeteredDatabase(self)

    def excess_of_attaching(self, folder, small, large):
        """`excess` for attaching two files with these contents, of which `large` holds ten times as much."""
        works = []
        for content in small, large:
            (folder / "profile").write_bytes(content)
            with contextlib.closing(self.connect()) as db:
                works.append(db.work(f"SELECT perf_attach('{folder / 'profile'}')"))
        return excess(*works)


class MeteredDatabase(Database):
    def __init__(self, meter):
        super().__init__(extension=meter.path)
        self.counts = meter.counts

    def work(self, sql, is_script=False):
        """Runs SQL and gives its Work. If the only column is named `yielded`, its value is the number of rows."""
        self.counts[:] = 0, 0, 0
        try:
            cursor = None if is_script else self.execute(sql)
            rows = self.perfetto(sql) if is_script else cursor.fetchall()
            is_count = cursor and [column[0] for column in cursor.description or []] == ["yielded"]
            work = Work(*self.counts, rows[0][0] if is_count else len(rows))
        except sqlite3.OperationalError as error:
            if self.counts[0] <= MOST_STEPS:
                raise sqlite3.OperationalError(f"{error}: {sql}") from None
            work = Work(*self.counts, 0)
        self.counts[:] = 0, 0, 0
        return work
