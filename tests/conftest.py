"""Isolates the tests from the user's environment, and checks that each gives back its memory and descriptors."""
import contextlib
import ctypes
import faulthandler
import functools
import gc
import hashlib
import os

import pytest

pytest.register_assert_rewrite("support")

from support import RECORDINGS, ROOT, TESTS, sweeps, world  # noqa: E402
from support.database import EXTENSION, PRELOAD, Database  # noqa: E402
from support.meter import Meter  # noqa: E402
from support.perffile import file_bytes  # noqa: E402
from support.programs import TIMEOUT, exclusive, run  # noqa: E402

STDERR = pytest.StashKey()

SQLITE_STATUS_MALLOC_COUNT = 9


def pytest_configure(config):
    config.stash[STDERR] = os.dup(2)  # while a test runs, descriptor 2 is captured


@pytest.hookimpl(tryfirst=True)  # before -m looks at the marks
def pytest_collection_modifyitems(items):
    """Marks the tests that need the TSan build, and makes a sweep of each test's cases on saved copies.

    Saving costs more than most tests do, so by default only a few of those cases run.
    """
    on_copies = {}
    for item in items:
        if "tsan_extension" in item.fixturenames:
            item.add_marker("tsan")
        if hasattr(item, "callspec") and item.callspec.params.get("either_source") == "saved":
            item.add_marker("sweep")
            on_copies.setdefault(item.function, []).append(item)
    left_out = {item for cases in on_copies.values() for item in set(cases) - set(sweeps.some(cases, 4))}
    items[:] = [item for item in items if item not in left_out]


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
    def count_blocks():
        count = ctypes.c_int()
        sqlite_library.sqlite3_status(SQLITE_STATUS_MALLOC_COUNT, ctypes.byref(count), ctypes.byref(ctypes.c_int()), 0)
        return count.value

    return lambda: {"SQLite memory": sqlite_library.sqlite3_memory_used(), "SQLite blocks": count_blocks(),
                    "descriptors": len(os.listdir("/proc/self/fd"))}


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    os.environ.pop("LD_PRELOAD", None)
    os.environ.setdefault("RUSTUP_HOME", os.path.expanduser("~/.rustup"))
    os.environ.update(DEBUGINFOD_URLS="", HOME=str(tmp_path_factory.mktemp("home")), LC_ALL="C")


@pytest.fixture(scope="session")
def extension_loaded():
    """The extension stays in the process once loaded, so it must be loaded before any resources are counted."""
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


@pytest.fixture(params=["recording", "saved"])
def either_source(request):
    """A test that uses this runs twice. The second time, `load` and `bundled` serve a saved copy of the recording."""
    return request.param


@pytest.fixture(scope="session")
def saved_copy(tmp_path_factory):
    """Gives the path of a recording's saved copy, which tests share and so must not change."""
    folder = tmp_path_factory.mktemp("saved")

    def save(path, **options):
        copy = folder / hashlib.sha256(path.read_bytes() + repr(options).encode()).hexdigest()
        if not copy.exists():
            with contextlib.closing(Database()) as database:
                database.attach(path, **options)
                database.save(copy)
        return copy

    return save


@pytest.fixture
def serve(request, connect, saved_copy):
    """Attaches a file as `perf` in a new connection."""
    def serve_file(path, **options):
        if "either_source" in request.fixturenames and request.getfixturevalue("either_source") == "saved":
            path, options = saved_copy(path, **options), {"readonly": 1}
        database = connect()
        database.attach(path, **options)
        return database

    return serve_file


@pytest.fixture
def load(serve, tmp_path):
    """Attaches a Recording, or a file's bytes, as `perf` in a new connection."""
    def load_recording(recording, **options):
        path = tmp_path / f"perf{len(list(tmp_path.glob('*.data')))}.data"
        path.write_bytes(recording if isinstance(recording, bytes) else file_bytes(recording))
        return serve(path, **options)

    return load_recording


@pytest.fixture
def bundled(serve):
    """Attaches a file of recordings/, with its symbols, as `perf` in a new connection."""
    def load_bundled(name, **options):
        return serve(RECORDINGS / name, symfs=RECORDINGS / "symfs", kallsyms=RECORDINGS / "kallsyms.txt", **options)

    return load_bundled


@pytest.fixture
def pipeline(bundled):
    return bundled("sched-pipeline.data")


@pytest.fixture(scope="session")
def meter(tmp_path_factory):
    return Meter(tmp_path_factory.mktemp("meter"))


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
    """A folder with the files that support/world.py writes. Tests share it, so they must not change it."""
    return world.write(tmp_path_factory.mktemp("world"))


@pytest.fixture(scope="session")
def tsan_extension():
    """The extension built with TSan. The Makefile builds it beforehand, but a direct run of pytest does not."""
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
