"""Query Linux perf.data files with SQLite.

    db = perfsql.connect("perf.data")
    db.execute("SELECT event, function, self_pct FROM perf_report WHERE self_pct >= 1").fetchall()
"""
from __future__ import annotations

import os
import re
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ._dataframe import dataframe
from ._flamegraph import FlameGraph, flamegraph
from ._options import encode

__all__ = ["FlameGraph", "connect", "dataframe", "flamegraph", "load", "loadable_path", "perfetto"]

_SQLITE_ARGUMENTS = {"database", "timeout", "detect_types", "isolation_level", "check_same_thread", "factory",
                     "cached_statements", "uri", "autocommit"}
_COMMENT = re.compile(r"--[^\n]*|/\*.*?(?:\*/|\Z)", re.S)


def loadable_path() -> str:
    """The extension's file, for any way of loading one."""
    return str(Path(__file__).with_name("perfsql.so"))


def load(db: sqlite3.Connection) -> None:
    """Loads the extension, and leaves the loading of extensions off."""
    if not hasattr(db, "enable_load_extension"):
        raise sqlite3.NotSupportedError(
            "perfsql: this Python was built without SQLite's extension loading. Use your distribution's python3 or "
            "conda's, or build it again with --enable-loadable-sqlite-extensions (for pyenv, in PYTHON_CONFIGURE_OPTS)")
    db.enable_load_extension(True)
    try:
        # SQLite tries the name, then the name with ".so", and reports only why the second failed.
        db.load_extension(loadable_path().removesuffix(".so"))
    finally:
        db.enable_load_extension(False)


def connect(recording: str | os.PathLike[str], new: str | os.PathLike[str] | None = None,
            **options: Any) -> sqlite3.Connection:
    """A connection with the recording attached as `perf`, or with two attached as `old` and `new`.

    Options are perf_attach's, such as symfs="root", and sqlite3.connect's, such as database="notes.db".
    """
    arguments = {name: options.pop(name) for name in _SQLITE_ARGUMENTS & options.keys()}
    profiles = {"perf": recording} if new is None else {"old": recording, "new": new}
    db: sqlite3.Connection = sqlite3.connect(arguments.pop("database", ":memory:"), **arguments)
    try:
        load(db)
        for schema, path in profiles.items():
            db.execute("SELECT perf_attach(CAST(? AS TEXT), ?, ?)",
                       [os.fsencode(path), schema, encode(options)]).fetchall()
    except BaseException:
        db.close()
        raise
    return db


def perfetto(db: sqlite3.Connection, script: str, parameters: Sequence[object] | Mapping[str, object] = (),
             schema: str | None = None) -> sqlite3.Cursor:
    """Runs PerfettoSQL and returns the cursor of its final query, to which the parameters are bound."""
    def call(function: str, text: str) -> str:
        arguments = [text] if schema is None else [text, schema]
        (result,), = db.execute(f"SELECT {function}({', '.join('?' * len(arguments))})", arguments).fetchall()
        return str(result)

    before, last = _split_last_statement(script.lstrip("\ufeff"))
    if re.match(r"\s*(CREATE|DROP|INCLUDE)\b", _COMMENT.sub(" ", last), re.I):
        if parameters:
            raise sqlite3.ProgrammingError("perfsql: a definition takes no parameters; end the script with a query")
        call("perfetto_exec", script)
        return db.cursor()
    if _has_statement(before):
        call("perfetto_exec", before)
    # Blank lines keep the line numbers of errors right.
    return db.execute(call("perfetto_expand", "\n" * before.count("\n") + last), parameters)


def _has_statement(text: str) -> bool:
    return bool(_COMMENT.sub("", text).strip("; \t\r\n"))


def _split_last_statement(script: str) -> tuple[str, str]:
    starts = [0]
    for semicolon in re.finditer(";", script):
        if sqlite3.complete_statement(script[starts[-1]:semicolon.end()]):
            starts.append(semicolon.end())
    start = next((at for at in reversed(starts) if _has_statement(script[at:])), 0)
    return script[:start], script[start:]
