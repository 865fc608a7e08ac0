"""Flame graphs that a notebook shows."""
from __future__ import annotations

import html
import os
import re
import sqlite3
from collections.abc import Mapping, Sequence
from pathlib import Path

from ._options import encode

# A deeper graph scrolls, so that one deep stack does not fill the notebook.
_TALLEST_FRAME = 600


class FlameGraph:
    """Wraps the SVG text that perf_flamegraph returns."""

    def __init__(self, svg: str) -> None:
        self.svg = svg

    def save(self, path: str | os.PathLike[str]) -> None:
        Path(path).write_text(self.svg, encoding="utf-8")

    def _repr_html_(self) -> str:
        # Notebooks show an SVG as an image, without its script. In this frame it runs, but cannot reach the notebook.
        drawn = re.search(r'<svg [^>]*\bheight="(\d+)"', self.svg)
        height = min(int(drawn[1]), _TALLEST_FRAME) if drawn else _TALLEST_FRAME
        page = f'<!DOCTYPE html><body style="margin:0;line-height:0">{self.svg}'
        return (f'<iframe sandbox="allow-scripts" title="Flame graph" height="{height}" '
                f'style="width:100%;border:0" srcdoc="{html.escape(page)}"></iframe>')


def flamegraph(db: sqlite3.Connection, sql: str | None = None, parameters: Sequence[object] | Mapping[str, object] = (),
               *, event: str | None = None, title: str | None = None, **options: str | int | None) -> FlameGraph:
    """Draws an event, or a query of two columns: a stack and its weight. Options are perf_flamegraph's: unit="ns"."""
    cursor = db.cursor()
    cursor.row_factory = None
    if sql is None:
        event = _choose_event(cursor, event)
        sql, parameters, title = "SELECT stack, period FROM perf_script WHERE event = ?", [event], title or event
    elif event is not None:
        raise ValueError("perfsql: flamegraph takes a query or an event, not both; choose the event in the query")
    # The title and options are passed as literals, so that the query may number or name its parameters as it likes.
    literals = cursor.execute("SELECT quote(?), quote(?)", [title, encode(options)]).fetchone()
    query = re.sub(r";\s*(--[^\n']*\s*)?\Z", "", sql)
    (svg,), = cursor.execute(f"WITH perfsql_stacks(stack, weight) AS ({query}\n) "
                             f"SELECT perf_flamegraph(stack, weight, {', '.join(literals)}) FROM perfsql_stacks",
                             parameters).fetchall()
    if svg is None:
        raise ValueError("perfsql: the flame graph's query gave no stacks")
    return FlameGraph(svg)


def _choose_event(cursor: sqlite3.Cursor, wanted: str | None) -> str:
    events: list[str] = [name for name, in cursor.execute("SELECT DISTINCT event FROM perf_script")]
    if wanted is None and len(events) == 1:
        return events[0]
    if wanted is not None and wanted in events:
        return wanted
    if not events:
        raise ValueError("perfsql: the profile has no samples to draw")
    raise ValueError(f"perfsql: a flame graph shows one event; give event= one of {', '.join(map(repr, events))}")
