"""Every allocation may fail, and a heap limit holds."""
import os
import re
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import RECORDINGS, sweeps, world
from support.database import EXTENSION, host_environment, shell
from support.programs import run

# These parse much SQL or read several files, so trying each of their allocations takes minutes. PERFSQL_EXHAUSTIVE=1
# tries up to 12,000 allocations. Only "save" has more, and trying them all would take over a quarter of an hour.
LONG = ["save", "modules", "attach saved", "saved schedule", "saved memory", "saved syscalls", "saved counts", "saved",
        "own names", "merge"]


@pytest.mark.sweep
@pytest.mark.parametrize("name", [pytest.param(name, marks=pytest.mark.long_sweep) if name in LONG else name
                                  for name in world.QUERIES])
def test_each_allocation_may_fail(small_world, build_host, tmp_path, name):
    """A whole sweep is split among the cores. Each part has its own folder, where it looks for files left behind."""
    trials = sweeps.size(500 if name in LONG and not sweeps.EXHAUSTIVE else 12000, quick=12)
    host, parts = build_host("failing_allocator"), sweeps.size(len(os.sched_getaffinity(0)), quick=1)

    def run_part(part):
        return run(host, EXTENSION, *world.QUERIES[name], trials, part, parts, env=host_environment(), timeout=3600,
                   cwd=shutil.copytree(small_world, tmp_path / str(part)))

    with ThreadPoolExecutor(parts) as pool:
        for output in pool.map(run_part, range(parts)):
            assert int(output) > 5


@pytest.mark.sweep
def test_attaching_survives_any_heap_limit(small_world, build_host):
    output = run(build_host("rising_limit"), EXTENSION, world.attach(), sweeps.size(64, quick=256), cwd=small_world,
                 env=host_environment())
    assert int(output) > 100


def test_the_queries_use_everything(pipeline):
    words = set(re.findall(r"\w+", " ".join(" ".join(query) for query in world.QUERIES.values())))
    plain = sqlite3.connect(":memory:")
    listed = "SELECT name FROM pragma_function_list UNION SELECT name FROM pragma_module_list"
    ours = set(pipeline.column(listed)) - {name for name, in plain.execute(listed)}
    plain.close()
    assert {name for name in ours | set(pipeline.tables()) if name[0] != "_"} - words == {"perfsql", "perfetto_table"}


def test_a_heap_limit_bounds_a_profile():
    attach = f"SELECT perf_attach('{RECORDINGS}/sched-pipeline.data')"
    assert shell("PRAGMA hard_heap_limit = 8000000", attach).split() == ["8000000", "2300"]
    with pytest.raises(AssertionError, match="out of memory"):
        shell("PRAGMA hard_heap_limit = 500000", attach)
