"""A recording and the text that perf script prints of it give the same profile."""
import pytest

from support import perftool
from support.programs import run

SOURCE = """
namespace shop {
template <class T> struct Cart {
  volatile T sum;
  __attribute__((noinline)) void operator()(int n) { for (int i = 0; i < n; i++) add(i); }
  __attribute__((always_inline)) void add(int i) { sum = sum + i; }
};
__attribute__((noinline)) void fill(int depth) {
  Cart<long> cart{};
  cart(8000000);
  if (depth) fill(depth - 1);
  cart(1);
}
__attribute__((noinline)) void pay(int n) { for (volatile int i = 0; i < n; i = i + 1) continue; }
__attribute__((noinline)) void pay(long n) { for (volatile long i = 0; i < n; i = i + 1) continue; }
}
int main() { shop::fill(6), shop::pay(5000000), shop::pay(5000000L); }
"""
BY_FUNCTION = """SELECT event, module, function, self_period, total_period FROM {}.perf_report_by('module,function')
    WHERE module = 'my shop' ORDER BY 1, 2, 3"""
BY_SAMPLE = "SELECT event, ts, tid, comm, period, cpu_mode, module FROM {}.perf_script ORDER BY 1, 2"
RECORDINGS = {"fp": ["-g", "-e", "cpu-clock"], "dwarf": ["--call-graph", "dwarf,2048", "-e", "cpu-clock:u"],
              "no chains": ["-e", "cpu-clock"], "two events": ["-g", "-e", "cpu-clock,page-faults"]}
FIELDS = [[], ["--header", "--show-task-events", "--show-mmap-events", "-F", "+pid,+misc"],
          ["-F", "comm,tid,time,period,event,ip,sym,dso", "--no-demangle"]]


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    source = tmp_path_factory.mktemp("shop") / "shop.cc"
    source.write_text(SOURCE)
    run("c++", "-O1", "-g", "-fno-omit-frame-pointer", source, "-o", source.with_name("my shop"))
    return source.with_name("my shop")


@pytest.mark.parametrize("name", RECORDINGS)
def test_a_recording_and_its_text_agree(db, program, tmp_path, name):
    """Names are compared in the program only, since perf and perfsql may pick different aliases in a library."""
    recording = perftool.record(tmp_path / "perf.data", [program], "-F", "2000", *RECORDINGS[name])
    db.attach(recording, "old")
    assert "shop::Cart<long>::operator()" in [row[2] for row in db.rows(BY_FUNCTION.format("old"))]
    for options in FIELDS:
        (tmp_path / "text").write_text(run("perf", "script", "-i", recording, "--ns", "--no-inline", *options))
        db.attach(tmp_path / "text", "new")
        for query in BY_FUNCTION, BY_SAMPLE, "SELECT event, unit, total_period FROM {}.perf_event WHERE samples":
            assert set(db.rows(query.format("new"))) == set(db.rows(query.format("old"))), options
        assert db.rows("SELECT DISTINCT old_period = new_period, old_pct = new_pct "
                       "FROM perf_diff('old', 'new') WHERE module = 'my shop'") == [(1, 1)]
        db.value("SELECT perf_detach('new')")


@pytest.mark.parametrize("inlines", [0, 1])
def test_inlined_functions_agree(db, program, tmp_path, inlines):
    recording = perftool.record(tmp_path / "perf.data", [program], "-F", "500", *RECORDINGS["dwarf"])
    (tmp_path / "text").write_text(run("perf", "script", "-i", recording, "--inline"))
    db.attach(recording, "old", inlines=inlines)
    db.attach(tmp_path / "text", "new", inlines=inlines)
    query = "SELECT function, sum(self_period) FROM {}.perf_report WHERE function LIKE 'shop::%' GROUP BY 1"
    assert db.rows(query.format("new")) == db.rows(query.format("old")) != []
