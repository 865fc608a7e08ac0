"""What perf_health says when a debuginfod server fails. Each server is the test's own, on loopback."""
import contextlib
import socket
import threading

import pytest

from support.binaries import PAGE, function, library
from support.database import shell
from support.perfdata import Recording
from support.perffile import file_bytes

ADVICE = "SELECT advice FROM perf_health WHERE topic = 'symbols'"


class Server:
    """Gives every request the same answer, or with None keeps it waiting."""

    def __init__(self):
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.answer, self.requests, self.connections = None, [], []
        self.thread = threading.Thread(target=self.serve)
        self.thread.start()

    def serve(self):
        with contextlib.suppress(OSError):
            while True:
                connection, _ = self.socket.accept()
                self.connections.append(connection)
                self.requests += connection.recv(4096).split()[1:2]
                if self.answer:
                    connection.sendall(self.answer)
                    connection.close()

    def respond(self, status, body=b""):
        self.answer = b"HTTP/1.0 %d -\r\nContent-Length: %d\r\n\r\n%s" % (status, len(body), body)

    def stop(self):
        if self.thread.is_alive():
            self.socket.shutdown(socket.SHUT_RDWR)
            self.thread.join()


@pytest.fixture
def server(tmp_path, monkeypatch):
    running = Server()
    for name, value in [("DEBUGINFOD_URLS", f"http://127.0.0.1:{running.socket.getsockname()[1]}"),
                        ("DEBUGINFOD_CACHE_PATH", str(tmp_path / "cache")), ("no_proxy", "127.0.0.1")]:
        monkeypatch.setenv(name, value)
    yield running
    running.stop()
    for one in running.socket, *running.connections:
        one.close()


def three_missing_files():
    recording = Recording()
    for number in range(1, 4):
        recording.mmap(f"/missing/lib{number}.so", number * PAGE, PAGE, build_id=bytes([number]) * 20)
        recording.sample([number * PAGE])
    return recording


@pytest.fixture
def query(tmp_path):
    """In another process, which keeps libdebuginfod out of this one."""
    def rows(recording, *queries):
        (tmp_path / "perf.data").write_bytes(file_bytes(recording))
        return shell(f"SELECT 1 WHERE NOT perf_attach('{tmp_path}/perf.data', 'p', 'debuginfod=1')",
                     *queries).splitlines()

    return rows


def test_a_hung_server_is_asked_for_one_file(query, server, tmp_path, monkeypatch):
    """What was downloaded before is still used, and the file that timed out is not taken to be absent."""
    monkeypatch.setenv("DEBUGINFOD_TIMEOUT", "1")
    binary = library(tmp_path / "libcached.so", function("cached"))
    (tmp_path / "cache" / binary.build_id.hex()).mkdir(parents=True)
    binary.path.rename(tmp_path / "cache" / binary.build_id.hex() / "executable")
    recording = three_missing_files()
    binary.map(recording, build_id=binary.build_id)
    recording.sample([binary["cached"]])
    name, *advice = query(recording, "SELECT function FROM perf_script WHERE module = 'libcached.so'", ADVICE)
    assert name == "cached"
    assert sum(text.startswith("DEBUGINFOD_URLS names a server that timed out") for text in advice) == 1
    assert set(server.requests) == {b"/buildid/" + b"01" * 20 + b"/executable"} and len(server.requests) <= 2
    assert not list(tmp_path.glob(f"cache/{'01' * 20}/*"))


def test_a_server_that_refuses(query, server):
    server.stop()
    assert sum("a server that cannot be reached" in text for text in query(three_missing_files(), ADVICE)) == 1


@pytest.mark.parametrize("status", [404, 500])
def test_a_server_without_the_file_is_asked_for_the_others(query, server, status):
    server.respond(status)
    advice = query(three_missing_files(), ADVICE)
    assert ["servers do not have it or answered with an error" in text for text in advice] == [True] * 3


def test_a_server_that_sends_something_else(query, server):
    server.respond(200, b"<html>Please log in.</html>")
    assert any("came from a debuginfod server, but is damaged" in text for text in query(three_missing_files(), ADVICE))


def test_a_file_that_is_too_large(query, server):
    server.respond(406)
    assert sum("a download failed" in text for text in query(three_missing_files(), ADVICE)) == 1
