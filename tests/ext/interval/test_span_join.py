"""Span joins and equal buckets, beside a count of every moment and a literal reading of Perfetto's rules."""
import itertools
import math
import random
import sqlite3

import pytest

KINDS = {"SPAN_JOIN": (False, False), "span_left_join": (False, True), "Span_Outer_Join": (True, True)}
SHAPES = list(itertools.product(KINDS, (False, True), (False, True)))


@pytest.fixture
def sides(db):
    db.executescript("""
        CREATE TABLE l(p, ts, dur, a); INSERT INTO l VALUES (1, 0, 5, 'b'), (0, 10, 20, 'a'), (NULL, 0, 99, 'c');
        CREATE TABLE r(x, dur, ts, p); INSERT INTO r VALUES ('x', 15, 0, 0), ('y', 15, 25, 0), ('z', 1, 7, 2)""")
    return db


def join(db, arguments="l PARTITIONED p, r PARTITIONED p", kind="SPAN_JOIN", name="j"):
    db.rows(f"CREATE VIRTUAL TABLE {name} USING {kind}({arguments})")
    return db.rows(f"SELECT * FROM {name}")


def test_a_worked_example(sides):
    outer = [(0, 10, 0, None, "x"), (10, 5, 0, "a", "x"), (15, 10, 0, "a", None), (25, 5, 0, "a", "y"),
             (30, 10, 0, None, "y"), (0, 5, 1, "b", None), (7, 1, 2, None, "z")]
    assert join(sides, kind="SPAN_OUTER_JOIN") == outer
    assert join(sides, kind="SPAN_LEFT_JOIN", name="k") == [row for row in outer if row[3]]
    assert join(sides, name="m") == [row for row in outer if row[3] and row[4]]
    assert sides.column("SELECT name FROM pragma_table_info('j')") == ["ts", "dur", "p", "a", "x"]


def random_side(rng, is_partitioned, durs):
    """Rows of (partition, ts, dur, label), shuffled."""
    rows = []
    for partition in rng.sample(range(-2, 3), rng.randint(0, 4)) if is_partitioned else [0]:
        ts = rng.randint(-20, 40)
        for _ in range(rng.choice([0, 1, 3, 8, 30])):
            ts += rng.choice([0, 0, 1, 4])
            rows.append((partition, ts, rng.choice(durs), len(rows)))
            ts += max(rows[-1][2], 0)
    rng.shuffle(rows)
    return rows


def by_moments(left, right, padded):
    """The join of spans that have a length, from the rows that cover each moment. Equal neighbours are merged."""
    holders = [{ts + i: label for _, ts, dur, label in side for i in range(dur)} for side in (left, right)]
    moments = [ts for ts in sorted({*holders[0], *holders[1]})
               if all(ts in holder or pad for holder, pad in zip(holders, padded))]
    for (_, *labels), run in itertools.groupby(enumerate(moments), lambda item: (
            item[1] - item[0], holders[0].get(item[1]), holders[1].get(item[1]))):
        run = list(run)
        yield run[0][1], len(run), *labels


def lane(rows, is_padded):
    """Pieces of (ts, end, ts + dur, label); a gap has no label."""
    pieces, end = [], -math.inf
    for _, ts, dur, label in sorted(rows, key=lambda row: (row[1], row[2] > 0)):
        pieces += [(end, ts, ts, None)] * (is_padded and end < ts) + [(ts, end := ts + max(dur, 0), ts + dur, label)]
    return pieces + [(end, math.inf, math.inf, None)] * is_padded


def by_steps(left, right, padded):
    left, right = map(lane, (left, right), padded)
    while left and right:
        a, b = left[0], right[0]
        real = (a[3] is not None) + (b[3] is not None)
        if real and (a[0] <= b[0] < a[1] or b[0] <= a[0] < b[1] or real == 2 and a[0] == b[0]):
            yield max(a[0], b[0]), min(a[2], b[2]) - max(a[0], b[0]), a[3], b[3]
        (left if (a[1], a[3] is not None) < (b[1], b[3] is not None) else right).pop(0)


@pytest.mark.parametrize("oracle, durs", [(by_moments, [1, 2, 3, 9]), (by_steps, [-1, 0, 0, 1, 2, 9])])
@pytest.mark.parametrize("kind, left_parts, right_parts", SHAPES)
def test_random_sides(db, kind, left_parts, right_parts, oracle, durs):
    parts, rng = (left_parts, right_parts), random.Random(1)
    for name, has_parts in zip("lr", parts):
        db.rows(f"CREATE TABLE {name}({'p' if has_parts else name + '_unused'}, ts, dur, {name}_label)")
    join(db, ", ".join(name + " PARTITIONED p" * has_parts for name, has_parts in zip("lr", parts)), kind)
    query = f"SELECT {'p' if any(parts) else 0}, ts, dur, l_label, r_label FROM j"
    for _ in range(40):
        origin = rng.choice([0, 100, -100, 2**62])  # Times and partitions of one sign are sorted in another way.
        both = [[(p + origin * has_parts, ts + origin, *rest) for p, ts, *rest in random_side(rng, has_parts, durs)]
                for has_parts in parts]
        for name, rows in zip("lr", both):
            db.rows(f"DELETE FROM {name}")
            db.executemany(f"INSERT INTO {name} VALUES (?, ?, ?, ?)", rows)
        visited = {row[0] for rows, has_parts in zip(both, parts) if has_parts for row in rows} if any(parts) else [0]
        expected = [(p, *row) for p in sorted(visited) for row in oracle(
            *([row for row in rows if row[0] == p or not has_parts] for rows, has_parts in zip(both, parts)),
            KINDS[kind])]
        assert db.rows(query) == expected
        assert db.rows(f"{query} WHERE ts >= 20 AND dur < 3") == [r for r in expected if r[1] >= 20 and r[2] < 3]
        assert db.rows(f"{query} WHERE r_label IS NULL") == [row for row in expected if row[4] is None]
        assert not any(parts) or db.rows(f"{query} WHERE p = 1") == [row for row in expected if row[0] == 1]


def test_values_keep_their_types_and_a_side_may_lack_dur(db):
    values = [None, 1, 1.0, "1", "", b"", b"\0a", "a\0b", -2**63]
    db.executescript("CREATE TABLE l(ts, v); CREATE VIEW r AS SELECT -5 AS ts, 100 AS dur")
    db.executemany("INSERT INTO l VALUES (?, ?)", enumerate(values))
    assert repr(join(db, "l, r")) == repr([(ts, 0, value) for ts, value in enumerate(values)])


def test_a_null_dur_is_an_instant(sides):
    sides.rows("UPDATE l SET dur = NULL")
    assert join(sides) == [(10, 0, 0, "a", "x")]


def test_the_ends_of_time(db):
    db.executescript(f"""CREATE TABLE l(ts, dur); CREATE TABLE r(ts, dur);
        INSERT INTO l VALUES ({-2**63}, -1), ({-2**63}, {2**63 - 1}), (0, {2**63 - 1})""")
    assert join(db, "l, r", "SPAN_OUTER_JOIN") == db.rows("SELECT * FROM l")


@pytest.mark.parametrize("arguments", ['\n "l"\n partitioned [P] ,\n main . `r` /* , */ Partitioned -- x\n \'p\'\n',
                                       '"a ""b" PARTITIONED p, r PARTITIONED p'])
def test_spellings(sides, arguments):
    sides.rows('CREATE VIEW "a ""b" AS SELECT * FROM l')
    assert join(sides, arguments) == [(10, 5, 0, "a", "x"), (25, 5, 0, "a", "y")]


@pytest.mark.parametrize("arguments, message", [
    ("", "two arguments"), ("l", "two arguments"), ("l, r, r", "two arguments"),
    ("l BY p, r", "'l BY p' is not a side"),
    ("l PARTITIONED, r", "not a side"), ("l PARTITIONED p a, r", "not a side"), ("(SELECT 1), r", "not a side"),
    ("l, gone", "no such table: gone"), ("l, sqlite_schema", "no column 'ts'"), ("l PARTITIONED q, r", "no column 'q'"),
    ("instants, instants", "column 'dur'"), ("l PARTITIONED ts, r", "by 'ts'"), ("l, r PARTITIONED DUR", "by 'DUR'"),
    ("l PARTITIONED a, r PARTITIONED x", "'a' and 'x'"), ("l, r", "have a column 'p'"),
    ("l, r PARTITIONED p", "have a column 'p'"), ("j, r", "reads itself")])
def test_errors_at_creation(sides, arguments, message):
    sides.rows("CREATE VIEW instants AS SELECT ts FROM l")
    with pytest.raises(sqlite3.Error, match=message):
        sides.rows(f"CREATE VIRTUAL TABLE j USING SPAN_JOIN({arguments})")
    assert "j" not in sides.tables("main")


@pytest.mark.parametrize("row, message", [
    ("0, 29, 4", r"'l' .* overlap where p = 0: \(ts 10, dur 20\) and \(ts 29, dur 4\)"), ("0, 10, 1", "overlap"),
    ("0, 11, 0", "overlap"), ("0, 11, -1", "overlap"), ("'a', 0, 1", "p is a;"), ("1.5, 0, 1", "p is 1.5"),
    ("5, NULL, 1", "ts is NULL"), ("5, 0.5, 1", "ts is 0.5"), ("5, 0, -2", "dur is -2"), ("5, 0, 'x'", "dur is x"),
    (f"5, 1, {2**63 - 1}", "64 bits")])
def test_errors_in_rows(sides, row, message):
    before = join(sides)
    sides.rows(f"INSERT INTO l VALUES ({row}, 'bad')")
    with pytest.raises(sqlite3.Error, match=message):
        sides.rows("SELECT * FROM j")
    sides.rows("DELETE FROM l WHERE a = 'bad'")
    assert sides.rows("SELECT * FROM j") == before


def test_a_side_that_loses_a_column(sides):
    join(sides)
    sides.executescript("DROP TABLE l; CREATE TABLE l(p, ts, dur)")
    with pytest.raises(sqlite3.Error, match="side 'l': no such column"):
        sides.rows("SELECT * FROM j")


def test_a_join_that_comes_to_read_itself(connect, tmp_path):
    db = connect(tmp_path / "own.db")
    db.executescript("CREATE TABLE l(ts, dur); CREATE TABLE r(ts, dur); CREATE VIRTUAL TABLE j USING SPAN_JOIN(l, r);"
                     "DROP TABLE l; CREATE VIEW l AS SELECT ts, dur FROM j")
    for connection in db, connect(tmp_path / "own.db"):
        with pytest.raises(sqlite3.Error, match="'j' reads itself"):
            connection.rows("SELECT * FROM j")


def test_nesting_has_a_limit(connect, tmp_path):
    db = connect(tmp_path / "own.db")
    db.executescript("BEGIN; CREATE VIEW j0 AS SELECT 1 AS ts, 2 AS dur;" + "".join(
        f"CREATE VIRTUAL TABLE j{i + 1} USING {list(KINDS)[i % 3]}(j{i}, j0);" for i in range(100)) + "COMMIT")
    for connection in db, connect(tmp_path / "own.db"):
        with pytest.raises(sqlite3.Error, match="more than 64 deep"):
            connection.rows("SELECT * FROM j100")
        assert connection.rows("SELECT * FROM j64") == [(1, 2)]


def test_a_join_whose_sides_are_gone_can_be_dropped(connect, tmp_path):
    connect(tmp_path / "own.db").executescript(
        "CREATE TEMP TABLE t(ts, dur); CREATE VIRTUAL TABLE j USING SPAN_JOIN(t, t)")
    db = connect(tmp_path / "own.db")
    with pytest.raises(sqlite3.Error, match="no such table: t; drop 'j'"):
        db.rows("SELECT * FROM j")
    db.rows("DROP TABLE j")
    assert db.tables("main") == []


def test_a_stored_view_reaches_no_other_schema_through_a_join(sides):
    rows = join(sides)
    sides.executescript("""CREATE TEMP TABLE l(p, ts, dur, a); CREATE TEMP TABLE private(ts, secret);
        CREATE VIRTUAL TABLE k USING SPAN_JOIN(private, r PARTITIONED p);
        CREATE VIEW near AS SELECT * FROM j; CREATE VIEW far AS SELECT * FROM k""")
    assert sides.rows("SELECT * FROM near") == rows and sides.rows("SELECT * FROM k") == []
    with pytest.raises(sqlite3.Error, match="unsafe use"):
        sides.rows("SELECT * FROM far")


@pytest.mark.parametrize("query", ["SELECT count(*) FROM n CROSS JOIN j ON j.v = n.v",
                                   "SELECT count(j.v) FROM n LEFT JOIN j ON j.v = n.v",
                                   "SELECT sum((SELECT count(*) FROM j WHERE j.v = n.v)) FROM n"])
@pytest.mark.parametrize("value", ["v", "v || ''", "iif(v % 20, v, v || '')"])
def test_a_query_reads_the_sides_once(db, query, value):
    reads = []
    db.create_function("noted", 0, lambda: reads.append(1) or 0)
    db.executescript(f"""CREATE TABLE n(v INTEGER); CREATE TEMP VIEW l AS SELECT v AS ts, +({value}) AS v FROM n;
        CREATE TEMP VIEW r AS SELECT noted() AS ts, 1000 AS dur; CREATE VIRTUAL TABLE temp.j USING SPAN_JOIN(l, r)""")
    db.executemany("INSERT INTO n VALUES (?)", [(10 * i,) for i in range(50)])
    assert (db.value(query), len(reads)) == (50, 1)


def test_buckets_of_a_profile(either_source, pipeline):
    start, length = pipeline.rows("SELECT min(ts), max(ts + dur) - min(ts) FROM sched")[0]
    pipeline.rows(f"CREATE VIRTUAL TABLE temp.bucket USING __intrinsic_window({start}, {length}, {length // 7})")
    join(pipeline, "perf.sched PARTITIONED cpu, bucket", name="temp.cut")
    expected = pipeline.rows("""
        SELECT cpu, quantum_ts, sum(min(s.ts + s.dur, b.ts + b.dur) - max(s.ts, b.ts)) FROM sched s, bucket b
        WHERE s.dur > 0 AND s.ts < b.ts + b.dur AND b.ts < s.ts + s.dur GROUP BY 1, 2""")
    assert len(expected) >= 7
    assert pipeline.rows("SELECT cpu, quantum_ts, sum(dur) FROM cut WHERE dur > 0 GROUP BY 1, 2") == expected
    pipeline.executescript("DROP TABLE cut; DROP TABLE bucket")


@pytest.mark.parametrize("arguments, rows", [
    ("10, 25, 10", [(10, 10, 0), (20, 10, 1), (30, 10, 2)]), ("-4, 0x4, +2", [(-4, 2, 0), (-2, 2, 1)]),
    ("5, 7, 0", [(5, 7, 0)]), ("5, 0, 3", [])])
def test_buckets(db, arguments, rows):
    assert join(db, arguments, "__INTRINSIC_WINDOW") == rows


@pytest.mark.parametrize("arguments", ["", "1, 2", "1, 2, 3, 4", "1, -2, 3", "1, 2, -3", "1, 2, 1.5", "1, 2, a",
                                       "1, 1 + 1, 1", f"{2**63}, 1, 1", f"{2**63 - 1}, 1, 1", f"0, {2**40}, 1"])
def test_bad_buckets(db, arguments):
    with pytest.raises(sqlite3.Error, match="__intrinsic_window"):
        join(db, arguments, "__intrinsic_window")
