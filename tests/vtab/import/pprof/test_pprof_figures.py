"""The figures of pprof files are those of go tool pprof, and exports read back as they were."""
import pytest

from support import RECORDINGS, WORKLOADS, pprof
from support.external import SAMPLES
from support.pprof import Profile, every_feature, go_tool_pprof, report, top
from support.programs import run

BY_FUNCTION = "SELECT event, function, module, self_period, total_period FROM perf_report_by('function,module')"


def assert_equal_to_pprof(serve, path, symbolize="none"):
    databases = [serve(path, inlines=inlines) for inlines in (0, 1)]
    for index, event, unit in databases[0].rows("SELECT id, event, unit FROM perf_event"):
        expected = top(go_tool_pprof(path, "-top", f"-unit={unit}", f"-symbolize={symbolize}",
                                     f"-sample_index={index}"))
        assert [report(db, event) for db in databases] == [expected, expected]
    assert databases[0].value("SELECT count(*) FROM perf_report") > 0


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("go")
    run("go", "run", WORKLOADS / "profiled.go", cwd=folder)
    return folder


@pytest.mark.parametrize("kind", ["cpu", "heap", "mutex", "block", "goroutine"])
def test_gos_own_profiles(serve, live, kind):
    assert_equal_to_pprof(serve, live / f"{kind}.pb.gz")


def test_the_heap_has_what_the_workload_kept(serve, live):
    assert serve(live / "heap.pb.gz").value("""SELECT sum(period) FROM perf_script WHERE event = 'inuse_objects'
                                               AND function = 'main.remember' AND fields ->> 'bytes' = 4096""") == 100


@pytest.mark.parametrize("odd", [False, True])
def test_every_feature(serve, tmp_path, odd):
    (tmp_path / "profile").write_bytes(bytes(every_feature(odd)))
    assert_equal_to_pprof(serve, tmp_path / "profile", symbolize="demangle=templates")


def test_dropped_frames(serve, tmp_path):
    profile = Profile()
    within = profile.location("inner", "drop_a", "outer")
    stacks = [["main", "drop_a", "below"], ["drop_a", "drop_b", "main", "leaf"], ["main", within, "below"],
              [within, "main", "drop_b"], ["main", "drop_kept", "leaf"], ["main", "not_drop_a", "leaf"],
              ["main", ".drop_a(int)", "leaf"], ["main", "(anonymous namespace)::operator()(int)", "leaf"],
              ["main", profile.location("inner", "drop_b"), "leaf"]]
    for number, stack in enumerate(stacks):
        profile.sample(stack, 1 << number)
    profile.add(pprof.DROP, r"drop_\w+|\(anonymous namespace\)::operator\(\)")
    profile.add(pprof.KEEP, ".*kept")
    (tmp_path / "profile").write_bytes(bytes(profile))
    assert_equal_to_pprof(serve, tmp_path / "profile")


@SAMPLES.each_of_kind("pprof")
def test_samples_have_the_figures_of_the_manifest(serve, entry):
    db, types = serve(SAMPLES.path(entry["file"])), entry["expected"]["sample_types"]
    assert db.rows("SELECT event, iif(unit = 'ns', 'nanoseconds', unit), total_period FROM perf_event") == [
        (row["type"], row["unit"], row["total"]) for row in types]
    for row in types:
        assert {(f["function"], (f["flat"], f["cum"])) for f in row["top"]} <= report(db, row["type"]).items()


@SAMPLES.each_of_kind("pprof")
def test_samples_agree_on_every_function(serve, entry):
    assert_equal_to_pprof(serve, SAMPLES.path(entry["file"]))


@pytest.fixture(params=["sched-pipeline.data", "switch-counters.data", "per-cgroup-events.data", "unresolved"])
def recorded(request, bundled, serve):
    if request.param == "unresolved":
        return lambda **options: serve(RECORDINGS / "sched-pipeline.data", **options)
    return lambda **options: bundled(request.param, **options)


@pytest.mark.parametrize("written, read", [(0, 0), (1, 1), (1, 0)])
def test_an_export_reads_back(recorded, load, written, read):
    db = recorded(inlines=written)
    copy = load(db.value("SELECT perf_export('pprof')"), inlines=read)
    by_thread = "SELECT event, comm, process, pid, tid, sum(period) FROM perf_script GROUP BY 1, 2, 3, 4, 5"
    for query in BY_FUNCTION, by_thread, "SELECT event, stack, sum(period) FROM perf_script GROUP BY 1, 2":
        assert set(copy.rows(query)) == {row for row in db.rows(query) if row[-1]}


def test_folded_stacks_read_back(recorded, load):
    db = recorded(inlines=1)
    event = db.value("SELECT event FROM perf_event ORDER BY total_period DESC LIMIT 1")
    copy = load(db.value("SELECT perf_pprof(stack, period) FROM perf_script WHERE event = ?", event))
    assert report(copy, "weight") == report(db, event)
