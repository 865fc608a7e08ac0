"""Flame graphs and pprof files, as an XML parser, a browser and pprof read them."""
import random
import sqlite3
from xml.etree import ElementTree

import pytest

from support import browser
from support.pprof import go_tool_pprof, top

SVG = "{http://www.w3.org/2000/svg}"
STACKS = [("main;serve;parse", 30), ("main;serve;reply", 20), ("main;serve;parse", 10), ("main;idle", 15),
          ("main;log;parse;parse", 25)]
ODD_NAMES = ['operator<<(A&, B<"x">)', "</script><script>document.title = 'run'</script>", "]]>", "名前 (é)", "%s%n"]


def aggregate(db, call, rows):
    db.execute("CREATE TABLE folded(stack, weight, other)")
    db.executemany("INSERT INTO folded VALUES (?, ?, ?)", [(*row, None)[:3] for row in rows])
    return db.value(f"SELECT {call} FROM folded")


def frames(svg):
    """Each frame's hover text, with its depth, start and width as shares of the whole, and its colour."""
    found = []
    for group in ElementTree.fromstring(svg).find(f"{SVG}g"):
        x, y, width = (float(group.find(f"{SVG}rect").get(name)) for name in ("x", "y", "width"))
        found.append((group.findtext(f"{SVG}title"), round(y / 17), round(x / 11.8, 2), round(width / 11.8, 2),
                      group.find(f"{SVG}rect").get("fill")))
    return sorted(found, key=lambda frame: frame[1:3])


def test_layout(db):
    assert [frame[:4] for frame in frames(aggregate(db, "perf_flamegraph(stack, weight)", STACKS))] == [
        ("all (100, 100.00%)", 0, 0, 100), ("main (100, 100.00%)", 1, 0, 100), ("idle (15, 15.00%)", 2, 0, 15),
        ("log (25, 25.00%)", 2, 15, 25), ("serve (60, 60.00%)", 2, 40, 60), ("parse (25, 25.00%)", 3, 15, 25),
        ("parse (40, 40.00%)", 3, 40, 40), ("reply (20, 20.00%)", 3, 80, 20), ("parse (25, 25.00%)", 4, 15, 25)]


@pytest.mark.parametrize("count, name_size", [(63, 1), (64, 1), (65, 1), (1000, 1), (100, 30000)])
def test_rows_count_alike_however_they_are_batched(db, count, name_size):
    rows = [(f"main;{str(row % 7) * name_size}", row + 1) for row in range(count)]
    one_by_one = aggregate(db, "perf_flamegraph(stack, weight)", rows)
    assert f"all ({count * (count + 1) // 2}, " in one_by_one
    assert one_by_one == db.value("SELECT perf_flamegraph(stack, total) FROM "
                                  "(SELECT stack, sum(weight) AS total FROM folded GROUP BY stack)")


def test_a_diff_is_coloured_by_change(db):
    svg = aggregate(db, "perf_flamegraph_diff(stack, weight, other)", [("a", 10, 30), ("b", 20, 20), ("c", 20, None)])
    assert [(details, width, (fill[1:3] > fill[5:]) - (fill[1:3] < fill[5:]))
            for details, _, _, width, fill in frames(svg)[1:]] == [
        ("a (old 10, 20.00%; new 30, 60.00%; +200.0%)", 40, 1), ("b (old 20, 40.00%; new 20, 40.00%; +0.0%)", 40, 0),
        ("c (old 20, 40.00%; new 0, 0.00%; -100.0%)", 20, -1)]


def test_any_name_stays_text(db):
    raw = {b"bad\xff\xc3": "bad\ufffd\ufffd", b"bell\x07\r": "bell  ", "\uffff": "\ufffd", None: "[unknown]"}
    svg = aggregate(db, "perf_flamegraph(stack, weight, '<b>&')", [(name, 1) for name in [*ODD_NAMES, *raw]])
    assert {details.rpartition(" (")[0] for details, *_ in frames(svg)} == {"all", *ODD_NAMES, *raw.values()}
    assert ElementTree.fromstring(svg).findtext(f"{SVG}text") == "<b>&"


@pytest.mark.parametrize("rows", [[], [("a", 0)], [("a", None)]])
def test_an_empty_graph_says_so(db, rows):
    svg = aggregate(db, "perf_flamegraph(stack, weight)", rows)
    assert frames(svg) == [] and "No samples" in svg


def test_size_is_bounded(db):
    generator = random.Random(1)
    rows = [(";".join(f"function_{generator.randrange(10**9)}" for _ in range(100)), 1) for _ in range(2000)]
    svg = aggregate(db, "perf_flamegraph(stack, weight)", rows)
    assert len(svg) < 5e6 and len(frames(svg)) > 10000


@pytest.mark.parametrize("function", ["perf_flamegraph", "perf_pprof"])
@pytest.mark.parametrize("weight, message", [(-1, "not negative"), (float("inf"), "finite"), ("a;b", "not a number")])
def test_bad_weights(db, function, weight, message):
    with pytest.raises(sqlite3.Error, match=message):
        aggregate(db, f"{function}(stack, weight)", [("a", 1), ("b", weight)])


ZOOM_AND_SEARCH = """
const groups = [...document.querySelectorAll("#frames g")];
const pct = groups[0].querySelector("rect").getBBox().width / 100;
const shown = () => groups.filter(group => group.getBoundingClientRect().width).map(group =>
    [group.querySelector("text")?.textContent, Math.round(group.querySelector("rect").getBBox().width / pct)]);
const send = (type, name) => {
  const box = groups.find(group => group.firstChild.textContent.startsWith(name)).getBoundingClientRect();
  document.elementFromPoint(box.x + box.width / 2, box.y + 5).dispatchEvent(new MouseEvent(type, {bubbles: true}));
  return document.getElementById("details").textContent;
};
const search = text => {
  const input = document.getElementById("search");
  input.value = text;
  input.dispatchEvent(new Event("input"));
  return [document.querySelectorAll(".match").length, document.getElementById("matched").textContent];
};
const result = {whole: shown(), hover: send("mouseover", "log")};
send("click", "serve");
result.zoomed = shown();
result.found = ["PARSE", "/^(idle|log)$/", "<<(A&", "/(/"].map(search);
document.dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
return {...result, reset: shown(), matches: document.querySelectorAll(".match").length, title: document.title};
"""


def test_zoom_and_search_in_a_browser(db, tmp_path):
    svg = aggregate(db, "perf_flamegraph(stack, weight)", [*STACKS, *((name, 20) for name in ODD_NAMES)])
    result = browser.evaluate(svg, ZOOM_AND_SEARCH, tmp_path)
    assert result["hover"] == "log (25, 12.50%)"
    assert result["zoomed"] == [["all", 100], ["main", 100], ["serve", 100], ["parse", 67], ["reply", 33]]
    assert result["found"] == [[3, "Matched 32.5%"], [2, "Matched 20.0%"], [1, "Matched 10.0%"], [0, "Matched 0.0%"]]
    assert (result["reset"], result["matches"], result["title"]) == (result["whole"], 0, "")


def pprof_top(profile, tmp_path, *options):
    """{function: (flat, cumulative)}"""
    (tmp_path / "cpu.pb.gz").write_bytes(profile)
    return top(go_tool_pprof(tmp_path / "cpu.pb.gz", "-top", *options))


def test_pprof_reports_the_same_totals(pipeline, tmp_path):
    profile = pipeline.value("SELECT perf_pprof(stack, period, 'ns') FROM perf_script "
                             "WHERE event = 'cpu-clock'")
    top = pprof_top(profile, tmp_path, "-unit=ns")
    expected = {name: (own, total) for name, own, total in pipeline.rows(
        "SELECT function || iif(module LIKE '[kernel%', '_[k]', ''), self_period, total_period FROM perf_report "
        "WHERE event = 'cpu-clock' AND function != '[unknown]'")}
    assert len(expected) > 10 and {name: top[name] for name in expected} == expected
    assert sum(flat for flat, _ in top.values()) == pipeline.value(
        "SELECT total_period FROM perf_event WHERE event = 'cpu-clock'")


def test_pprof_keeps_names_and_the_sum_of_fractions(db, tmp_path):
    rows = [(f"{ODD_NAMES[3]};leaf{index}", 0.4) for index in range(10)]
    assert pprof_top(aggregate(db, "perf_pprof(stack, weight)", rows), tmp_path)[ODD_NAMES[3]] == (0, 4)


def test_pprof_refuses_a_sum_that_it_cannot_hold(db):
    with pytest.raises(sqlite3.Error, match="63 bits"):
        aggregate(db, "perf_pprof(stack, weight)", [("a", 2**62), ("b", 2**62)])


@pytest.mark.parametrize("call", ["perf_flamegraph(stack, 1, name)", "perf_flamegraph_diff(stack, 1, 2, name)"])
def test_huge_names_stay_within_the_stated_size(db, call):
    svg = db.value(f"SELECT {call} FROM (SELECT ?1 AS stack, ?2 AS name)",
                   ";".join(["&" * 70_000] * 12 + ["&" * 1_100_000]), "&" * 1_100_000)
    assert 4_000_000 < len(svg.encode()) < 5_000_000 and "&amp;.. (" in svg
