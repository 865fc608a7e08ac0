"""Isolates the tests from the user's environment, and checks that each gives back its memory and descriptors."""
import ctypes
import faulthandler
import functools
import gc
import os

import pytest

pytest.register_assert_rewrite("support")

from support import RECORDINGS, ROOT, TESTS, sweeps, world  # noqa: E402
from support.database import EXTENSION, PRELOAD, Database, shell  # noqa: E402
from support.perffile import file_bytes  # noqa: E402
from support.programs import TIMEOUT, exclusive, run  # noqa: E402

STDERR = pytest.StashKey()


def pytest_configure(config):
    config.stash[STDERR] = os.dup(2)  # while a test runs, descriptor 2 is captured


@pytest.fixture(autouse=True)
def deadline(request):
    """A test that hangs, even in C, ends its process with a traceback. pytest-xdist then fails it and goes on."""
    if not (sweeps.WHOLE and request.node.get_closest_marker("sweep")):
        faulthandler.dump_traceback_later(2 * TIMEOUT, exit=True, file=request.config.stash[STDERR])
    yield
    faulthandler.cancel_dump_traceback_later()


@pytest.fixture(scope="session")
def sqlite_library():
    library = ctypes.CDLL("libsqlite3.so.0")
    library.sqlite3_memory_used.restype = ctypes.c_int64
    library.sqlite3_hard_heap_limit64.argtypes = library.sqlite3_soft_heap_limit64.argtypes = [ctypes.c_int64]
    return library


@pytest.fixture(scope="session")
def resources(sqlite_library):
    return lambda: {"SQLite memory": sqlite_library.sqlite3_memory_used(),
                    "descriptors": len(os.listdir("/proc/self/fd"))}


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    os.environ.pop("LD_PRELOAD", None)
    os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    os.environ.update(DEBUGINFOD_URLS="", HOME=str(tmp_path_factory.mktemp("home")), LC_ALL="C")


@pytest.fixture(scope="session")
def extension_loaded():
    """The first load lasts for the process, so it must come before any count of resources."""
    Database().close()


@pytest.fixture(autouse=True)
def no_leaks(extension_loaded, resources):
    before = resources()
    yield
    if resources() != before:
        gc.collect()  # a cursor that is garbage keeps its closed connection alive
    assert resources() == before


@pytest.fixture
def connect(no_leaks):
    """Opens connections that are closed after the test."""
    opened = []

    def open_database(*arguments):
        opened.append(Database(*arguments))
        return opened[-1]

    yield open_database
    for database in opened:
        database.close()


@pytest.fixture
def db(connect):
    return connect()


@pytest.fixture
def load(connect, tmp_path):
    """Attaches a Recording, or a file's bytes, as `perf` in a new connection."""
    def load_recording(recording, **options):
        path = tmp_path / f"perf{len(list(tmp_path.glob('*.data')))}.data"
        path.write_bytes(recording if isinstance(recording, bytes) else file_bytes(recording))
        database = connect()
        database.attach(path, **options)
        return database

    return load_recording


@pytest.fixture
def bundled(connect):
    """Attaches a file of recordings/, with its symbols, as `perf` in a new connection."""
    def load_bundled(name, **options):
        database = connect()
        database.attach(RECORDINGS / name, symfs=RECORDINGS / "symfs", kallsyms=RECORDINGS / "kallsyms.txt", **options)
        return database

    return load_bundled


@pytest.fixture
def pipeline(bundled):
    return bundled("sched-pipeline.data")


@pytest.fixture
def compare(db, tmp_path):
    """Attaches two Recordings as `old` and `new`."""
    def attach_both(old, new):
        for schema, recording in ("old", old), ("new", new):
            (tmp_path / f"{schema}.data").write_bytes(file_bytes(recording))
            db.attach(tmp_path / f"{schema}.data", schema)
        return db

    return attach_both


@pytest.fixture(scope="session")
def small_world(tmp_path_factory):
    """The folder of support/world.py, with perf.data saved as kept.db."""
    folder = world.write(tmp_path_factory.mktemp("world"))
    shell(world.attach(), "SELECT perf_save('kept.db')", cwd=folder)
    return folder


@pytest.fixture(scope="session")
def tsan_extension():
    """The extension built with TSan. `make test` has built it already; this is for a run of pytest alone."""
    if PRELOAD:
        pytest.skip("another sanitizer is in use")
    with exclusive(ROOT / "Makefile"):
        run("make", "-C", ROOT, "-j2", "tsan", f"BUILD={EXTENSION.parent}")
    return EXTENSION.parent / "tsan/perfsql.so"


@pytest.fixture(scope="session")
def build_host(tmp_path_factory):
    """Compiles a program of hosts/."""
    @functools.cache
    def build(name, *flags):
        program = tmp_path_factory.mktemp("host") / name
        run("cc", "-O1", f"-I{ROOT}", *flags, TESTS / f"hosts/{name}.c", "-o", program, "-lsqlite3", "-ldl", "-pthread")
        return program

    return build
