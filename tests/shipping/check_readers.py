"""Exports in the programs that read them, whose totals must equal SQL's. `make test-readers` installs those."""
import base64
import html
import json
import os
import random
import re
import subprocess
import tempfile
import time
from collections import Counter
from pathlib import Path

import pytest

from support import ROOT
from support.browser import FLAGS
from support.firefox import number
from support.programs import TIMEOUT, run

READERS = Path(os.environ.get("PERFSQL_READERS", ROOT / "build/readers"))
PROFILER = READERS / "node_modules/@firefox-devtools/profiler-cli/dist/profiler-cli.js"
SPEEDSCOPE = READERS / "node_modules/speedscope/dist/release"

# Loads a file as speedscope's command does, and then catches what its "Export" gives.
SPEEDSCOPE_DRIVER = """
speedscope.loadFileFromBase64("trace.json", "%s");
const RealBlob = Blob;
Blob = function (parts, options) {
  if (options?.type === "text/json") document.documentElement.setAttribute("data-result", parts[0]);
  return new RealBlob(parts, options);
};
HTMLAnchorElement.prototype.click = () => {};
const timer = setInterval(() => {
  if (document.documentElement.hasAttribute("data-result")) clearInterval(timer);
  else window.dispatchEvent(new KeyboardEvent("keydown", {key: "s", ctrlKey: true}));
}, 200);
"""


@pytest.fixture
def profiler(tmp_path):
    """Loads a file, and gives a function that runs a command on it. A socket's path must be short."""
    with tempfile.TemporaryDirectory() as sessions:
        environment = {**os.environ, "PROFILER_CLI_NO_SYMBOLICATE": "1", "PROFILER_CLI_SESSION_DIR": sessions}
        program = [READERS / "node/bin/node", PROFILER]

        def attempt(*words):
            return subprocess.run([*program, *words, "--session", "test"], env=environment, capture_output=True,
                                  text=True, timeout=TIMEOUT)

        def load(profile):
            (tmp_path / "profile.json").write_bytes(profile)
            done, deadline = attempt("load", tmp_path / "profile.json"), time.monotonic() + TIMEOUT / 2
            # The command waits only half a second for its daemon, which on a busy machine starts later.
            is_starting = "did not become ready" in done.stderr
            while is_starting and done.returncode and time.monotonic() < deadline:
                done = attempt("thread", "list")
            assert done.returncode == 0, done.stderr
            return lambda *words: json.loads(run(*program, *words, "--session", "test", "--json", env=environment))

        assert PROFILER.exists(), "run make test-readers"
        yield load
        run(*program, "stop", "--all", env=environment)


def tracks(ask, tid):
    """{event: handle}, with the main track first."""
    found = [track for track in ask("thread", "list", "--limit", 1000)["threads"] if number(track["tid"]) == tid]
    return {track["name"].partition(" (")[2][:-1]: track["threadHandle"]
            for track in sorted(found, key=lambda track: track["threadIndex"])}


def functions(ask, handle):
    """{(function, module): (self, total)}, in SQL's unit."""
    answer = ask("thread", "functions", "--thread", handle, "--limit", 10000)
    scale = 10 ** 6 if answer["weightType"] == "tracing-ms" else 1
    return {(row["name"], row["library"]): (round(row["selfSamples"] * scale), round(row["totalSamples"] * scale))
            for row in answer["functions"]}


def report(db, event, selection):
    return {(function, module): (own, total) for function, module, own, total in db.rows(
        f"SELECT function, module, self_period, total_period FROM perf_report({selection}) WHERE event = ?", event)}


def busiest_tid(db):
    return db.value("SELECT tid FROM perf_script WHERE tid > 0 GROUP BY 1 ORDER BY count(*) DESC LIMIT 1")


@pytest.mark.parametrize("name, inlines", [("sched-pipeline.data", 1), ("switch-counters.data", 0),
                                           ("syscalls/perf.data", 0)])
def test_the_firefox_profiler_has_sqls_totals_and_markers(bundled, profiler, name, inlines):
    db = bundled(name, inlines=inlines)
    ask, tid = profiler(db.value("SELECT perf_export('firefox')")), busiest_tid(db)
    handles = tracks(ask, tid)
    assert set(handles) == set(db.column("SELECT event FROM perf_script WHERE tid = ?", tid))
    for event, handle in handles.items():
        assert functions(ask, handle) == report(db, event, f"(SELECT perf_selection(sample_id) FROM perf_sample "
                                                           f"JOIN thread USING (utid) WHERE tid = {tid})")
    markers = ask("thread", "markers", "--thread", next(iter(handles.values())))
    assert {row["categoryName"]: row["count"] for row in markers["byCategory"]} == dict(db.rows("""
        SELECT 'Thread state', count(*) FROM thread_state JOIN thread USING (utid) WHERE tid = ?1 GROUP BY tid
        UNION ALL SELECT 'System call', count(*) FROM perf_syscall WHERE tid = ?1 GROUP BY tid
        UNION ALL SELECT 'Tracepoint', count(*) FROM perf_script WHERE tid = ?1 AND event LIKE 'sched:%' GROUP BY tid
        """, tid))


def test_the_firefox_profiler_has_a_selections_weights(bundled, profiler):
    db = bundled("sched-stacks.data")
    tid = busiest_tid(db)
    sleeps = f"""(SELECT perf_selection(sample_id, dur) FROM thread_state JOIN thread USING (utid)
                  WHERE tid = {tid} AND sample_id NOT NULL AND dur > 0)"""
    ask = profiler(db.value(f"SELECT perf_export('firefox', {sleeps})"))
    (event, handle), = tracks(ask, tid).items()
    assert functions(ask, handle) == report(db, event, sleeps)


def test_the_firefox_profiler_opens_an_empty_selection(pipeline, profiler):
    ask = profiler(pipeline.value("SELECT perf_export('firefox', perf_selection(id)) FROM perf_sample WHERE 0"))
    assert functions(ask, "t-0") == {}


def speedscope_totals(trace, folder):
    """{(track, name): nanoseconds}"""
    (folder / "driver.js").write_text(SPEEDSCOPE_DRIVER % base64.b64encode(trace.encode()).decode())
    dom = run("chromium", *(flag for flag in FLAGS if flag != "--disable-gpu"), "--use-angle=swiftshader",
              "--enable-unsafe-swiftshader", f"--user-data-dir={folder / 'browser'}", "--virtual-time-budget=10000",
              "--dump-dom", f"{(SPEEDSCOPE / 'index.html').as_uri()}#localProfilePath={folder / 'driver.js'}")
    file = json.loads(html.unescape(re.search(r'data-result="([^"]*)"', dom)[1]))
    totals = Counter()
    for profile in file["profiles"]:
        track = re.search(r"<(.*)>", profile["name"])[1]
        for event in profile["events"]:
            name = file["shared"]["frames"][event["frame"]]["name"].partition(" {")[0]  # args follow the name
            totals[track, name] += round(event["at"] * 1000) * (1 if event["type"] == "C" else -1)
    return dict(totals)


def test_speedscope_has_sqls_totals(pipeline, tmp_path):
    """On the track <all>, the states of all threads overlap. On <dense>, many slices start and end together."""
    pipeline.execute("""CREATE TABLE slice AS SELECT '<' || track || '>' AS track, state, ts, dur, args FROM
        (SELECT utid AS track, json_object('cpu', cpu) AS args, * FROM thread_state
         UNION ALL SELECT 'all', NULL, * FROM thread_state) WHERE dur > 0""")
    pick, start = random.Random(1), pipeline.value("SELECT trace_start()")
    pipeline.executemany("INSERT INTO slice VALUES ('<dense>', ?, ?, ?, NULL)",
                         [(pick.choice("ab"), start + pick.randrange(300), pick.randrange(6)) for _ in range(500)])
    trace = pipeline.value("SELECT perf_trace_json(track, state, ts, dur, args) FROM slice")
    assert speedscope_totals(trace, tmp_path) == {(track[1:-1], state): total for track, state, total in pipeline.rows(
        "SELECT track, state, sum(dur) FROM slice GROUP BY 1, 2")}
