"""Each way to install works once its source is gone. `make test-packages` runs this."""
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import RECORDINGS, ROOT, manual
from support.programs import run

VERSION = (ROOT / "VERSION").read_text().strip()
TOP = "SELECT function FROM perf_report LIMIT 1"
PIP = [sys.executable, "-m", "pip", "--no-cache-dir", "-q"]
OFFLINE = ["--no-build-isolation", "--no-index", "--no-deps"]
NOTICES = {path.name for path in (ROOT / "licenses").iterdir()}
SITE = {"PYTHONPATH": "site"}


@pytest.fixture(autouse=True, scope="module")
def quick_builds(tmp_path_factory):
    """Every install builds from nothing, but only the first one has to compile."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CC", "ccache gcc")
        patch.setenv("CFLAGS", "-O0")
        patch.setenv("CCACHE_DIR", os.environ.get("CCACHE_DIR", str(tmp_path_factory.mktemp("ccache"))))
        for name in "MAKEFLAGS", "PERFSQL_EXTENSION":
            patch.delenv(name, raising=False)
        yield


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """Works in an empty folder, with a recording and its symbols."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(RECORDINGS / "switch-events.data", "perf.data")
    shutil.copytree(RECORDINGS / "symfs", "symfs")
    Path("tests").mkdir()
    Path("tests/recordings").symlink_to(RECORDINGS)  # The examples of the docs read this.


def build(*argv, **options):
    return run(*argv, timeout=900, **options)


def failure(*argv, **options):
    done = subprocess.run(argv, capture_output=True, text=True, timeout=900, **options)
    assert done.returncode != 0
    return done.stdout + done.stderr


def unpack_source(folder):
    run("make", "-C", ROOT, "dist", f"BUILD={folder}")
    run("tar", "-xf", folder / f"perfsql-{VERSION}.tar.gz", "-C", folder)
    return (folder / f"perfsql-{VERSION}").rename(folder / "the source")


@pytest.fixture
def source(tmp_path):
    return unpack_source(tmp_path)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    source = unpack_source(folder)
    build(*PIP, "wheel", *OFFLINE, "-w", folder, source / "bindings/python")
    shutil.rmtree(source)
    (path,) = folder.glob(f"perfsql-{VERSION}-py3-none-manylinux_2_*.whl")
    return path


@pytest.fixture
def package(wheel, tmp_path):
    run(*PIP, "install", *OFFLINE, "--target=site", wheel)
    return tmp_path / "site/perfsql"


@pytest.fixture
def repository(source):
    for command in "init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test":
        run("git", "-C", source, *command.split())
    return source.rename(source.with_name("repository"))


def check_command(command, **options):
    assert run(command, "--symfs=symfs", TOP, **options) == "merge_segments\n"
    assert "merge_segments" in run(command, "report", "--symfs=symfs", **options)


def check_notices(folder):
    assert {path.name for path in folder.iterdir()} >= NOTICES


def check_install(source, tmp_path):
    stage = tmp_path / "my stage"
    printed = build("make", "-s", "-j2", "-C", source, "install", "PREFIX=/opt/tools", f"DESTDIR={stage}")
    makefile = shutil.copy(source / "Makefile", tmp_path)
    shutil.rmtree(source)
    assert ".load '/opt/tools/lib/perfsql'" in printed
    check_command(stage / "opt/tools/bin/perfsql")
    check_notices(stage / "opt/tools/share/licenses/perfsql")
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
    """The first program of a language in the docs, which is that of its package, and the output shown for it."""
    page = (ROOT / "docs/bindings.md").read_text()
    return manual.Example(*re.search(f"```{language}\n(.*?)```.*?```text\n(.*?)```", page, re.S).groups())


def check_example(language, execute):
    program = example(language)
    program.printed = execute(program.source)
    assert program.is_true(), program.printed


def python(program, **environment):
    return run(sys.executable, "-c", program, env={**os.environ, **SITE, **environment})


def check_python(tmp_path):
    assert python(f"""if True:
        import pandas, perfsql
        db = perfsql.connect("perf.data", symfs="symfs")
        print(db.execute("{TOP}").fetchone()[0], pandas.read_sql("{TOP}", db).function[0], perfsql.loadable_path())
        """) == f"merge_segments merge_segments {tmp_path}/site/perfsql/perfsql.so\n"
    check_example("python", python)
    assert "merge_segments" in (tmp_path / "cpu.svg").read_text()
    assert (tmp_path / "site/perfsql/py.typed").exists()
    check_command(tmp_path / "site/bin/perfsql", env={**os.environ, **SITE})
    check_notices(tmp_path / "site/perfsql/licenses")


def test_a_wheel(package, wheel, tmp_path):
    check_python(tmp_path)
    binaries = [package / "perfsql.so", package / "bin/perfsql", *package.glob("lib/*")]
    described = run("readelf", "--wide", "--sections", "--version-info", *binaries)
    assert ".symtab" not in described and ".debug_info" not in described
    newest = max(map(int, re.findall(r"GLIBC_2\.(\d+)", described)))
    assert int(re.search(r"manylinux_2_(\d+)", wheel.name)[1]) >= newest


def test_the_wheel_needs_only_glibc(package, tmp_path):
    for library in re.findall(r"/\S*/(?:ld-linux\S*|libc\.so\.6|libm\.so\.6)", run("ldd", package / "perfsql.so")):
        copy = tmp_path / library.lstrip("/")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(library, copy)
    # This link is all that the loader and the command need of /proc.
    command = "/site/perfsql/bin/perfsql"
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/exe").symlink_to(command)
    chroot = ["chroot"] if os.geteuid() == 0 else ["unshare", "--map-root-user", "/usr/sbin/chroot"]
    report = ["report", "--symfs=symfs", "--inlines", "-csv"]
    assert "burn" in run(*chroot, tmp_path, command, *report)
    assert run(*chroot, tmp_path, command, *report) == run(package / "bin/perfsql", *report)


def test_the_wheel_and_its_host_each_keep_their_own_libraries(package, tmp_path):
    names = "elf_version", "elf_begin", "elf_nextscn", "dwarf_begin_elf"
    Path("other.c").write_text("".join(f"void {name}(void) {{ __builtin_abort(); }}\n" for name in names))
    run("gcc", "-shared", "-fPIC", "-Wl,-soname,libelf.so.1", "-o", "other.so", "other.c")
    query = f"import perfsql; print(*perfsql.connect('perf.data', symfs='symfs', inlines=True).execute('{TOP}'))\n"
    assert python(query, LD_PRELOAD=tmp_path / "other.so") == "('burn',)\n"
    assert python(query + "import ctypes; print(ctypes.CDLL('libdw.so.1').elf_version(1))") == "('burn',)\n1\n"
    imported = run("nm", "--dynamic", "--undefined-only", package / "perfsql.so", *package.glob("lib/*"))
    assert re.findall(r" U (?!perfsql_)(?!\S+@GLIBC)\S+", imported) == []


def test_python_names_a_missing_library(package):
    (library,) = package.glob("lib/*libdw*")
    library.unlink()
    assert f"{library.name}: cannot open" in failure(
        sys.executable, "-c", "import perfsql; perfsql.connect('perf.data')", env={**os.environ, **SITE})


@pytest.mark.parametrize("fragment", ["", "#subdirectory=bindings/python"])
def test_pip_from_git(repository, tmp_path, fragment):
    build(*PIP, "install", *OFFLINE, "--target=site", f"git+{repository.as_uri()}{fragment}")
    shutil.rmtree(repository)
    check_python(tmp_path)


def test_an_sdist(source, tmp_path):
    run(sys.executable, "-c", "import setuptools.build_meta as backend; backend.build_sdist('../sdist')", cwd=source)
    shutil.rmtree(source)
    build(*PIP, "install", *OFFLINE, "--target=site", f"sdist/perfsql-{VERSION}.tar.gz")
    check_python(tmp_path)


@pytest.mark.parametrize("command", [[*PIP, "wheel", *OFFLINE, "."], ["npm", "pack", "--offline"]], ids=["pip", "npm"])
def test_a_failed_build_names_the_packages(source, command):
    printed = failure(*command, cwd=source, env={**os.environ, "CC": "missing-compiler"})
    assert re.search("apt-get install gcc .*libdw-dev", printed)


def check_node(tmp_path):
    environment = {**os.environ, "NODE_PATH": ROOT / "build/node/node_modules"}
    check_example("js", lambda program: run("node", "-e", program, env=environment))
    top = f'console.log(db.prepare("{TOP}").pluck().get());'
    assert run("node", "-e", example("js").source + top, env=environment).endswith("\nmerge_segments\n")
    module = "import {getLoadablePath} from 'perfsql'; console.log(getLoadablePath())"
    extension = Path(run("node", "--input-type=module", "-e", module).strip())
    assert extension.is_relative_to(tmp_path / "node_modules/perfsql")
    assert extension.with_name("index.d.ts").exists()
    check_command(tmp_path / "node_modules/.bin/perfsql")
    check_notices(extension.with_name("licenses"))

    extension.write_bytes(extension.read_bytes().replace(b"libdw.so.1\0", b"libxy.so.1\0"))
    assert "libxy.so.1: cannot open" in failure("node", "-e", example("js").source, env=environment)


def test_the_npm_tarball(source, tmp_path):
    build("npm", "pack", "--offline", "--pack-destination", tmp_path, cwd=source / "bindings/node")
    shutil.rmtree(source)
    run("npm", "install", "--offline", "--prefix", tmp_path, tmp_path / f"perfsql-{VERSION}.tgz")
    check_node(tmp_path)


def test_npm_from_git(repository, tmp_path):
    build("npm", "install", "--offline", "--cache", tmp_path / "cache", "--prefix", tmp_path,
          f"git+{repository.as_uri()}")
    shutil.rmtree(repository)
    check_node(tmp_path)
