"""Edits copies of saved files with plain SQLite, to damage them or to turn them into the older format."""
import contextlib
import shutil
import sqlite3

NEW_IN_FORMAT_2 = """perf_file perf_stat perf_thread_report perf_memory perf_cache_line
    perf_syscall _sample _file _function_range _mapping _thread _creation _exec _loss _socket _namespace
    perf_cpu perf_any_counter_track perf_cpu_counter_track""".split()
VIEWS_NEW_IN_FORMAT_2 = ["perf_sched_slice", "perf_ftrace_event", "perf_args"]
TO_FORMAT_1 = ("".join(f"DROP TABLE IF EXISTS {table};" for table in NEW_IN_FORMAT_2)
               + "".join(f"DROP VIEW IF EXISTS {view};" for view in VIEWS_NEW_IN_FORMAT_2) + "PRAGMA user_version = 1;")


def edited(original, copy, script):
    with contextlib.closing(sqlite3.connect(shutil.copy(original, copy))) as db:
        db.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF;" + script)
    return copy
