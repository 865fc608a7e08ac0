"""What the tests share: a perf.data writer, and helpers that drive SQLite, the compiler and perf."""
import csv
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
ROOT = TESTS.parent
RECORDINGS = TESTS / "recordings"
WORKLOADS = TESTS / "workloads"


def table(name):
    """The rows of a tab-separated file in recordings/."""
    with open(RECORDINGS / name) as file:
        return list(csv.DictReader(file, delimiter="\t"))
