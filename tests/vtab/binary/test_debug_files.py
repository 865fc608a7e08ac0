"""Lines and inlined functions against addr2line, from each kind of file that debug data is kept in."""
import http.server
import itertools
import lzma
import re
import shutil
import struct
import threading

import pytest

from support import WORKLOADS
from support.binaries import compile_binary
from support.database import shell
from support.lines import LINES, instructions, recording_of
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import run

FUNCTIONS = r"(?:checksum|descend|sort_numbers|main)[.\w]*"


def build(path, *flags):
    return compile_binary(path, WORKLOADS / "frames.c", "-O2", "-g", *flags)


def addr2line(binary, addresses):
    """Rows like those of LINES."""
    rows, words = [], iter(run("addr2line", "-aif", "-e", binary.path, *map(hex, addresses)).splitlines())
    for word in words:
        if word.startswith("0x"):
            offset, word = int(word, 16) - binary.vaddr + binary.offset, next(words)
        file, line = re.match(r"(.*):(\d+)", next(words).replace(":?", ":0")).groups()
        rows.append((offset, word, file, int(line)))
    return sorted(rows, key=lambda row: row[0])


def without_clone_marks(rows):
    return [(offset, name.partition(".")[0], file, line) for offset, name, file, line in rows]


class Program:
    """A build, a recording of each of its instructions, and what addr2line said of them before any was stripped."""

    def __init__(self, path, *flags, recorded_as=None):
        self.binary, self.path = build(path, *flags), path
        addresses = instructions(self.binary, FUNCTIONS)
        self.expected = without_clone_marks(addr2line(self.binary, addresses))
        self.recording = recording_of(self.binary, addresses, recorded_as)

    def split(self, debug_file, *options):
        debug_file.parent.mkdir(parents=True, exist_ok=True)
        run("objcopy", "--only-keep-debug", *options, self.path, debug_file)
        run("strip", self.path)
        return debug_file

    def check(self, db):
        assert without_clone_marks(db.rows(LINES)) == self.expected
        assert db.health("symbols") == []


@pytest.fixture
def program(tmp_path):
    return Program(tmp_path / "app")


@pytest.mark.parametrize("flags", ["-gdwarf-5", "-gdwarf-4", "-gdwarf-3", "-no-pie", "-gz", "-ffunction-sections"])
def test_lines_equal_addr2line(load, tmp_path, flags):
    program = Program(tmp_path / "app", flags)
    assert ["mix", "stir", "checksum"] in [[row[1] for row in rows]
                                           for _, rows in itertools.groupby(program.expected, lambda row: row[0])]
    db = load(program.recording)
    program.check(db)
    innermost = {offset: (file, line) for offset, _, file, line in reversed(program.expected)}
    for table in "perf_script", "perf_frame":
        assert sorted(db.rows(f"SELECT source_file, line FROM {table}")) == sorted(innermost.values())


def test_inlined_namesakes_stay_apart(load, tmp_path):
    binary = compile_binary(tmp_path / "app", WORKLOADS / "namesakes.cc", "-O2", "-g")
    recording = Recording()
    binary.map(recording)
    for address in instructions(binary, FUNCTIONS):
        recording.sample(user=[binary.base + address])
    names = load(recording, inlines=1).column("SELECT function FROM perf_report ORDER BY 1")
    assert names[:3] == ["(anonymous namespace)::Parser::run", "(anonymous namespace)::Writer::run", "main"]
    assert len(names) == 5 and all(re.fullmatch(r"main::{lambda.+}::operator\(\)", name) for name in names[3:])


@pytest.mark.parametrize("place", ["app.dbg", ".debug/app.dbg"])
def test_debuglink(load, program, tmp_path, place):
    run("objcopy", f"--add-gnu-debuglink={program.split(tmp_path / place)}", program.path)
    program.check(load(program.recording))


@pytest.mark.parametrize("compression", ["none", "zlib-gnu", "zlib", "zstd"])
def test_a_build_id_folder_with_compressed_sections(load, program, tmp_path, compression):
    name = program.binary.build_id.hex()
    program.split(tmp_path / f"root/usr/lib/debug/.build-id/{name[:2]}/{name[2:]}.debug",
                  f"--compress-debug-sections={compression}")
    program.check(load(program.recording, symfs=tmp_path / "root"))


def test_dwz(load, program, tmp_path):
    run("dwz", "-m", tmp_path / "shared.debug", program.path, shutil.copy(program.path, tmp_path / "twin"))
    program.check(load(program.recording))
    (tmp_path / "shared.debug").unlink()
    db = load(program.recording)
    assert "checksum" in db.functions()
    assert db.health("symbols", "subject, advice LIKE '%dwz%'") == [("app", 1)]


def test_a_dwz_supplement_with_nothing_but_strings(load, tmp_path):
    (tmp_path / "app.c").write_text("int main(void) {\n  return 0;\n}\n")
    binary = compile_binary(tmp_path / "app", "-g", tmp_path / "app.c")
    recording = recording_of(binary, instructions(binary, "main"))
    expected = load(recording).rows(LINES)
    run("dwz", "-m", tmp_path / "shared.debug", binary.path, shutil.copy(binary.path, tmp_path / "twin"))
    assert re.findall(r"\.debug_\w+", run("readelf", "-SW", tmp_path / "shared.debug")) == [".debug_str"]
    db = load(recording)
    assert expected and db.rows(LINES) == expected
    assert db.health("symbols") == []


def test_mini_debug_info(load, program, tmp_path):
    names = load(program.recording).functions()
    symbols = program.split(tmp_path / "symbols", "--strip-debug")
    symbols.write_bytes(lzma.compress(symbols.read_bytes()))
    assert set(load(program.recording).functions()) == {"[unknown]"}
    run("objcopy", "--add-section", f".gnu_debugdata={symbols}", program.path)
    assert load(program.recording).functions() == names


@pytest.mark.parametrize("place", ["srv/app", "app"])
def test_a_deleted_binary_from_a_container(load, tmp_path, place):
    (tmp_path / place).parent.mkdir(exist_ok=True)
    program = Program(tmp_path / place, recorded_as="/srv/app (deleted)")
    program.check(load(program.recording, symfs=tmp_path))


def test_a_debug_file_of_another_build_is_not_used(load, program, tmp_path):
    run("objcopy", f"--add-gnu-debuglink={program.split(tmp_path / 'app.dbg')}", program.path)
    build(tmp_path / "app.dbg", "-O1")
    db = load(program.recording)
    assert db.rows(LINES) == [] and set(db.functions()) == {"[unknown]"}
    assert ("app.dbg", 1) in db.health("symbols", "subject, advice LIKE '%build id%'")


@pytest.mark.parametrize("section", ["info", "line", "abbrev", "str", "line_str"])
def test_damaged_dwarf_costs_only_lines(load, program, tmp_path, section):
    names = load(program.recording).functions()
    (tmp_path / "junk").write_bytes(struct.pack("<IH", 90, 5) + bytes(range(160, 255)))
    run("objcopy", "--update-section", f".debug_{section}={tmp_path / 'junk'}", program.path)
    db = load(program.recording)
    assert db.functions() == names
    assert db.health("symbols", "subject, advice LIKE '%damaged debug data%'") == [("app", 1)]


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Speaks debuginfod's protocol on loopback, from the files in its `folder`."""
    class Handler(http.server.SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=tmp_path / "served")

        def log_message(self, *_):
            self.server.requests.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        running.folder, running.requests = tmp_path / "served", []
        threading.Thread(target=running.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("DEBUGINFOD_URLS", f"http://127.0.0.1:{running.server_port}")
        monkeypatch.setenv("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield running
        running.shutdown()


def test_debuginfod_only_when_asked(program, server, tmp_path):
    served = server.folder / "buildid" / program.binary.build_id.hex()
    program.split(served / "debuginfo")
    program.path.rename(served / "executable")
    (tmp_path / "perf.data").write_bytes(file_bytes(program.recording))

    def lines(options):
        return shell(f"SELECT 1 WHERE NOT perf_attach('{tmp_path}/perf.data', 'p', '{options}')", LINES).splitlines()

    assert (lines(""), server.requests) == ([], [])
    assert [row.split("|")[2:] for row in lines("debuginfod=1")] == [
        [file, str(line)] for *_, file, line in program.expected]


def test_debuginfod_without_a_server_says_so(load, program):
    program.path.unlink()
    assert "DEBUGINFOD_URLS" in dict(load(program.recording, debuginfod=1).health("symbols"))
