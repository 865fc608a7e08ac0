"""Each way to install works once its source is gone. `make test-packages` runs this."""
import os
import re
import shutil
import sys

import pytest

from support import RECORDINGS, ROOT
from support.programs import run

VERSION = (ROOT / "VERSION").read_text().strip()
TOP = "SELECT function FROM perf_report LIMIT 1"
PIP = [sys.executable, "-m", "pip", "--no-cache-dir", "-q"]
OFFLINE = ["--no-build-isolation", "--no-index", "--no-deps"]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Works in an empty folder, with a recording and its symbols."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CFLAGS", "-O0")
    for name in "MAKEFLAGS", "PERFSQL_EXTENSION":
        monkeypatch.delenv(name, raising=False)
    shutil.copy(RECORDINGS / "switch-events.data", "perf.data")
    shutil.copytree(RECORDINGS / "symfs", "symfs")


@pytest.fixture
def source(tmp_path):
    run("make", "-C", ROOT, "dist", f"BUILD={tmp_path}")
    run("tar", "-xf", tmp_path / f"perfsql-{VERSION}.tar.gz", "-C", tmp_path)
    return (tmp_path / f"perfsql-{VERSION}").rename(tmp_path / "the source")


@pytest.fixture
def repository(source):
    for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test":
        run("git", "-C", source, *command.split())
    return source.rename(source.with_name("repository"))


def check_install(source, tmp_path):
    stage = tmp_path / "my stage"
    printed = run("make", "-s", "-j2", "-C", source, "install", "PREFIX=/opt/tools", f"DESTDIR={stage}")
    makefile = shutil.copy(source / "Makefile", tmp_path)
    shutil.rmtree(source)
    assert ".load '/opt/tools/lib/perfsql'" in printed
    assert run(stage / "opt/tools/bin/perfsql", "--symfs=symfs", TOP) == "merge_segments\n"
    assert run("sqlite3", "-cmd", f".load '{stage}/opt/tools/lib/perfsql'", ":memory:",
               "ATTACH 'file:perf.data?vfs=perf&symfs=symfs' AS p", TOP) == "merge_segments\n"
    run("make", "-f", makefile, "uninstall", "PREFIX=/opt/tools", f"DESTDIR={stage}")
    assert [path for path in stage.rglob("*") if path.is_file()] == []


def test_the_tarball(source, tmp_path):
    if (ROOT / ".git").exists():
        assert [name for name in run("git", "-C", ROOT, "ls-files").splitlines() if not (source / name).exists()] == []
    check_install(source, tmp_path)


def test_a_clone(repository, tmp_path):
    run("git", "clone", repository.as_uri(), "clone")
    shutil.rmtree(repository)
    check_install(tmp_path / "clone", tmp_path)


def example(language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs/install.md").read_text(), re.S)[1]


def check_python(tmp_path):
    program = f"""if True:
        import pandas, perfsql
        db = perfsql.connect("perf.data", symfs="symfs")
        print(db.execute("{TOP}").fetchone()[0], pandas.read_sql("{TOP}", db).function[0], perfsql.loadable_path())"""
    assert run(sys.executable, "-c", program, env={**os.environ, "PYTHONPATH": "site"}) == (
        f"merge_segments merge_segments {tmp_path}/site/perfsql/perfsql.so\n")
    assert "burn" in run(sys.executable, "-c", example("python"), env={**os.environ, "PYTHONPATH": "site"})
    assert (tmp_path / "site/perfsql/py.typed").exists()


def test_a_wheel(source, tmp_path):
    run(*PIP, "wheel", *OFFLINE, source / "bindings/python")
    shutil.rmtree(source)
    run(*PIP, "install", *OFFLINE, "--target=site", *tmp_path.glob(f"perfsql-{VERSION}-py3-none-linux_*.whl"))
    check_python(tmp_path)


def test_pip_from_git(repository, tmp_path):
    run(*PIP, "install", *OFFLINE, "--target=site", f"git+{repository.as_uri()}#subdirectory=bindings/python")
    shutil.rmtree(repository)
    check_python(tmp_path)


def test_the_npm_tarball(source, tmp_path):
    run("npm", "pack", "--offline", "--pack-destination", tmp_path, cwd=source / "bindings/node")
    shutil.rmtree(source)
    run("npm", "install", "--offline", "--prefix", tmp_path, tmp_path / f"perfsql-{VERSION}.tgz")
    environment = {**os.environ, "NODE_PATH": ROOT / "build/node/node_modules"}
    top = f"""db.exec("SELECT perf_detach(); SELECT perf_attach('perf.data', 'p', 'symfs=symfs')");
              console.log(db.prepare("{TOP}").pluck().get());"""
    output = run("node", "-e", example("js") + top, env=environment)
    assert re.fullmatch(r"{ ts: \d+n, stack_hash: -?\d+n }\n{ ip: '\w+' }\nmerge_segments\n", output)
    module = "import {getLoadablePath} from 'perfsql'; console.log(getLoadablePath())"
    assert run("node", "--input-type=module", "-e", module) == f"{tmp_path}/node_modules/perfsql/perfsql.so\n"
    assert (tmp_path / "node_modules/perfsql/index.d.ts").exists()
