"""An interrupt leaves nothing behind, whichever poll (perfsql's check for an interrupt) sees it.

Only a build with a sanitizer polls often enough to be interrupted inside loops over these small files.
"""
import shutil

import pytest

from support import sweeps, world
from support.database import EXTENSION, host_environment
from support.programs import run

PROFILE = "".join(f"SELECT * FROM {table};" for table in world.PROFILE_TABLES)
SCHEDULE = ("SELECT * FROM perf_thread_report; SELECT * FROM thread_state; SELECT * FROM sched;"
            "SELECT * FROM perf_critical_path(1, 0, -1); SELECT perf_utid(tid, 1500) FROM thread;")
LOOKUPS = "".join(world.QUERIES[name][1] + ";"
                  for name in ["lookups", "access paths", "selection", "scalars", "exports"])


def lazily(path, options=""):
    """Unlike perf_attach, this leaves each stage to the first query that needs it."""
    return f"ATTACH 'file:{path}?vfs=perf&{world.OPTIONS}&{options}' AS perf;"


def at_once(path, options):
    return f"SELECT perf_attach('{path}', 'perf', '{world.OPTIONS}&{options}')"


# Each case is the set-up, the SQL to interrupt, and SQL that checks the profile afterwards.
CASES = {
    "recording": (lazily("perf.data"), PROFILE + LOOKUPS, ""),
    "packed with inlines": (lazily("packed.data", "inlines=1"), "SELECT * FROM perf_report", PROFILE),
    "schedule": (lazily("sched.data"), SCHEDULE, PROFILE),
    "saved": (lazily("kept.db"), PROFILE + LOOKUPS, ""),
    "saved schedule": (lazily("kept-sched.db"), SCHEDULE, PROFILE),
    "merged": (lazily("p*.data%0Akept*.db", "merge=1"), PROFILE, ""),
    "merged with salvage": (lazily("perf.data%0Akallsyms.txt%0Akept.db", "merge=1&salvage=1"),
                            "SELECT * FROM perf_health", PROFILE),
    "pprof": (lazily("go.pb.gz"), PROFILE, ""),
    "attach": ("", at_once("perf.data", ""), PROFILE),
    "attach saved": ("", at_once("kept.db", "readonly=1"), PROFILE),
    "attach merged": ("", at_once("perf.data\nkept.db", "merge=1"), PROFILE),
    "save": (lazily("sched.data"), "SELECT perf_save('saved.db')",
             f"DETACH perf; {lazily('saved.db')} {SCHEDULE} {PROFILE}"),
    "timelines": (lazily("sched.data"), "SELECT hex(perf_export('firefox'));"
                  "SELECT perf_trace_json(0, state, ts, dur, cpu) FROM thread_state", ""),
    "diffs": (lazily("perf.data") + "ATTACH 'file:kept.db?vfs=perf' AS kept",
              "SELECT * FROM perf_diff('perf', 'kept'); SELECT * FROM perf_stream_diff('perf', 'kept')", ""),
}


@pytest.mark.sweep
@pytest.mark.parametrize("name", CASES)
def test_each_poll_may_be_interrupted(small_world, build_host, tmp_path, name):
    polls = run(build_host("interrupter"), EXTENSION, *CASES[name], sweeps.size(10**9, quick=5), timeout=3600,
                env=host_environment(), cwd=shutil.copytree(small_world, tmp_path / "world"))
    assert int(polls) > 0
