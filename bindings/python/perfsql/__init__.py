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
from urllib.parse import quote

__all__ = ["connect", "load", "loadable_path", "perfetto"]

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
        db.load_extension(loadable_path())
    finally:
        db.enable_load_extension(False)


def connect(recording: str | os.PathLike[str], **options: str | int | os.PathLike[str] | None) -> sqlite3.Connection:
    """A connection with the recording attached as `perf`. Options are perf_attach's: symfs="root", inlines=True."""
    query = "&".join(f"{name}={int(value) if isinstance(value, int) else quote(os.fsencode(value))}"
                     for name, value in options.items() if value is not None)
    db = sqlite3.connect(":memory:")
    try:
        load(db)
        db.execute("SELECT perf_attach(CAST(? AS TEXT), 'perf', ?)", [os.fsencode(recording), query]).fetchall()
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
