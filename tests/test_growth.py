"""No ordinary query is quadratic: for 10 times the data, counted work grows at most 20 times, or as the result."""
import contextlib
import re

import pytest

from support import ROOT, growing, sweeps
from support.database import statements
from support.growth_cases import (FOR_EACH_REQUEST, KEYS, LIBRARY, REQUEST, SMALL_TABLES, SPAN_JOINS, columns,
                                  is_promised_in_a_saved_file, joins, library_queries)
from support.meter import excess

SHAPES = {"wide": [(40, 1), (400, 1)], "deep": [(12, 40), (12, 400)]}
ATTACH = "SELECT perf_attach('perf.data', 'perf', 'symfs=symfs&kallsyms=kallsyms.txt')"
EXAMPLE = re.compile(r"^```sql\n(.*?)^```|\| `(SELECT [^\n]*)` \|", re.M | re.S)
PAGES = [page for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```sql" in page.read_text()]
IMPORT_REQUESTS = ("INSERT INTO request(id, tid, start_ns, end_ns) "
                   "SELECT row_number() OVER (), tid, ts, ts + 2000 FROM perf_script WHERE event = 'branches';")
IMPORT_SHOP_LOG = ("INSERT INTO request(id, tid, start_ns, dur_ns) "
                   "SELECT row_number() OVER (), tid, ts, 2000 FROM perf_script WHERE event = 'branches';")


@pytest.fixture(scope="session")
def profiles(tmp_path_factory):
    """For each shape, the folders of its small and its large profile."""
    return {shape: [growing.write(tmp_path_factory.mktemp(shape), *size) for size in sizes]
            for shape, sizes in SHAPES.items()}


@pytest.fixture
def faults(meter, profiles, tmp_path_factory, monkeypatch):
    """Calls `measure` with a new connection at each size. It yields pairs of a statement and its work."""
    def find_faults(shape, measure):
        works = []
        for source in profiles[shape]:
            folder = tmp_path_factory.mktemp("growth")
            for name in "symfs", "spans", "kallsyms.txt", "perf.data", "pipeline.stat":
                (folder / name).symlink_to(source / name)
            for name in "syscalls", "memory":
                (folder / name).symlink_to(source)
            for name in "sched-pipeline", "switch-events", "switch-counters", "sched-stacks":
                (folder / f"{name}.data").symlink_to(source / "perf.data")
            (folder / "examples/recorded").mkdir(parents=True)
            for name in "before.data", "examples/recorded/before.db", "examples/recorded/after.db":
                (folder / name).symlink_to(source / "perf.data")
            (folder / "tests").mkdir()
            (folder / "tests/recordings").symlink_to(folder)
            monkeypatch.chdir(folder)
            with contextlib.closing(meter.connect()) as db:
                db.create_function("writefile", 2, lambda path, content: None)
                works.append(list(measure(db)))
        found = [f"{' '.join(sql.split())}: {fault}" for (sql, small), (_, large) in zip(*works, strict=True)
                 for fault in excess(small, large)]
        print(*found, sep="\n")
        return found

    return find_faults


def on_profile(queries, is_saved=False):
    def measure(db):
        db.execute(ATTACH)
        db.execute(REQUEST)
        if is_saved:
            db.executescript("SELECT perf_save('saved.db'); SELECT perf_detach(); ATTACH 'saved.db' AS perf")
            for _, column in columns("request"):
                db.execute(f"CREATE INDEX main.by_{column} ON request({column})")
            db.execute("ANALYZE main")
        for table in [*KEYS, *SMALL_TABLES]:
            db.work(f"SELECT * FROM {table} LIMIT 1")  # A stage's cost would hide that of the first query.
        return [(sql, db.work(sql)) for sql in queries]

    return measure


def queries_of(page):
    text = "".join(f"{''.join(example).strip()}\n;\n" for example in EXAMPLE.findall(page.read_text()))
    text = re.sub(r"^\.import .*before\.csv request$", IMPORT_SHOP_LOG, text, flags=re.M)
    text = re.sub(r"^\..*", "", re.sub(r"^\.import .* request$", IMPORT_REQUESTS, text, flags=re.M), flags=re.M)
    return statements(text)


@pytest.mark.sweep
@pytest.mark.parametrize("page, shape", sweeps.some([(page, shape) for page in PAGES for shape in SHAPES], 3),
                         ids=lambda value: getattr(value, "name", value))
def test_the_docs(faults, page, shape):
    assert faults(shape, lambda db: [(sql, db.work(sql)) for sql in queries_of(page)]) == []


@pytest.mark.sweep
@pytest.mark.parametrize("shape", SHAPES)
def test_the_library(faults, shape):
    def measure(db):
        on_profile([])(db)
        for module in db.column("SELECT DISTINCT module FROM perfetto_stdlib WHERE module != 'prelude'"):
            yield module, db.work(f"INCLUDE PERFETTO MODULE {module}", is_script=True)
        for name in {"linux_perf_samples_summary_tree": 0, **dict.fromkeys(sweeps.some(LIBRARY, 4))}:
            first = None
            for query in library_queries(name):
                yield query, db.work(query.format(first=first), is_script=True)
                first = db.value("SELECT name FROM pragma_table_info('perfetto_result') WHERE cid = 0")

    assert faults(shape, measure) == []


@pytest.mark.sweep
def test_joins(faults):
    assert faults("wide", on_profile(sweeps.some(joins(), 40))) == []


@pytest.mark.sweep
def test_joins_in_a_saved_file(faults):
    queries = filter(is_promised_in_a_saved_file, joins())
    always = "SELECT count(*) AS yielded FROM perf_report r JOIN perf_script s USING (event, function, module)"
    assert faults("wide", on_profile([always, f"{always} WHERE r.event = 'cpu-clock'",
                                      *sweeps.some(queries, 20)], is_saved=True)) == []


def test_a_call_for_each_request_costs_by_its_own_samples(faults):
    assert faults("wide", on_profile(FOR_EACH_REQUEST.values())) == []


def test_span_joins(faults):
    assert faults("wide", on_profile(SPAN_JOINS)) == []


def test_counts(faults):
    queries = ["SELECT perf_attach('pipeline.stat')", "SELECT * FROM perf_event", "SELECT * FROM perf_health",
               "SELECT count(*) AS yielded FROM perf_stat a JOIN perf_stat b USING (ts, cpu) WHERE b.event = 'cycles'"]
    assert faults("wide", lambda db: [(sql, db.work(sql)) for sql in queries]) == []


def test_every_table_and_entry_has_joined(pipeline):
    assert set(pipeline.tables()) - {*KEYS, *SMALL_TABLES, *FOR_EACH_REQUEST} == set()
    assert set(pipeline.column("SELECT name FROM perfetto_stdlib")) - set(LIBRARY) == set()


@pytest.mark.parametrize("kind, sql", [
    ("steps", "SELECT count(*) AS yielded FROM request a JOIN request b ON a.id + 0 = b.id + 0"),
    ("bytes", "SELECT (SELECT count(*) FROM perf_stream(s) WHERE rank = r.id) FROM (SELECT id, iif(id % 2, (SELECT "
              "perf_selection(id) FROM perf_sample), (SELECT perf_selection(id, 1) FROM perf_sample)) AS s "
              "FROM request WHERE id % 4 = 0) r")])
def test_a_quadratic_query_is_caught(faults, kind, sql):
    assert any(f": {kind} " in fault for fault in faults("wide", on_profile([sql])))
