"""Results as pandas DataFrames."""
from __future__ import annotations

import sqlite3
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas

_LARGEST_EXACT_FLOAT = 2**53


def dataframe(source: sqlite3.Connection | sqlite3.Cursor, sql: str | None = None,
              parameters: Sequence[object] | Mapping[str, object] = ()) -> pandas.DataFrame:
    """The result of a query, or the remaining rows of a cursor. Integers stay exact, also beside NULLs."""
    try:
        import pandas
    except ImportError as error:
        raise ImportError("perfsql: dataframe needs pandas; run pip install pandas", name="pandas") from error
    if sql is not None:
        cursor = source.execute(sql, parameters)
    elif isinstance(source, sqlite3.Cursor):
        cursor = source
    else:
        raise TypeError("perfsql: dataframe takes a connection and a query, or a cursor")
    cursor.row_factory = None
    names = [column[0] for column in cursor.description or ()]
    columns = list(zip(*cursor.fetchall())) or [()] * len(names)
    # Columns are keyed by position, since a result can have two of one name.
    frame = pandas.DataFrame({i: pandas.Series(values, dtype=_exact_type(values)) for i, values in enumerate(columns)})
    frame.columns = pandas.Index(names)
    return frame


def _exact_type(values: Sequence[object]) -> str:
    types = set(map(type, values))
    present = types - {type(None)}
    if present == {int}:
        return "int64" if types == present else "Int64"
    if present == {float} or (present == {int, float} and all(
            abs(value) <= _LARGEST_EXACT_FLOAT for value in values if isinstance(value, int))):
        return "float64"
    return "object"
