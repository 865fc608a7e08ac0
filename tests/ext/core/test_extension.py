"""The shared object as a host sees it."""
import re

from support import RECORDINGS, ROOT
from support.database import EXTENSION, host_environment
from support.programs import run


def dynamic_symbols(option):
    return {line.split()[-1].partition("@")[0] for line in run("nm", "-D", option, EXTENSION).splitlines()}


def test_exports_are_those_listed():
    keyword, *listed = (ROOT / "sqlite_ext.def").read_text().split()
    assert keyword == "EXPORTS"
    assert dynamic_symbols("--defined-only") == set(listed) == {"sqlite3_perfsql_init", "sqlite3_extension_init"}


def test_sqlite_is_reached_only_through_the_host():
    assert [name for name in dynamic_symbols("--undefined-only") if name.startswith("sqlite3")] == []


def test_version(db):
    assert re.fullmatch(r"\d+\.\d+\.\d+\S*", db.value("SELECT perfsql_version()"))


def test_loading_again_keeps_what_is_attached(pipeline):
    query = "SELECT count(*), perf_utid(224, 41000000000) FROM perf_sample"
    before = pipeline.rows(query)
    pipeline.load_extension(str(EXTENSION))
    assert pipeline.rows(query) == before


def test_nothing_is_printed(db, capfd):
    db.attach(RECORDINGS / "sched-pipeline.data")
    assert db.rows("SELECT * FROM perf_health")
    assert capfd.readouterr() == ("", "")


def test_an_old_sqlite_is_refused(build_host):
    output = run(build_host("old_sqlite"), EXTENSION, env=host_environment())
    assert re.fullmatch(r"1 perfsql: .*3\.39\.4.*needs 3\.40.*\n", output)
