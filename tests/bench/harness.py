"""Measures whole processes, and prints figures beside their targets."""
import os
import sqlite3
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

ROOT = Path(__file__).resolve().parents[2]
EXTENSION = Path(os.environ.get("PERFSQL_EXTENSION", ROOT / "build/perfsql.so")).resolve()
REPEATS = 5

Command = Sequence[str | Path]


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def measure_once(command: Command) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Cost(usage.ru_utime + usage.ru_stime, wall_seconds, usage.ru_maxrss * 1024)


def measure(command: Command, repeats: int = REPEATS) -> Cost:
    return measure_in_turns(command, repeats=repeats)[0]


def measure_in_turns(*commands: Command, repeats: int = REPEATS) -> list[Cost]:
    """Gives each command's lowest figures. The commands take turns, so that slow spells affect them all alike."""
    rounds = [[measure_once(command) for command in commands] for _ in range(repeats)]
    return [Cost._make(min(figures) for figures in zip(*costs)) for costs in zip(*rounds)]


def print_second_core(command: Command) -> None:
    """Prints how much a second core helps. A virtual machine's cores may share a real one, and then threads cannot."""
    one, two = measure_in_turns(["sh", "-c", '"$@"', "sh", *command], ["sh", "-c", '"$@" & "$@"; wait', "sh", *command])
    print(f"Two processes do {2 * one.wall_seconds / two.wall_seconds:.2f} times the work of one here and now.")


def perfsql(recording: Path, query: str, options: str = "") -> Command:
    """A sqlite3 process that attaches the recording and runs the query."""
    return ["sqlite3", "-bail", "-cmd", f".load '{EXTENSION}'",
            ":memory:", f"ATTACH '{recording.as_uri()}?vfs=perf&{options}' AS p", query]


@contextmanager
def connect() -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(":memory:")) as db:
        db.enable_load_extension(True)
        db.load_extension(str(EXTENSION))
        yield db


def time_runs(fetch: Callable[[], list[Any]], repeats: int = REPEATS) -> tuple[list[float], list[Any]]:
    """The CPU seconds of each run, and the rows of the last."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        rows = fetch()
        seconds.append(time.process_time() - start)
    return seconds, rows


def time_query(db: sqlite3.Connection, query: str, repeats: int = REPEATS) -> tuple[float, list[Any]]:
    """The CPU seconds of the query's fastest run, and its rows."""
    seconds, rows = time_runs(lambda: db.execute(query).fetchall(), repeats)
    return min(seconds), rows


def print_row(label: str, *cells: str) -> None:
    print(f"{label:<42}" + "".join(f"{cell:>12}" for cell in cells), flush=True)


def check(label: str, ratio: float, target: float) -> bool:
    """Prints a ratio, and tells whether it is within its target."""
    met = ratio <= target
    print(f"{label}: {ratio:.3g} (target: at most {target:.3g}) {'ok' if met else 'MISSED'}", flush=True)
    return met
