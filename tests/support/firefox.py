"""Reads a profile in the Firefox Profiler's format, so that tests can compare an export with SQL."""
import json
from collections import namedtuple
from decimal import Decimal

Frame = namedtuple("Frame", "function module category file line")
Marker = namedtuple("Marker", "tid name category start end data")


def rows(table):
    """A table's rows as dictionaries. Its columns must be equally long."""
    columns = {name: column for name, column in table.items() if isinstance(column, list)}
    assert {len(column) for column in columns.values()} == {table["length"]}
    return [dict(zip(columns, values)) for values in zip(*columns.values())]


def nanoseconds(milliseconds):
    return None if milliseconds is None else milliseconds * 10 ** 6


def number(unique_id):
    """The tid or pid in a track's id. An id has a suffix such as ".1" if another track has the same number."""
    return int(unique_id.split(".")[0])


class FirefoxProfile:
    def __init__(self, blob):
        file = json.loads(blob.decode(), parse_float=Decimal)
        self.meta, self.tracks = file["meta"], file["threads"]
        self.strings = file["shared"].pop("stringArray")
        self.tables = {name: rows(table) for name, table in file["shared"].items()}
        assert len({track["tid"] for track in self.tracks}) == len(self.tracks)

    def category(self, row):
        return self.meta["categories"][row["category"]]["name"]

    def stack(self, index):
        """The Frames of a stack, outermost first."""
        if index is None:
            return []
        node = self.tables["stackTable"][index]
        assert node["prefix"] is None or node["prefix"] < index
        frame = self.tables["frameTable"][node["frame"]]
        function = self.tables["funcTable"][frame["func"]]
        module = self.strings[self.tables["resourceTable"][function["resource"]]["name"]]
        file = None if frame["line"] is None else self.strings[self.tables["sources"][function["source"]]["filename"]]
        return [*self.stack(node["prefix"]),
                Frame(self.strings[function["name"]], module, self.category(frame), file, frame["line"])]

    def folded(self, index):
        """A stack as perf_script's `stack` column spells it, provided that all its functions are known."""
        return ";".join(frame.function + "_[k]" * (frame.category == "Kernel") for frame in self.stack(index))

    def samples(self):
        """Each sample as (track, time in ns, weight in the unit of its period, index of its stack)."""
        return [(track, nanoseconds(row["time"]),
                 nanoseconds(row["weight"]) if track["samples"]["weightType"] == "tracing-ms" else row["weight"],
                 row["stack"]) for track in self.tracks for row in rows(track["samples"])]

    def markers(self, category):
        return [Marker(number(track["tid"]), self.strings[row["name"]], category, nanoseconds(row["startTime"]),
                       nanoseconds(row["endTime"]), row["data"])
                for track in self.tracks for row in rows(track["markers"]) if self.category(row) == category]
