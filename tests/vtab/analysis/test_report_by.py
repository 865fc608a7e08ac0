"""perf_report_by equals plain SQL and perf report --sort, for each key."""
import os
import random
import sqlite3
from collections import Counter

import pytest

from support import WORKLOADS, perftool
from support.binaries import BASE, compile_binary, functions, library
from support.perfabi import Feature, Field, Record
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event
from support.perffile import file_bytes, pipe_bytes
from support.programs import require
from support.saved import TO_FORMAT_1, edited

COLUMNS = """event event_id ts file_id socket cpu cpu_mode pid tid upid utid process comm cgroup cgroup_namespace module
    function file symbol source_file line self_samples self_period self_pct total_samples total_period
    total_pct""".split()
KEYS = COLUMNS[2:-6]
OF_SAMPLE = {"ts": "s.ts", "file_id": "perf_file_id(sample_id)",
             **{key: f"s.{key}" for key in "cpu cpu_mode pid tid upid utid process comm cgroup".split()}}
OF_FRAME = {"module": "coalesce({}.module, '[unknown]')", "function": "coalesce({}.function, '[unknown]')",
            "source_file": "{}.source_file", "line": "{}.line"}
SOME = "(SELECT perf_selection(id) FROM perf_sample WHERE id % 3 = 1)"
# A selection, the samples in it, and their weights.
SELECTIONS = [("", "1", "period"), (f", {SOME}", "sample_id % 3 = 1", "period"),
              (", (SELECT perf_selection(7))", "sample_id = 7", "period")]
WEIGHTED = (", (SELECT perf_selection(id, id / 4.0) FROM perf_sample)", "1", "sample_id / 4.0")
SOCKETS = [0, 1, -1, 1]


def in_plain_sql(db, keys, where="1", weight="period", bucket=1):
    """The rows of perf_report_by as {the columns up to the figures: the four sums}, from perf_script and perf_frame."""
    keys = {*keys, *(["source_file"] if "line" in keys else [])}
    known = {**OF_SAMPLE, "ts": f"s.ts - (s.ts - (SELECT trace_start())) % {bucket}", **OF_FRAME}

    def sums(table, source):
        values = ", ".join(f"{known[key].format(table) if key in keys else 'NULL'} AS k{key}" for key in KEYS)
        group = ", ".join(["event", "event_id", *(f"k{key}" for key in KEYS)])
        return {row[:-2]: row[-2:] for row in db.rows(
            f"SELECT {group}, count(*), sum(weight) FROM (SELECT DISTINCT sample_id, {weight} AS weight, event, "
            f"event_id, {values} FROM {source} WHERE {where}) GROUP BY {group}")}

    own = sums("s", "perf_script s")
    total = sums("f", "perf_script s LEFT JOIN perf_frame f USING (callsite_id)") if keys & set(OF_FRAME) else own
    return {group: (*own.get(group, (0, 0)), *total[group]) for group in total}


def check(db, keys, selection=SELECTIONS[0], bucket=1):
    argument, where, weight = selection
    spelt = ",".join(f"ts/{bucket}ns" if key == "ts" else key for key in keys)
    rows = db.rows(f"SELECT * FROM perf_report_by(?{argument})", spelt)
    assert rows
    assert Counter((row[:-6], (*row[-6:-4], *row[-3:-1])) for row in rows) == Counter(
        in_plain_sql(db, keys, where, weight, bucket).items()), keys
    assert rows == sorted(rows, key=lambda row: (row[1], -row[-5], -row[-2]))
    whole = dict(db.rows(f"SELECT event_id, sum({weight}) FROM perf_script WHERE {where} GROUP BY 1"))
    assert [(row[-4], row[-1]) for row in rows] == [
        pytest.approx((100 * row[-5] / whole[row[1]], 100 * row[-2] / whole[row[1]])) for row in rows]


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    made = [library(folder / f"lib{index}.so", functions("main", "parse", own) + ".fill 64\n")
            for index, own in enumerate(["walk", "emit"])]
    made[1].base = BASE + (1 << 32)
    return made


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    return compile_binary(tmp_path_factory.mktemp("app") / "app", WORKLOADS / "frames.c", "-O2", "-g")


def busy_machine(libraries, seed=0, **options):
    """A recording in which every key varies, and each sample's (socket, cgroup namespace, period)."""
    chance = random.Random(seed)
    fields = BASIC_FIELDS | Field.CGROUP
    recording = Recording(Event("cycles", fields=fields), Event("instructions", config=1, fields=fields), **options)
    recording.topology(*SOCKETS)
    recording.comm("shop")
    for binary in libraries:
        binary.map(recording)
    recording.cgroup(7, "/a")
    recording.cgroup(8, "/b")
    addresses = [0x5000, *(binary[name] + gap for binary in libraries for name in ("main", "parse") for gap in (1, 40))]
    namespaces, truth = {(100, 100): None}, []
    for step in range(300):
        pid, tid = task = chance.choice(list(namespaces))
        if step % 30 == 5:  # a new thread or process, which may take over a tid
            child = chance.choice([(pid, pid + 1), (200, 200), (300, 300)])
            if child[0] != pid or child[1] != pid:
                recording.fork(pid, tid, pid=child[0], tid=child[1])
                namespaces[child] = namespaces[task]
        elif step % 30 == 15:
            recording.comm(chance.choice(["shop", "cart", "till"]), pid=pid, tid=tid)
        elif step % 30 == 25:
            inode = chance.choice([0xeffffffb, 0xf0000123, 0])
            recording.namespaces(4, inode, pid=pid, tid=tid)
            namespaces[task] = f"4/{inode:#x}" if inode else None
        cpu, period = chance.randrange(len(SOCKETS) + 1), chance.randrange(1, 10**6)
        recording.sample(chance.choices(addresses, k=chance.randrange(1, 6)), [0x10] * (step % 7 == 0), pid=pid,
                         tid=tid, cpu=cpu, period=period, cgroup=chance.choice([0, 7, 8, 9]),
                         event=chance.choice(recording.events))
        truth.append(({0: 0, 1: 1, 3: 1}.get(cpu), namespaces[task], period))
    return recording, truth


def placements(db, key="NULL"):
    """The period of all events, which only a test may add, by `key`, socket and cgroup namespace."""
    return {row[:-1]: row[-1] for row in db.rows(
        f"SELECT {key}, socket, cgroup_namespace, sum(self_period) FROM perf_report_by(?) GROUP BY 1, 2, 3",
        "socket,cgroup_namespace" + ("" if key == "NULL" else f",{key}"))}


def true_placements(truth, key=None):
    periods = Counter()
    for socket, namespace, period in truth:
        periods[key, socket, namespace] += period
    return periods


@pytest.mark.usefixtures("either_source")
def test_each_key_and_some_mixtures_equal_plain_sql(load, libraries):
    db = load(busy_machine(libraries)[0])
    assert db.column("SELECT name FROM pragma_table_info('perf_report_by')") == COLUMNS
    keys, chance = [*OF_SAMPLE, *OF_FRAME], random.Random(1)
    for key in [*keys, "event", "event_id"]:
        check(db, [key])
    for selection in [*SELECTIONS, WEIGHTED] * 4:
        check(db, chance.sample(keys, chance.randrange(2, 7)), selection, bucket=chance.choice([999, 25000]))


@pytest.mark.parametrize("name, keys", [
    ("sched-pipeline.data", "comm function"), ("sched-pipeline.data", "ts line"), ("sched-stacks.data", "tid module"),
    ("two-groups-cgroups.data", "cgroup cpu"), ("two-groups-counters.data", "process module")])
def test_real_recordings_equal_plain_sql(bundled, name, keys):
    db = bundled(name)
    for selection in SELECTIONS[:2]:
        check(db, keys.split(), selection, bucket=10**8)


@pytest.mark.usefixtures("either_source")
def test_symbols_are_the_rows_of_perf_report(bundled):
    db = bundled("sched-pipeline.data")
    columns = ", ".join(db.column("SELECT name FROM pragma_table_info('perf_report')"))
    assert db.rows(f"SELECT {columns} FROM perf_report_by('symbol')") == db.rows("SELECT * FROM perf_report")
    by_file = "SELECT event, file, sum(self_period) FROM {} GROUP BY 1, 2 HAVING sum(self_samples)"
    assert db.rows(by_file.format("perf_report_by('file')")) == db.rows(by_file.format("perf_report"))
    assert db.value("SELECT count(DISTINCT file) FROM perf_report_by('file')") > 0


@pytest.mark.usefixtures("either_source")
@pytest.mark.parametrize("inlines", [0, 1])
def test_lines_and_inlined_functions_equal_plain_sql(load, app, inlines):
    recording, chance = Recording(), random.Random(3)
    app.map(recording)
    for _ in range(100):
        recording.sample([app["checksum"] + chance.randrange(1, 40) for _ in range(3)], cpu=chance.randrange(2))
    db = load(recording, inlines=inlines)
    assert (db.value("SELECT max(depth) FROM perf_frame") > 2) == inlines
    for keys in ["function"], ["line"], ["cpu", "function", "source_file"]:
        for selection in SELECTIONS:
            check(db, keys, selection)


@pytest.mark.parametrize("events, period", [(1, 5), (4, 5), (5, 5), (1, 2**63)])
def test_a_report_of_all_samples_equals_that_of_their_selection(load, libraries, events, period):
    """A report of all samples takes a faster path if there are few events and the sums fit in 63 bits."""
    chance = random.Random(events)
    fields = [BASIC_FIELDS, BASIC_FIELDS & ~Field.CALLCHAIN & ~Field.IP, *[BASIC_FIELDS] * 3][:events]
    recording = Recording(*(Event(f"e{index}", config=index, fields=each) for index, each in enumerate(fields)))
    libraries[0].map(recording)
    addresses = [0x5000, *(libraries[0][name] + 1 for name in ("main", "parse", "walk"))]
    for _ in range(200):
        recording.sample(chance.choices(addresses, k=chance.randrange(6)), event=chance.choice(recording.events),
                         period=period)
    db = load(recording)
    everything = "(SELECT perf_selection(id) FROM perf_sample)"
    assert db.rows("SELECT * FROM perf_report") == db.rows(f"SELECT * FROM perf_report({everything})") != []


def test_samples_with_nothing_but_a_period_are_one_group(load):
    recording = Recording(Event(fields=Field.PERIOD))
    for period in 2**63, 2**63, 2**63:
        recording.sample(period=period)
    row = dict(zip(COLUMNS, *load(recording).rows("SELECT * FROM perf_report_by(?)", ",".join(KEYS))))
    assert {key: row[key] for key in KEYS if row[key] is not None} == {
        "file_id": 0, "cpu_mode": "user", "module": "[unknown]", "function": "[unknown]"}
    assert (row["total_samples"], row["total_period"], row["total_pct"]) == (3, 3 * 2**63, 100)


@pytest.mark.usefixtures("either_source")
@pytest.mark.parametrize("layout, order", [(file_bytes, "little"), (pipe_bytes, "big")])
def test_sockets_and_namespaces_are_those_recorded(load, libraries, layout, order):
    recording, truth = busy_machine(libraries, order=order)
    assert len(true_placements(truth)) == 9
    assert placements(load(layout(recording))) == true_placements(truth)


def test_each_merged_file_keeps_its_sockets_and_namespaces(connect, libraries, tmp_path):
    expected = {}
    for index, name in enumerate("abc"):
        recording, truth = busy_machine(libraries, seed=index)
        recording.describe(hostname=name)
        if name == "b":
            recording.topology(5, 6, -1, 6)
            truth = [(socket if socket is None else socket + 5, *rest) for socket, *rest in truth]
        (tmp_path / f"{name}.data").write_bytes(file_bytes(recording))
        expected.update(true_placements(truth, index))
    single, merged, saved = connect(), connect(), connect()
    single.attach(tmp_path / "b.data")
    single.save(tmp_path / "b.db")
    merged.attach(f"{tmp_path}/[ac].data\n{tmp_path}/b.db", merge=1)
    saved.attach(merged.save(tmp_path / "all.db"), readonly=1)
    assert placements(merged, "file_id") == placements(saved, "file_id") == expected
    check(merged, ["file_id", "upid", "function"])


def test_a_saved_file_of_format_1_has_neither(connect, load, libraries, tmp_path):
    recording, truth = busy_machine(libraries)
    db = connect()
    db.attach(edited(load(recording).save(tmp_path / "new.db"), tmp_path / "old.db", TO_FORMAT_1), readonly=1)
    assert placements(db) == {(None, None, None): sum(period for *_, period in truth)}


@pytest.mark.parametrize("edit", ["DELETE FROM _socket WHERE cpu = 1", "UPDATE _socket SET file_id = 1",
                                  "UPDATE _socket SET socket = -1", "INSERT INTO _namespace VALUES (300, 'x')"])
def test_an_edited_saved_file_is_refused(connect, load, libraries, tmp_path, edit):
    path = edited(load(busy_machine(libraries)[0]).save(tmp_path / "a.db"), tmp_path / "b.db", edit)
    with pytest.raises(sqlite3.Error, match="damaged or was edited"):
        connect().attach(path, readonly=1)


def test_what_old_or_damaged_files_do_not_say_is_null(load):
    recording = Recording()
    recording.topology(0, 1)
    topology = recording.features[Feature.CPU_TOPOLOGY]
    recording.namespaces(4, 99, count=6)
    recording.sample([0x5000])
    recording.add(Record.NAMESPACES, recording.records[0][8:24].replace(b"\6", b"\7") + recording.records[0][-32:])
    recording.sample([0x5000])
    for size in range(0, len(topology), 12):
        recording.features[Feature.CPU_TOPOLOGY] = topology[:size]
        assert placements(load(recording)) == {(None, None, None): 2}


@pytest.mark.parametrize("spelt, plain", [
    (" Comm ,\tFUNCTION\n", "comm,function"), ("function,comm,function,event", "comm,function"),
    ("TS / 100 Ms", "ts/100000000ns"), ("ts/1s,ts/1000ms", "ts/1000000us"), ("ts", "ts/1ns")])
def test_spellings_of_the_same_keys(pipeline, spelt, plain):
    query = "SELECT * FROM perf_report_by(?)"
    assert pipeline.rows(query, spelt) == pipeline.rows(query, plain) != []


def test_bad_keys_get_a_remedy(pipeline):
    for keys, message in [
            ("comm,fucntion", "no key 'fucntion'; list some of these.* event, event_id, ts, .* line$"),
            ("comm function", "no key 'comm function'.*commas"), ("DSO", "no key 'dso'; write 'module'"),
            ("x" + "é" * 999, "no key 'xé{29}';"), ("", "empty key"), ("comm,", "empty key"),
            ("cpu/2", "only of ts"), ("ts/1s,ts/2s", "two sizes"), (5, "as text.* got 5"), (b"comm", "got a blob"),
            *((f"ts/{width}", "cannot make buckets.*'ts/100ms'")
              for width in ["", "0ms", "-1s", "1.5s", "10", "ms", "1h", "9223372037s", "9" * 20 + "ns"])]:
        with pytest.raises(sqlite3.Error, match=message):
            pipeline.rows("SELECT * FROM perf_report_by(?)", keys)


def test_keys_agree_with_perf(serve, app, tmp_path):
    require("perf")
    recording = Recording(Event(fields=BASIC_FIELDS | Field.CGROUP))
    recording.topology(0, 1, 0, 1)
    chance = random.Random(2)
    for pid, name in (100, "shop"), (200, "cart"), (300, "shop"):
        recording.comm(name, pid=pid)
        app.map(recording, pid=pid)
        recording.namespaces(4, 0xeffffffb + pid // 200, pid=pid)
        recording.cgroup(pid, f"/{name}/{pid}")
    for step in range(200):
        pid = chance.choice([100, 200, 300])
        recording.sample([app[chance.choice(["main", "checksum"])] + chance.choice([0, 16])], pid=pid, cgroup=pid,
                         cpu=chance.randrange(4), period=chance.randrange(1, 10**6), time=10**9 + step * 10**7)
    path = tmp_path / "perf.data"
    path.write_bytes(file_bytes(recording))
    db = serve(path)
    db.create_function("base_name", 1, os.path.basename)
    for theirs, ours, values in [
            ("comm", "comm", "comm"), ("pid", "tid,comm", "tid || ':' || comm"), ("cgroup", "cgroup", "cgroup"),
            ("socket,cpu", "socket,cpu", "socket, cpu"),
            ("cgroup_id", "cgroup_namespace", "cgroup_namespace"), ("comm,dso", "comm,module", "comm, module"),
            ("srcline", "line", "base_name(source_file) || ':' || line"),
            ("srcfile", "source_file", "base_name(source_file)"),
            ("sym", "symbol", "'[.] ' || function"), ("time", "ts/100ms", "format('%.6f', ts / 1e9)")]:
        rows = db.rows(f"SELECT {values}, self_samples, self_period FROM perf_report_by(?)", ours)
        assert {row[:-2]: row[-2:] for row in rows} == perftool.report_by(path, theirs), theirs
