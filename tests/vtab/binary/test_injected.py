"""The files that the real perf inject --jit makes of a jitdump."""
import struct

import pytest

from support import jit
from support.perfabi import CLOCK_MONOTONIC, Flag
from support.perfdata import PID, Recording
from support.perfevent import Event
from support.perffile import file_bytes
from support.programs import run

CODE = 0x7f0000001000
LINES = [(0, 10), (4, 12), (9, 11)]


@pytest.fixture
def injected(tmp_path):
    """Has a sample in each of the 16 bytes of `compiled`."""
    rows = b"".join(struct.pack("<QII", CODE + offset, line, 0) + b"/src/shop.js\0" for offset, line in LINES)
    dump = tmp_path / f"jit-{PID}.dump"
    dump.write_bytes(jit.dump((2, 5000, struct.pack("<QQ", CODE, len(LINES)) + rows),
                              jit.load(5000, 1, CODE, "compiled")))
    recording = Recording(Event(clockid=CLOCK_MONOTONIC, flags=Event().flags | Flag.USE_CLOCKID))
    recording.comm("runtime")
    recording.mmap(dump, 0x1000, 0x1000)
    for offset in range(16):
        recording.sample([CODE + offset], time=10000 + offset)
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    run("perf", "inject", "--jit", "-i", tmp_path / "perf.data", "-o", tmp_path / "injected.data")
    dump.unlink()
    return tmp_path / "injected.data"


@pytest.mark.parametrize("has_segments", [True, False], ids=["new perf", "old perf"])
def test_names_and_lines(serve, injected, tmp_path, monkeypatch, has_segments):
    monkeypatch.setenv("HOME", str(tmp_path / "no cache"))
    library = tmp_path / f"jitted-{PID}-1.so"
    if not has_segments:
        image = bytearray(library.read_bytes())
        image[32:40], image[54:58] = bytes(8), bytes(4)
        library.write_bytes(image)
    db = serve(injected)
    assert db.rows("SELECT function, module, source_file, line FROM perf_script") == [
        ("compiled", library.name, "/src/shop.js", line) for line in [10] * 4 + [12] * 5 + [11] * 7]
    assert db.health("symbols") == []
