"""Interval functions on seeded random input, beside brute-force joins and counts at every moment."""
import contextlib
import itertools
import random
import sqlite3
from collections import Counter

import pytest

SEEDS = range(40)
KEYS = [None, 0, 1, 1.5, "1", "", "a", b"a", b""]
HORIZON = 100


def random_table(db, name, rng, most=25, keys=(0, 1, None)):
    rows = [(rng.randint(-2**63, 2**63 - 1), rng.randint(-10, 40), rng.choice([-1, 0, 0, 1, 2, 3, 5, 8, 30]),
             rng.choice(keys), rng.choice([0, "x"])) for _ in range(rng.randint(0, most))]
    db.rows(f"CREATE TABLE {name}(id INTEGER, ts INTEGER, dur INTEGER, k, partition)")
    db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?)", rows)
    return rows


def end(row):
    return HORIZON if row[2] == -1 else row[1] + row[2]


def dur(start, stop):
    return -1 if stop == HORIZON else stop - start


@pytest.fixture
def library(db):
    db.perfetto("INCLUDE PERFETTO MODULE intervals.overlap")
    return db


@pytest.mark.parametrize("seed", range(90))
def test_intersection(library, seed):
    db, rng = library, random.Random(seed)
    names = [f"t{i}" for i in range(rng.choice([2, 2, 3, 4]))]
    keys, values = ["k", "partition"][:seed % 3], rng.sample(KEYS, 3)
    for name in names:
        random_table(db, name, rng, 60 // len(names), values)
    start = f"max({', '.join(f'{t}.ts' for t in names)})"
    ends = [f"iif({t}.dur = -1, {HORIZON}, {t}.ts + {t}.dur)" for t in names]
    conditions = [f"({start} < {stop} OR {t}.ts = {start})" for t, stop in zip(names, ends)]
    conditions += [f"{t}.{key} IS t0.{key}" for t in names for key in keys]
    ids = [f"id_{i}" for i in range(len(names))]
    db.rows(f"""CREATE TABLE brute AS SELECT {start} AS ts,
      iif(min({', '.join(ends)}) = {HORIZON}, -1, min({', '.join(ends)}) - {start}) AS dur,
      {', '.join([f'{t}.id AS {id}' for t, id in zip(names, ids)] + [f't0.{key}' for key in keys])}
      FROM {', '.join(names)} WHERE {' AND '.join(conditions)}""")

    sets = ", ".join(f"(SELECT interval_set({', '.join(['id, ts, dur', *keys])}) FROM {t})" for t in names)
    plain, macro = f"interval_intersect({sets})", f"_interval_intersect!(({', '.join(names)}), ({', '.join(keys)}))"
    expected = Counter(db.rows("SELECT * FROM brute"))
    columns = ["ts", "dur", *ids, *(f"key_{i}" for i in range(len(keys)))]
    assert Counter(db.rows(f"SELECT {', '.join(columns)} FROM {plain}")) == expected
    assert Counter(db.perfetto(f"SELECT * FROM {macro}")) == expected
    for join in "t1 CROSS JOIN {} x", "{} x CROSS JOIN t1", "t1 LEFT JOIN {} x", "{} x LEFT JOIN t1":
        query = f"SELECT t1.id, x.ts, x.dur, id_0 FROM {join} ON id_1 = t1.id ORDER BY 1, 2, 3, 4"
        assert db.rows(query.format(plain)) == db.perfetto(query.format(macro)) == db.rows(query.format("brute"))


def test_sixteen_sets_with_eight_keys(db):
    sets = ", ".join(f"(SELECT interval_set({i}, {i}, 100, 1, 2, 3, 4, 5, 6, 7, 'h'))" for i in range(16))
    assert db.rows(f"SELECT * FROM interval_intersect({sets})") == [(15, 85, *range(16), *range(1, 8), "h")]


@pytest.mark.parametrize("seed", SEEDS)
def test_single_and_self_intersection(library, seed):
    rows = random_table(library, "t", random.Random(seed))
    assert sorted(library.perfetto("SELECT * FROM _interval_intersect_single!(10, 5 + 5, t)")) == sorted(
        (row[0], max(row[1], 10), min(end(row), 20) - max(row[1], 10))
        for row in rows if row[1] < 20 and (end(row) > 10 or row[1] == 10))

    points = sorted({row[1] for row in rows} | {end(row) for row in rows})
    expected = [(start, dur(start, stop), number, row[0], int(end(row) == start))
                for number, (start, stop) in enumerate(zip(points, points[1:] + points[-1:]), 1)
                for row in rows if start < HORIZON and row[1] <= start <= end(row)]
    assert sorted(library.perfetto("SELECT * FROM interval_self_intersect!(t)")) == sorted(expected)


def counts(rows):
    points = sorted({moment for row in rows for moment in (row[1], end(row))} - {HORIZON})
    return [(moment, sum(row[1] <= moment < end(row) for row in rows)) for moment in points]


def merged(rows, epsilon):
    islands = []
    for row in sorted(rows, key=lambda row: row[1]):
        if not islands or row[1] - islands[-1][1] > epsilon:
            islands.append([row[1], row[1]])
        islands[-1][1] = max(islands[-1][1], end(row))
    return [(start, dur(start, stop)) for start, stop in islands]


@pytest.mark.parametrize("seed", SEEDS)
def test_counting_and_merging(library, seed):
    rows = random_table(library, "t", random.Random(seed), most=15)
    groups = {key: [row for row in rows if row[3] == key] for key in (None, 0, 1)}
    assert library.perfetto("SELECT * FROM intervals_overlap_count!(t, ts, dur)") == counts(rows)
    assert library.perfetto("SELECT * FROM intervals_overlap_count_by_group!(t, ts, dur, k)") == sorted(
        ((*count, key) for key, group in groups.items() for count in counts(group)), key=lambda row: row[0])
    for epsilon in 0, 2:
        assert library.perfetto(f"SELECT * FROM interval_merge_overlapping!(t, {epsilon})") == merged(rows, epsilon)
    assert Counter(library.perfetto("SELECT * FROM interval_merge_overlapping_partitioned!(t, (partition, k))")
                   ) == Counter((*island, part, key) for key, group in groups.items() for part in (0, "x")
                                for island in merged([row for row in group if row[4] == part], 0))


@pytest.mark.parametrize("seed", SEEDS)
def test_flattening_names_the_innermost_node(library, seed):
    rng, ids, children = random.Random(seed), itertools.count(999, -1), []

    def nest(root, parent, start, stop):
        cuts = sorted(rng.randint(start + 1, stop) for _ in range(rng.choice([0, 2, 4])))
        for first, last in zip(cuts[::2], cuts[1::2]):
            children.append((root, next(ids), parent, first, last - first))
            if last - first > 1:
                nest(root, children[-1][1], first, last - seed % 2)

    roots = [(1000, 0, 40), (1001, 20, 40), (1002, 5, 0)]
    for root, start, length in roots[:2]:
        nest(root, root, start, start + length)
    library.executescript("CREATE TABLE r(id, ts, dur); CREATE TABLE c(root_id, id, parent_id, ts, dur)")
    library.executemany("INSERT INTO r VALUES (?, ?, ?)", roots)
    library.executemany("INSERT INTO c VALUES (?, ?, ?, ?, ?)", children)
    pieces = library.perfetto("SELECT * FROM _intervals_flatten!(_intervals_merge_root_and_children!(r, c))")
    assert sorted((root, moment, id) for root, id, ts, length in pieces for moment in range(ts, ts + length)) == [
        (root, moment, min([root] + [c[1] for c in children if c[0] == root and c[3] <= moment < c[3] + c[4]]))
        for root, start, length in roots for moment in range(start, start + length)]


def test_a_damaged_set_gives_rows_or_an_error(db):
    good = db.value("SELECT interval_set(column1, column1, 5, column2, 1.5) FROM (VALUES (1, 'a'), (2, NULL))")
    query = "SELECT * FROM interval_intersect(?, ?)"
    assert len(db.rows(query, good, good)) == 2
    for size in set(range(len(good))) - {8}:
        with pytest.raises(sqlite3.Error, match="not the right kind of set|keys"):
            db.rows(query, good[:size], good)
    for place, byte in itertools.product(range(len(good)), b"\x00\x03\x80\xff"):
        with contextlib.suppress(sqlite3.OperationalError):
            assert len(db.rows(query, good[:place] + bytes([byte]) + good[place + 1:], good)) <= 4
