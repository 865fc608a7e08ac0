"""SQLite with the extension loaded, in this process and as the sqlite3 shell."""
import os
import sqlite3
from pathlib import Path

from . import ROOT
from .programs import run

EXTENSION = Path(os.environ.get("PERFSQL_EXTENSION", ROOT / "build/perfsql.so")).resolve()
PRELOAD = os.environ.get("LD_PRELOAD")  # a sanitizer's runtime, which only hosts of the extension need


class Database(sqlite3.Connection):
    def __init__(self, path=":memory:"):
        super().__init__(path, isolation_level=None, uri=True)
        self.enable_load_extension(True)
        self.load_extension(str(EXTENSION))

    def rows(self, sql, *parameters):
        return self.execute(sql, parameters).fetchall()

    def column(self, sql, *parameters):
        return [value for value, in self.rows(sql, *parameters)]

    def value(self, sql, *parameters):
        value, = self.column(sql, *parameters)
        return value

    def attach(self, path, schema="perf", **options):
        """Calls perf_attach and returns the sample count."""
        query = "&".join(f"{name}={value}" for name, value in options.items())
        return self.value("SELECT perf_attach(?, ?, ?)", str(path), schema, query)

    def perfetto(self, script, *schema):
        """Runs PerfettoSQL, and returns the rows of its last query, if it ends in one."""
        self.rows(f"SELECT perfetto_exec(?{', ?' * len(schema)})", script, *schema)
        has_result = self.rows("SELECT 1 FROM temp.sqlite_master WHERE name = 'perfetto_result'")
        return self.rows("SELECT * FROM perfetto_result") if has_result else []

    def schemas(self):
        return self.column("SELECT name FROM pragma_database_list WHERE name NOT IN ('main', 'temp')")

    def tables(self, schema="perf"):
        return self.column(f"SELECT name FROM {schema}.sqlite_master WHERE type IN ('table', 'view')")

    def plain_tables(self, schema="perf"):
        """Those that need no arguments."""
        return [table for table in self.tables(schema) if table != "perf_critical_path"]

    def functions(self):
        """The function of each sample, in time order."""
        return self.column("SELECT function FROM perf_script ORDER BY sample_id")

    def health(self, topic, columns="subject, samples"):
        return self.rows(f"SELECT {columns} FROM perf_health WHERE topic = ? ORDER BY subject", topic)


def host_environment():
    """For a child process that loads the extension."""
    return {**os.environ, "LD_PRELOAD": PRELOAD, "ASAN_OPTIONS": "detect_leaks=1"} if PRELOAD else dict(os.environ)


def shell(*commands, database=":memory:", flags=(), **options):
    """The output of the sqlite3 shell, which must succeed. Without commands it reads `input`."""
    return run("sqlite3", "-bail", *flags, "-cmd", f".load '{EXTENSION}'", database, *commands,
               env=host_environment(), **options)
