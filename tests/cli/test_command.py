"""The perfsql command, and the recipes that are made of it."""
import json
import os
import pty
import re
import shutil
import subprocess
import time

import pytest

from support import RECORDINGS, ROOT, fleet
from support.command import COMMAND, perfsql
from support.database import leaky_host_environment
from support.programs import TIMEOUT

COUNT = "SELECT count(*) AS n FROM perf_sample"
TOP = "SELECT function FROM perf_report LIMIT 1"
ODD = "it's 100% a&b=c \"d\" $(e)"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "perf.data", ODD:
        shutil.copy(RECORDINGS / "switch-events.data", name)
    shutil.copy(RECORDINGS / "sched-pipeline.data", "new.data")
    os.symlink(RECORDINGS / "symfs", f"{ODD} root")


@pytest.mark.parametrize("arguments, output", [
    ([COUNT], "282\n"), (["-i", "new.data", COUNT], "2300\n"), ([ODD, COUNT], "282\n"),
    (["new.data", f"-- all\n{COUNT}", "SELECT 1"], "2300\n1\n"),
    (["-csv", "-header", COUNT], "n\n282\n"), (["SELECT 1, 2", "-separator", " "], "1 2\n"),
    ([f"--symfs={ODD} root", TOP], "merge_segments\n"), (["--symfs", f"{ODD} root", "--inlines", TOP], "burn\n"),
    (["perf.data", "new.data", "SELECT count(*) FROM old.perf_sample", "SELECT count(*) FROM new.perf_sample"],
     "282\n2300\n"),
    (["--merge", "perf.data", ODD, "new.data", COUNT], f"{282 + 282 + 2300}\n"),
    (["--merge", "*.data", "SELECT samples FROM perf_file"], "2300\n282\n"), (["--merge", COUNT], "282\n"),
    (["--version"], f"perfsql {(ROOT / 'VERSION').read_text()}")])
def test_arguments(arguments, output):
    assert perfsql(*arguments) == (0, output, "")


def test_sql_on_standard_input_as_json():
    assert json.loads(perfsql("-json", input=COUNT + ";")[1]) == [{"n": 282}]


def test_a_script(tmp_path):
    (tmp_path / "it's.sql").write_bytes(b"\xef\xbb\xbfINCLUDE PERFETTO MODULE linux.perf.samples;\r\n"
                                        b"SELECT sum(self_count) FROM _perf_callsites_for_samples!(perf_sample)")
    assert perfsql("-f", "it's.sql", "new.data") == (0, "2300\n", "")
    assert perfsql("-f", "it's.sql", "perf.data", "new.data") == (0, "282\n", "")
    (tmp_path / "quiet.sql").write_text("CREATE PERFETTO TABLE t AS SELECT 7 AS a")
    assert perfsql("-f", "quiet.sql", "SELECT * FROM t") == (0, "7\n", "")


def test_a_saved_file():
    assert perfsql("SELECT perf_save('saved.db')") == (0, "282\n", "")
    assert perfsql("saved.db", "new.data", "SELECT sum(old_samples) FROM perf_diff('old', 'new')") == (0, "282\n", "")
    selected = "SELECT sum(self_samples) FROM perf_report((SELECT perf_selection(id) FROM perf_sample WHERE id < 9))"
    assert perfsql("--readonly=1", "saved.db", selected) == (0, "9\n", "")


@pytest.mark.parametrize("arguments, input, message", [
    (["gone.data", "SELECT 1"], "", "gone.data"), (["perf.data", "gone now.data"], "SELECT 1;", "gone now.data"),
    (["SELECT nothing FROM perf_sample"], "", "nothing"), ([], "SELECT * FROM gone;\nSELECT 1;\n", "gone"),
    (["-f", "gone.sql"], "", "gone.sql"), (["-f"], "", "needs a value"), (["--colour=1"], "", "unknown option"),
    (["perf.data"] * 3, "", "two files"), (["--merge", "perf.data", "gone*", "SELECT 1"], "", "gone*"),
    (["--colour"], "", "unknown option"), (["--threads=0"], "", "whole number"), (["-f", "perf.data"], "", "NUL")])
def test_errors(arguments, input, message):
    status, output, errors = perfsql(*arguments, input=input)
    assert status and not output and message in errors


def test_help():
    assert "--symfs" in perfsql("--help")[1]


def test_a_terminal_gets_progress_warnings_and_hints(tmp_path):
    os.mkfifo("slow.data")
    ours, theirs = pty.openpty()
    with subprocess.Popen([COMMAND, "slow.data"], stdin=theirs, stdout=theirs, stderr=theirs,
                          env={**leaky_host_environment(), "TERM": "dumb"}) as shell, open(ours, "r+b", 0) as terminal:
        os.close(theirs)

        def read_until(text):
            seen = b""
            while text not in seen:
                seen += terminal.read(4096)
            return seen.decode()

        with open("slow.data", "wb") as stream:
            time.sleep(0.3)
            read_until(b"reading the stream")
            stream.write((tmp_path / "perf.data").read_bytes())
        greeting = read_until(b"sqlite> ")
        terminal.write(f"SELECT * FROM gone;\n{COUNT};\n".encode())
        read_until(b"282")
        terminal.write(b".quit\n")
        shell.wait(TIMEOUT)
    assert "is missing here" in greeting and "FROM perf.perf_report" in greeting


def test_hints_keep_events_apart_and_show_them_all(tmp_path):
    text = (ROOT / "cli/shell/setup.c").read_text().replace("%s.", "")
    text = re.sub(r'"\s+"', "", text)
    sampled = perfsql("new.data", "SELECT DISTINCT event_id, event FROM perf_script ORDER BY 1")[1].split()
    events = dict(line.split("|") for line in sampled)
    reports = re.findall(r"SELECT event, function, self_pct[^';]*", text)
    for report in reports:
        assert {line.split("|")[0] for line in perfsql("new.data", report)[1].splitlines()} == set(events.values())
    assert perfsql("new.data", re.search(r"SELECT writefile[^;]*", text)[0])[0] == 0
    assert reports and sorted(path.name for path in tmp_path.glob("*.svg")) == [f"flame-{id}.svg" for id in events]


def test_the_readme_keeps_events_apart():
    for query in re.findall(r"SELECT\b.*?(?:;|\n\n|```)", (ROOT / "README.md").read_text(), re.S):
        if re.search(r"perf_report|perf_flamegraph|sum\(period", query):
            assert "event" in query


def test_many_hosts_in_one_database(db, tmp_path):
    fleet.write_recordings(tmp_path)
    for _ in range(2):
        fleet.run_section("One database", tmp_path)
    db.execute("ATTACH 'fleet.db' AS fleet")
    assert db.rows("SELECT stack, count(DISTINCT host), min(started), sum(samples), sum(period) "
                   "FROM weight JOIN stack USING (stack_hash) GROUP BY stack_hash ORDER BY stack DESC") == [
        (f"main;{name}", 3, 1_800_000_000, 6, 60) for name in fleet.NAMES[1:]]
    assert "main (120, 100.00%)" in (tmp_path / "fleet.svg").read_text()
