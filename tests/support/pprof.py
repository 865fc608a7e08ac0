"""Writes pprof's format, and reads the figures that go tool pprof prints."""
import re

from .programs import run

TYPE, SAMPLE, MAPPING, LOCATION, FUNCTION, STRING, DROP, KEEP, TIME, DURATION, PERIOD_TYPE, PERIOD = range(1, 13)
COMMENT, DEFAULT_TYPE = 13, 14


def go_tool_pprof(path, *options):
    """What pprof prints for a file, with no function left out for being small."""
    return run("go", "tool", "pprof", "-nodefraction=0", "-nodecount=100000", *options, path)


def top(text):
    """Parses the output of pprof -top as {function: (flat, cumulative)}."""
    return {name: (int(flat), int(total)) for flat, total, name in
            re.findall(r"^ *(\d+)\w* +\S+% +\S+% +(\d+)\w* +\S+% +(.*?)(?: \((?:partial-)?inline\))?$", text, re.M)}


def report(db, event, selection="", schema="perf"):
    """perfsql's figures in the form that `top` gives.

    Like pprof, this adds up the functions that have one name, and names unresolved code after its module.
    """
    return {name: (own, total) for name, own, total in db.rows(f"""
        SELECT function, self_period, total_period FROM {schema}.perf_report_by('function'{selection})
        WHERE event = ?1 AND function != '[unknown]'
        UNION ALL
        SELECT iif(module = '[unknown]', '<unknown>', '[' || module || ']'), self_period, total_period
        FROM {schema}.perf_report_by('function,module'{selection})
        WHERE event = ?1 AND function = '[unknown]'""", event)}


def varint(value):
    value %= 1 << 64
    return bytes([value]) if value < 0x80 else bytes([value & 0x7f | 0x80]) + varint(value >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


UNKNOWN_FIELDS = field(99, 1) + field(1000, b"\xff") + varint(77 << 3 | 1) + bytes(8) + varint(78 << 3 | 5) + bytes(4)


class Profile:
    """Builds a profile. A sample type is written "name/unit".

    An `odd` profile uses what the format allows but Go never writes: unknown fields, fields in reverse order, unpacked
    lists, explicit zeros and huge ids.
    """

    def __init__(self, *types, odd=False):
        self.odd, self.fields, self.strings, self.rows = odd, [], {"": 0}, 0
        for sample_type in types or ["cpu/nanoseconds"]:
            self.add(TYPE, self.value_type(sample_type))

    def add(self, number, value):
        self.fields.append((number, self.text(value) if isinstance(value, str) else value))

    def text(self, text):
        return self.strings.setdefault(text, len(self.strings))

    def message(self, *values):
        """Encodes a message from the values of its fields 1, 2 and so on. A list is a repeated field."""
        parts = []
        for number, value in enumerate(values, 1):
            value = self.text(value) if isinstance(value, str) else value
            if not isinstance(value, list):
                parts.append(field(number, value) if value or self.odd else b"")
            elif value and isinstance(value[0], int):
                loose = 2 if self.odd else 0
                parts.append(b"".join(field(number, item) for item in value[:loose])
                             + field(number, b"".join(map(varint, value[loose:]))))
            else:
                parts.append(b"".join(field(number, item) for item in value))
        return UNKNOWN_FIELDS.join(reversed(parts)) if self.odd else b"".join(parts)

    def value_type(self, text):
        return self.message(*text.split("/"))

    def row(self, table, *values):
        self.rows += 1
        row_id = (1 << 64) - 977 * self.rows if self.odd else self.rows
        self.add(table, self.message(row_id, *values))
        return row_id

    def mapping(self, path, start=0x1000, offset=0, build_id=""):
        return self.row(MAPPING, start, start + 0x1000, offset, path, build_id)

    def function(self, name, symbol="", file=""):
        return self.row(FUNCTION, name, symbol, file)

    def location(self, *lines, mapping=0, address=0):
        """Each line is a function's name, or a function's id and a line number. Inlined functions come first."""
        lines = [(self.function(line), 0) if isinstance(line, str) else line for line in lines]
        return self.row(LOCATION, mapping, address, [self.message(*line) for line in lines])

    def sample(self, stack, *values, labels=()):
        """`stack` has names or location ids, outermost first. A label is (key, text) or (key, number, unit)."""
        locations = [self.location(step) if isinstance(step, str) else step for step in reversed(stack)]
        labels = [self.message(*label) if len(label) == 2 else self.message(label[0], 0, *label[1:])
                  for label in labels]
        self.add(SAMPLE, self.message(locations, list(values), labels))

    def period(self, sample_type, period):
        self.add(PERIOD_TYPE, self.value_type(sample_type))
        self.add(PERIOD, period)

    def __bytes__(self):
        fields = self.fields + [(STRING, text.encode(errors="surrogateescape")) for text in self.strings]
        if self.odd:
            return UNKNOWN_FIELDS + b"".join(field(*pair) for pair in sorted(fields, key=lambda pair: -pair[0]))
        return b"".join(field(*pair) for pair in fields)


def every_feature(odd=False, rounds=1):
    profile = Profile("samples/count", "cpu/nanoseconds", odd=odd)
    app, library = profile.mapping("/bin/app", build_id="abcd"), profile.mapping("/lib/libc.so.6", 0x7000, 0x200)
    main = profile.location((profile.function("main", file="app.c"), 10), mapping=app, address=0x1010)
    inlined = profile.location((profile.function("mix", file="mix.h"), 3),
                               (profile.function("", "_ZN4shop3sumEi", "app.c"), 20), mapping=app, address=0x1020)
    unresolved = profile.location(mapping=library, address=0x7010)
    for turn in range(rounds):
        profile.sample([main, inlined], 2, 20, labels=[("comm", "app"), ("pid", 5, "unit"), ("tid", 6 + turn, "")])
        profile.sample([main, inlined, unresolved], 3, 30, labels=[("size", 8, "bytes"), ("a", "x"), ("a", "y")])
        profile.sample([main, f"work{turn}", "malloc", "refill"], 5, 50)
        profile.sample([main, profile.location(address=0x99)], 7, 70)
    profile.period("cpu/nanoseconds", 10)
    for number, value in (DROP, "mall.c|main"), (KEEP, "main"), (TIME, 10**18), (DURATION, 500), (COMMENT, "a note"):
        profile.add(number, value)
    return profile
