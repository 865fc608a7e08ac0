"""How the subcommands print rows. A small program, built with sanitizers, shows any query in their way."""
import csv
import io
import json
import math
import random
import re
import subprocess
import unicodedata

import pytest

from support import ROOT
from support.programs import TIMEOUT, run
from support.terminal import terminal

PLAIN = {"LC_ALL": "C.UTF-8", "TERM": "xterm", "NO_COLOR": "1", "PATH": "/usr/bin:/bin"}
LONG_NAME = "v8::internal::" + "Middle::" * 30 + "Run(int)"
CONTROLS = "a\x1b[2J\r\n\t\x7f\x9b\u202e\u2066z"


@pytest.fixture(scope="module")
def show_rows(tmp_path_factory):
    program = tmp_path_factory.mktemp("display") / "show_rows"
    run("gcc", "-std=c11", "-D_GNU_SOURCE", "-I.", "-fsanitize=address,undefined", "-fno-sanitize-recover=all", "-o",
        program, "tests/cli/show_rows.c", "cli/common/fail.c", "cli/common/text.c", "cli/common/characters.c",
        "cli/common/wrap.c", *ROOT.glob("cli/display/*.c"), "-lsqlite3", "-lm", cwd=ROOT)
    return program


def literal(value):
    if isinstance(value, str):
        value = value.encode()
    if isinstance(value, bytes):
        return f"CAST(x'{value.hex()}' AS TEXT)"
    return "NULL" if value is None else repr(value)


def query(names, *rows):
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"WITH rows({names}) AS (VALUES {values}) SELECT * FROM rows"


@pytest.fixture
def piped(show_rows):
    return lambda sql, form="table": run(show_rows, form, sql, env={**PLAIN, "NO_COLOR": ""})


@pytest.fixture
def shown(show_rows):
    def lines(sql, columns=80, form="table", **environment):
        with terminal(show_rows, form, sql, columns=columns, env={**PLAIN, **environment}) as screen:
            return screen.read().splitlines()
    return lines


def width(text):
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 0 if unicodedata.combining(c) else 1 for c in text)


@pytest.mark.parametrize("name, value, text", [
    ("dur", 999, "999 ns"), ("max_dur", 1234, "1.23 us"), ("wait_ns", 999_600, "1.00 ms"), ("dur", 45.67e6, "45.7 ms"),
    ("dur", 7200 * 10**9, "7200 s"), ("delta_dur", -2_500_000, "-2.50 ms"), ("delta_period", 1200, "+1,200"),
    ("samples", 2**63 - 1, "9,223,372,036,854,775,807"), ("tid", 123456, "123456"), ("line", 1200, "1200"),
    ("address", -1, "0xffffffffffffffff"), ("cache_line", 4096, "0x1000"), ("ts", 1_500_000_000, "1.500000 s"),
    ("z", 10 / 3, "3.33"), ("rate", 1e7 / 3, "3,333,333"), ("rate", 1 / 3000, "0.00033"), ("pct", 0, "0.00%")])
def test_a_column_is_presented_by_its_name(piped, name, value, text):
    assert [line.strip() for line in piped(query(name, [value])).splitlines()] == [name, text]


def test_each_event_has_its_own_heading_units_and_columns(piped):
    assert piped(query("event, pct, period, dur, function", ("cpu-clock:u", 50, 2 * 10**6, 7, "f"),
                       ("cpu-clock:u", 12.5, 500_000, None, "g"), ("page-faults", 100, 4000, None, "h"))) == """\
cpu-clock:u
   pct              period   dur  function
50.00% ██████████  2.00 ms  7 ns  f
12.50% ██▌          500 us        g

page-faults
    pct             period  function
100.00% ██████████   4,000  h
"""


def test_a_counter_in_nanoseconds_is_a_time(piped):
    lines = piped(query("value, unit", (1500, "ns"), (1500, "Joules"))).splitlines()
    assert [line.split() for line in lines[1:]] == [["1.50", "us"], ["1,500", "Joules"]]


@pytest.mark.parametrize("columns", [40, 79, 80, 200])
def test_long_names_lose_their_middle_and_stay_aligned(shown, columns):
    names = [LONG_NAME, "漢字" * 90, "e\u0301" * 300, "short"]
    lines = shown(query("pct, function, line", *((10, name, 7) for name in names)), columns)
    assert [width(line) for line in lines] == [columns] * 5
    assert re.search(r" v8::.*….*Run\(int\) ", lines[1])


@pytest.mark.parametrize("name, shortened", [
    ("std::map<LONG, less<LONG> >::find<int>", "std::map<…>::find<int>"), ("f<T>::g<LONG>", "f<T>::g<…>"),
    ("a<LONG>::b<LONG>", "a<…>::b<…>"), ("operator<(v<LONG>, w<int>)", "operator<(v<…>, w<int>)"),
    ("<Vec<fn() -> LONG> as Drop>::drop", "<Vec<…> as Drop>::drop"), ("f<LONG>::g<open", "f<…>::g<open")])
def test_template_arguments_are_the_first_to_go(shown, name, shortened):
    assert shown(query("function", [name.replace("LONG", "x" * 90)]))[1] == shortened


def test_a_name_gets_room_from_the_headers_and_the_bar(shown):
    header, row = shown(query("change_pct, old_period, new_period, delta_period, z, function, module",
                              (5, 1000, 2000, 1000, 3.5, "twenty_five_letters_in_it", "libc.so.6")))
    assert header.split() == ["change", "old", "new", "delta", "z", "function", "module"]
    assert "twenty_five_letters_in_it" in row and len(row) <= 80


def test_nothing_is_cut_or_coloured_off_a_terminal(piped):
    printed = piped(query("pct, function", (10, LONG_NAME)))
    assert LONG_NAME in printed and "\x1b" not in printed


def test_numbers_are_whole_on_the_narrowest_terminal(shown):
    assert "123,456,789" in shown(query("pct, samples, tree, advice", (1, 123456789, "    f" * 9, "漢 字")), 1)[1]


def test_colour_only_adds_to_the_plain_table(shown):
    sql = query("event, change_pct, function", ("cycles", 5, "f"), ("cycles", -2, LONG_NAME))
    coloured = shown(sql, NO_COLOR="")
    assert "\x1b[31m+5.00%" in coloured[2] and "\x1b[32m-2.00%" in coloured[3]
    assert [re.sub("\x1b.*?m", "", line) for line in coloured] == shown(sql) == shown(sql, NO_COLOR="", TERM="dumb")


def test_an_ascii_locale_gets_ascii_bars_and_cuts(shown):
    line = shown(query("pct, function", (10, LONG_NAME)), LC_ALL="C")[1]
    assert line.isascii() and "#" in line and "~" in line


def test_a_tree_keeps_its_indentation_or_names_its_depth(shown):
    lines = shown(query("tree", ["main"], ["    " + LONG_NAME], ["  " * 20 + "f"], ["  " * 70 + "leaf"]))
    assert lines[1] == "main" and lines[2].startswith("    v8::")
    assert lines[3:] == [" " * 26 + "[20] f", " " * 26 + "[70] leaf"]


def test_the_hottest_row_of_each_listing_is_marked(shown):
    assert shown(query("event, function, pct, line, text", ("e", "f", 0, 1, "f() {\r"), ("e", None, None, None, "..."),
                       ("e", "f", 30, 8, "\tone();"), ("e", "f", 60, 9, "\ttwo();"), ("e", "g", 10, 1, "g"))) == """\
e  f
     pct             line  text
                        1  f() {
                           ...
  30.00% █████          8      one();
> 60.00% ██████████     9      two();

e  g
     pct             line  text
> 10.00% ██████████     1  g""".splitlines()


@pytest.mark.parametrize("topic, indent", [("lost", 7), ("x" * 50, 4)])
def test_prose_is_wrapped_whole(shown, topic, indent):
    advice = " ".join(f"word{i}" for i in range(60))
    lines = shown(query("topic, advice", (topic, advice)))
    assert max(map(len, lines)) <= 80 and " ".join(lines[1:]).split() == [topic, *advice.split()]
    assert {line.index("word") for line in lines if "word" in line} == {indent}


@pytest.mark.parametrize("form, name", [("table", "event"), ("table", "function"), ("table", "text"),
                                        ("table", "advice"), ("csv", "function"), ("json", "function")])
def test_no_control_character_reaches_a_terminal(shown, form, name):
    printed = "".join(shown(query(name, [CONTROLS.encode() + b"\x9b\xc0\x80\xed\xa0\x80\xe2"]), 200, form))
    assert printed.replace("\t", "").isprintable() and "\\u202e" in printed


def test_csv_and_json_are_exact(piped):
    chance = random.Random(1)
    fractions = [(chance.getrandbits(53), 2**chance.randrange(62)) for _ in range(200)]
    texts = ['a,"b"', "back\\slash", " 漢😀 ", CONTROLS, ""]
    rows = [(-2**63 + 1 + i, above, below, texts[i % 5], None) for i, (above, below) in enumerate(fractions)]
    sql = f'SELECT ts, 1.0 * a / b AS pct, t AS "x,""y", n FROM ({query("ts, a, b, t, n", *rows)})'
    expected = [{"ts": ts, "pct": above / below, 'x,"y': text, "n": None} for ts, above, below, text, _ in rows]
    assert json.loads(piped(sql, "json")) == expected
    assert [{**row, "ts": int(row["ts"]), "pct": float(row["pct"]), "n": row["n"] or None}
            for row in csv.DictReader(io.StringIO(piped(sql, "csv"), newline=""))] == expected


def test_json_is_valid_for_any_value(piped):
    printed = piped("SELECT -9e999 AS a, 2.0 AS b, CAST(x'ff' AS TEXT) AS c", "json")
    assert repr(json.loads(printed)) == repr([{"a": -math.inf, "b": 2.0, "c": "\ufffd"}])


def test_no_rows(piped):
    assert [piped("SELECT 1 AS a WHERE 0", form) for form in ("table", "csv", "json")] == ["", "a\n", "[]\n"]


@pytest.mark.parametrize("form, sql", [
    ("table", "SELECT 1"), ("csv", "SELECT 1"),
    *((form, "WITH endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) SELECT n FROM endless")
      for form in ("csv", "json"))])
def test_a_full_disk_is_an_error_as_soon_as_it_is_met(show_rows, form, sql):
    with open("/dev/full", "w") as full:
        done = subprocess.run([show_rows, form, sql], stdout=full, stderr=subprocess.PIPE, timeout=TIMEOUT,
                              env={**PLAIN, "ASAN_OPTIONS": "detect_leaks=0"})
    assert done.returncode == 2 and b"No space left" in done.stderr
