"""A flame graph's units, labels and two directions, and how it fits a window."""
import json
import random
import sqlite3
from xml.etree import ElementTree

import pytest

from support import browser

SVG = "{http://www.w3.org/2000/svg}"
TEMPLATE = "std::vector<std::pair<int, std::string>, std::allocator<std::pair<int, std::string> > >::push_back"
LABELS = [
    ("v8::internal::Scavenger::Process", 32, "v8::internal::Scavenger::Process"),
    ("v8::internal::Scavenger::Process", 20, "..Scavenger::Process"),
    ("v8::internal::Scavenger::Process", 8, "Process"),
    ("v8::internal::Scavenger::Process", 6, "Proc.."),
    (TEMPLATE, 80, "std::vector<std::pair<..>, std::allocator<..> >::push_back"),
    (TEMPLATE, 30, "std::vector<..>::push_back"),
    (TEMPLATE, 11, "..push_back"),
    ("base::sort<std::less<a::b>, c::d>", 12, "..::sort<..>"),
    ("std::ostream::operator<<(std::string const&)", 18, "..::operator<<(..)"),
    ("<alloc::vec::Vec<T> as core::ops::Drop>::drop", 10, "<..>::drop"),
    ("github.com/a/b/http.(*conn).serve", 20, "..http.(*conn).serve"),
    ("JS:*parse /srv/app/lib/parser.js:10:3", 12, "JS:*parse .."),
    ("do_syscall_64_[k]", 12, "do_syscall.."),
    ("名前::空間::関数の名前", 9, "..::関数の名前"),
]


def draw(db, rows, options=None, call="perf_flamegraph(value ->> 0, value ->> 1, NULL, ?)"):
    return db.value(f"SELECT {call} FROM json_each(?)", options, json.dumps(rows))


def groups(svg):
    return list(ElementTree.fromstring(svg).find(f"{SVG}g"))


def frames(svg):
    """Each frame's hover text, label, y, x and width; the last two in thousandths of a pixel."""
    return [[group.findtext(f"{SVG}title"), group.findtext(f"{SVG}text"), int(group.find(f"{SVG}rect").get("y")),
             *(round(1000 * float(group.find(f"{SVG}rect").get(name))) for name in ("x", "width"))]
            for group in groups(svg)]


def paths(svg):
    """Each frame's width, by the hover texts from the root down to it."""
    found, path = {}, []
    for title, _, y, x, width in sorted(frames(svg), key=lambda frame: (frame[3], frame[2])):
        path[y // 17:] = [title]
        found[tuple(path)] = width
    return found


def random_rows():
    """Stacks with many leaves that are too narrow to draw top-down, but add up to wide frames bottom-up."""
    generator = random.Random(1)
    return [(";".join(generator.choices("abcd", k=generator.randint(1, 6))), generator.choice([1, 1, 1, 1000]),
             generator.randrange(3)) for _ in range(300)]


@pytest.mark.parametrize("weight, unit, shown", [
    (999, "ns", "999 ns"), (1500, "ns", "1.50 µs"), (25_000_000, "ns", "25.00 ms"), (7200 * 10**9, "ns", "7200.00 s"),
    (1023, "bytes", "1,023 bytes"), (3 << 29, "bytes", "1.50 GiB"), (1234567, "cycles", "1,234,567 cycles"),
    (0.5, "a%26<b>", "0.5 a&<b>"), (1234567, "", "1234567")])
def test_weights_have_their_unit(db, weight, unit, shown):
    assert groups(draw(db, [("a", weight)], f"unit={unit}"))[1].findtext(f"{SVG}title") == f"a ({shown}, 100.00%)"


@pytest.mark.parametrize("options, message", [("units=ns", "unknown option 'units'.*unit and reverse"),
                                              ("reverse=yes", "0 or 1"), ("unit=a (b)", "a word"), (1, "not text")])
def test_bad_options(db, options, message):
    with pytest.raises(sqlite3.Error, match=message):
        draw(db, [("a", 1)], options)


@pytest.mark.parametrize("call", ["perf_flamegraph(value ->> 0, value ->> 1, NULL, ?)",
                                  "perf_flamegraph_diff(value ->> 0, value ->> 1, value ->> 2, NULL, ?)"])
def test_bottom_up_is_the_graph_of_the_reversed_stacks(db, call):
    rows = random_rows()
    reversed_rows = [(stack[::-1], *weights) for stack, *weights in rows]
    bottom_up = draw(db, rows, "unit=ns&reverse=1", call)
    assert paths(bottom_up) == paths(draw(db, reversed_rows, "unit=ns", call))
    widths = [width for _, _, y, _, width in sorted(frames(bottom_up), key=lambda frame: frame[3]) if y == 17]
    assert len(widths) == 4 and widths == sorted(widths, reverse=True)


def label_rows(name, room):
    """The name's frame has room for that many characters in a picture 1,200 pixels wide."""
    width = round(6 + 7.25 * (room + 0.5))
    return [(name, width), ("other", 1180 - width)]


@pytest.mark.parametrize("name, room, label", LABELS)
def test_a_long_name_keeps_what_tells_it_apart(db, name, room, label):
    assert label in [group.findtext(f"{SVG}text") for group in groups(draw(db, label_rows(name, room)))]


RESIZE = """
const resize = width => {
  document.documentElement.style.width = `${width}px`;
  window.dispatchEvent(new Event("resize"));
};
const frames = () => [...document.querySelectorAll("#frames g")].map(group => [group.firstChild.textContent,
    group.querySelector("text")?.textContent ?? null, Number(group.querySelector("rect").getAttribute("y")),
    ...["x", "width"].map(name => Math.round(1000 * group.querySelector("rect").getAttribute(name)))]);
"""


def test_the_script_shortens_names_alike(db, tmp_path):
    names = ";".join(sorted({name for name, _, _ in LABELS}))
    svg = draw(db, [(f"{room};{names}", 6 + 7.25 * (room + 0.5)) for room in (3, 6, 9, 12, 18, 30, 70)])
    assert browser.evaluate(svg, RESIZE + "resize(1200); return frames();", tmp_path) == frames(svg)


@pytest.mark.parametrize("first, second", [(0, 1), (1, 0)])
def test_the_button_gives_the_other_direction_exactly(db, tmp_path, first, second):
    start, other = (draw(db, random_rows(), f"reverse={reverse}") for reverse in (first, second))
    assert browser.evaluate(start, RESIZE + """resize(1200);
        const press = () => (document.getElementById("reverse").click(), frames());
        return [press(), press()];""", tmp_path) == [frames(other), frames(start)]


def test_it_fills_its_window_and_follows_it(db, tmp_path):
    window, *edges = browser.evaluate(draw(db, [("a", 1)]), RESIZE + """
        const edges = () => ["#frames rect", "#controls"].map(
            part => Math.round(document.querySelector(part).getBoundingClientRect().right));
        return [innerWidth, edges(), (resize(400), edges()), (resize(2500), edges())];""", tmp_path)
    assert edges == [[width - 10] * 2 for width in (window, 400, 2500)]


def test_a_page_without_a_size_is_drawn_as_the_still_picture(db, tmp_path):
    svg = draw(db, [("a;b", 1), ("a;c", 3)])
    assert browser.evaluate(svg, RESIZE + "resize(0); return frames();", tmp_path) == frames(svg)
