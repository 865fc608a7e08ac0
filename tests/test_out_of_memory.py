"""Every allocation may fail, and a heap limit holds."""
import os
import re
import sqlite3

import pytest

from support import RECORDINGS, world
from support.database import EXTENSION, host_environment, shell
from support.programs import run

# These parse much SQL, so to try each of their allocations takes minutes. PERFSQL_EXHAUSTIVE=1 does so.
MOSTLY_SQLITES = ["save", "modules"]


@pytest.mark.parametrize("name", world.QUERIES)
def test_each_allocation_may_fail(small_world, build_host, name):
    trials = 500 if name in MOSTLY_SQLITES and not os.environ.get("PERFSQL_EXHAUSTIVE") else 10**9
    output = run(build_host("failing_allocator"), EXTENSION, *world.QUERIES[name], trials, cwd=small_world,
                 env=host_environment(), timeout=3600)
    assert int(output) > 5


def test_attaching_survives_any_heap_limit(small_world, build_host):
    output = run(build_host("rising_limit"), EXTENSION, world.attach(), cwd=small_world, env=host_environment())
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
