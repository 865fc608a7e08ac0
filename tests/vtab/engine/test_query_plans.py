"""Constraints that the tables handle give SQLite's own answers, and visit only the rows they need."""
import itertools

import pytest

KEYS = {
    "perf_sample": ["id", "sample_id", "ts", "utid", "callsite_id", "event_id"],
    "perf_script": ["sample_id", "ts", "utid", "callsite_id"],
    "stack_profile_callsite": ["id", "parent_id", "frame_id"],
    "stack_profile_frame": ["id", "mapping"],
    "perf_stack": ["callsite_id"],
    "perf_frame": ["callsite_id", "depth"],
    "thread": ["id", "utid", "tid", "upid"],
    "process": ["upid", "parent_upid"],
}
OPERANDS = ["{0}", "'{0}'", "' {0} '", "{0}.0", "{0}.5", "'{0}.5'", "0", "-1", "-0.5", "5e8", "1e30", "-1e30", "NULL",
            "'text'", "''", "x'33'", "4294967296 + {0}", "9223372036854775807", "-9223372036854775808"]
STEPS_PER_ROW = 30
each_key = pytest.mark.parametrize("table, key", [(table, key) for table in KEYS for key in KEYS[table]])


def copy_of(db, table, columns):
    """Fills the ordinary table `plain`, and returns a function that checks a query on both."""
    db.execute(f"CREATE TEMP TABLE plain AS SELECT {columns} FROM {table}")

    def assert_same(query):
        assert db.rows(query.format(table)) == db.rows(query.format("plain")), query

    return assert_same


@each_key
def test_comparisons(pipeline, table, key):
    assert_same = copy_of(pipeline, table, key)
    values = pipeline.column(f"SELECT {key} FROM plain WHERE {key} IS NOT NULL ORDER BY 1")
    low, middle = values[len(values) // 4], values[len(values) // 2]
    conditions = [f"{operator} {operand.format(middle)}" for operand in OPERANDS
                  for operator in ("=", "IS", "<", "<=", ">", ">=")]
    conditions += [f"BETWEEN {low} AND {middle}", f"BETWEEN {middle} AND {low}", f"> {low} AND {key} > {middle}",
                   f"= {low} AND {key} = {middle}", f"= {middle} AND {key} < {middle}", "IS NOT NULL",
                   f"IN ({low}, '{middle}', {low}.0, NULL)", f"= {low} OR {key} >= {middle}", f"!= {middle}"]
    for condition in conditions:
        assert_same(f"SELECT count(*), sum({key}) FROM {{}} WHERE {key} {condition}")
    assert pipeline.value(f"SELECT count(*) FROM {table} WHERE {key} = '{middle}'") == values.count(middle)


@each_key
def test_order_by(pipeline, table, key):
    assert_same = copy_of(pipeline, table, key)
    for direction, limit in itertools.product(["ASC", "DESC"], ["", "LIMIT 3 OFFSET 2"]):
        for condition in "1", f"{key} > 2", f"{key} IN (3, 1, 2)":
            assert_same(f"SELECT {key} FROM {{}} WHERE {condition} ORDER BY {key} {direction} {limit}")


@pytest.mark.parametrize("order", ["id", "id DESC", "ts DESC, id", "utid, ts DESC, id", "period, id DESC"])
def test_constraints_and_orders_together(pipeline, order):
    assert_same = copy_of(pipeline, "perf_sample", "*")
    conditions = ["utid = 0", "utid IN (SELECT utid FROM thread WHERE tid > 222)", "ts > 40.9e9", "ts <= 41000000000",
                  "id < 1500", "event_id = 6", "callsite_id > 50"]
    for pair in itertools.combinations(conditions, 2):
        assert_same(f"SELECT id FROM {{}} WHERE {' AND '.join(pair)} ORDER BY {order}")


@pytest.mark.parametrize("condition", ["= 'schedule'", "= 'SCHEDULE'", "= 'SCHEDULE' COLLATE NOCASE", "= NULL", "= 3",
                                       "= CAST('schedule' AS BLOB)", "IN ('schedule', 'vfs_read')", "> 'v'"])
def test_functions_compare_as_text(pipeline, condition):
    copy_of(pipeline, "perf_frame", "*")(f"SELECT * FROM {{}} WHERE function {condition} ORDER BY callsite_id, depth")


@pytest.mark.parametrize("source", [
    "perf_sample WHERE id = 1000",
    "perf_sample WHERE id = '1000'",
    "perf_sample WHERE id IN (5, 2000)",
    "perf_sample WHERE ts BETWEEN 40900000000 AND 40901000000",
    "perf_sample WHERE ts > 40.9e9 AND ts < 40.901e9",
    "perf_sample WHERE utid = (SELECT perf_utid(221, 41000000000))",
    "perf_sample WHERE callsite_id = (SELECT callsite_id FROM perf_sample WHERE id = 0)",
    "perf_sample ORDER BY ts LIMIT 3",
    "perf_sample ORDER BY id DESC LIMIT 3",
    "perf_script WHERE sample_id = 1000",
    "perf_script WHERE ts BETWEEN 40900000000 AND 40901000000",
    "stack_profile_callsite WHERE id = 100",
    "stack_profile_callsite WHERE parent_id = 0",
    "stack_profile_callsite WHERE frame_id = 100",
    "stack_profile_frame WHERE id = 100",
    "perf_stack WHERE callsite_id = 100",
    "perf_frame WHERE callsite_id = 100",
    "perf_frame WHERE function = 'wait_for_disk'"])
def test_a_lookup_does_not_scan(pipeline, source):
    count, rows = pipeline.steps(f"SELECT 1 FROM {source}")
    assert rows and count < STEPS_PER_ROW * (len(rows) + 3)


@pytest.mark.parametrize("join", ["JOIN", "CROSS JOIN", "LEFT JOIN"])
@pytest.mark.parametrize("sides", [
    ("perf_sample.utid", "thread.utid"), ("perf_script.utid", "thread.utid"),
    ("perf_sample.callsite_id", "stack_profile_callsite.id"), ("perf_sample.callsite_id", "perf_stack.callsite_id"),
    ("perf_sample.callsite_id", "perf_frame.callsite_id"), ("perf_sample.id", "perf_script.sample_id"),
    ("stack_profile_callsite.parent_id", "stack_profile_callsite.id"),
    ("stack_profile_callsite.frame_id", "stack_profile_frame.id")], ids="=".join)
def test_a_join_is_linear_in_either_order(pipeline, sides, join):
    for (outer, outer_key), (inner, inner_key) in itertools.permutations(side.split(".") for side in sides):
        count, rows = pipeline.steps(f"SELECT 1 FROM {outer} a {join} {inner} b ON a.{outer_key} = b.{inner_key}")
        sizes = sum(pipeline.value(f"SELECT count(*) FROM {table}") for table in (outer, inner))
        assert rows and count < STEPS_PER_ROW * (len(rows) + sizes)
