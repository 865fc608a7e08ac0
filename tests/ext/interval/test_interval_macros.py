"""The macros that fill gaps, pair starts with ends and relate two tables of intervals, against loops in Python."""
import itertools
import random

import pytest

START, END = 10, 50


@pytest.fixture
def library(db):
    db.execute(f"CREATE TABLE trace_bounds AS SELECT {START} AS start_ts, {END} AS end_ts")
    db.perfetto("INCLUDE PERFETTO MODULE intervals.*")
    return db


def names(db):
    return " ".join(db.column("SELECT name FROM pragma_table_info('perfetto_result')"))


def seeded():
    return [(random.Random(count), count) for count in range(12)]


def test_gaps_are_filled_in_each_group(library):
    library.fill("t", "v, g, dur, ts", [
        ("b", 1, 5, 30), ("a", 1, 5, 20), ("c", 1, 5, 35), ("instant", 1, 0, 27), ("open", 1, -1, 45),
        ("declared", 2, None, None), ("early", None, 15, 0), ("late", None, 20, 41), (None, None, None, None)])
    assert library.perfetto("SELECT * FROM _intervals_fill_gaps!((g), (v), t)") == [
        (0, 15, None, "early"), (10, 10, 1, None), (10, 40, 2, None), (15, 26, None, None), (20, 5, 1, "a"),
        (25, 5, 1, None), (30, 5, 1, "b"), (35, 5, 1, "c"), (40, 10, 1, None), (41, 20, None, "late")]
    assert names(library) == "ts dur g v"


@pytest.mark.parametrize("groups", ["(NULL)", "()", "(g, h)"])
def test_fillers_cover_exactly_the_rest(library, groups):
    for rng, count in seeded():
        rows = [(rng.randrange(START, END - 6), rng.randint(1, 6), 1, 2, id) for id in range(count)]
        library.fill("t", "ts, dur, g, h, id", rows)
        expected = [(ts, dur, id) for ts, dur, _, _, id in rows]
        for is_covered, moments in itertools.groupby(
                range(START, END), lambda moment: any(ts <= moment < ts + dur for ts, dur, *_ in rows)):
            if not is_covered:
                expected.append((next(moments), 1 + len(list(moments)), None))
        found = library.perfetto(f"SELECT ts, dur, id FROM _intervals_fill_gaps!({groups}, (id), t)")
        assert sorted(found, key=repr) == sorted(expected, key=repr)
        assert found == sorted(found, key=lambda row: row[0])


def test_an_empty_table_is_one_gap(library):
    library.fill("t", "ts, dur, g, h, v", [])
    assert library.perfetto("SELECT * FROM _intervals_fill_gaps!((g, h), (v), t)") == [(10, 40, None, None, None)]


def test_a_start_reaches_the_first_later_end(library):
    for rng, count in seeded():
        starts, ends = rng.choices(range(12), k=count), rng.choices(range(12), k=count // 2)
        library.fill("a", "ts", zip([*starts, None]))
        library.fill("b", "ts", zip([*ends, None]))
        assert library.perfetto("SELECT * FROM _interval_create!(a, b)") == [
            (ts, min(later) - ts) for ts in sorted(starts) if (later := [end for end in ends if end > ts])]
    assert names(library) == "ts dur"


@pytest.mark.parametrize("partitions, expected", [("()", [(15, 5, 1, 7), (18, 2, 1, 8)]), ("(p)", [(15, 5, 1, 7, 3)])])
def test_intersection_by_other_names(library, partitions, expected):
    library.fill("a", "id, ts, dur, n, begins, lasts, p", [(99, 0, 1, 1, 10, 10, 3)])
    library.fill("b", "dur, id, ts, p", [(7, 15, 20, 3), (8, 18, 20, 4), (9, 20, 5, 3)])
    assert sorted(library.perfetto("SELECT * FROM _interval_intersect_with_col_names!("
                                   f"a, n, begins, lasts, (SELECT * FROM b), dur, id, ts, {partitions})")) == expected
    assert names(library).startswith("ts dur id_0 id_1")


@pytest.mark.parametrize("rows, expected", [
    ([], 0), ([(1, 5)], 0), ([(6, 2), (1, 5)], 0), ([(5, 2), (1, 5)], 1), ([(1, 5), (2, -1)], 0),
    ([(1, 5), (1, 0)], 0), ([(1, 5), (2, 0)], 1), ([(1, 5), (1, 5), (9, 1)], 1)])
def test_whether_a_table_has_overlaps(library, rows, expected):
    library.fill("t", "ts, dur", rows)
    assert library.perfetto("SELECT has_overlaps, _intervals_overlap_in_table!(t) "
                            "FROM _intervals_overlap_in_table!(t)") == [(expected, expected)]


def test_children_meet_the_roots_of_their_key(library):
    for rng, count in seeded():
        def span():
            return rng.randrange(20), rng.randint(-1, 9), rng.choice("ab")

        roots = [(id, *span()) for id in range(count)]
        children = [(100 + id // 2, rng.choice([None, 77]), *span()) for id in range(count)]
        library.fill("r", "id, ts, dur, k", roots)
        library.fill("c", "id, parent_id, ts, dur, k", children)
        expected = [(max(ts, root_ts), dur, id, parent or root, root, root_ts, root_dur, key)
                    for root, root_ts, root_dur, key in roots for id, parent, ts, length, other in children
                    if key == other and (dur := min(ts + length, root_ts + root_dur) - max(ts, root_ts)) > 0]
        assert sorted(library.perfetto(
            "SELECT * FROM _intervals_merge_root_and_children_by_intersection!(r, c, k)")) == sorted(expected)
    assert names(library) == "ts dur id parent_id root_id root_ts root_dur k"


def test_children_found_by_intersection_are_flattened(library):
    library.fill("r", "id, ts, dur, k", [(1, 0, 20, 5), (9, 50, 5, 5)])
    library.fill("c", "id, parent_id, ts, dur, k", [(2, None, 5, 25, 5), (3, 2, 8, 2, 5)])
    assert library.perfetto(
        "SELECT * FROM _intervals_flatten!(_intervals_merge_root_and_children_by_intersection!(r, c, k)) ORDER BY ts"
    ) == [(1, 1, 0, 5), (1, 2, 5, 3), (1, 3, 8, 2), (1, 2, 10, 10)]
