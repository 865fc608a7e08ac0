"""The ClickHouse part of docs/merging.md, against a server on loopback. `make test-fleet` runs this."""
import os
import shutil
import socket
import subprocess
import time

import pytest

from support import fleet
from support.programs import TIMEOUT

SERVER = """<yandex>
  <logger><log>{folder}/log</log><level>warning</level></logger>
  <listen_host>127.0.0.1</listen_host><tcp_port>{port}</tcp_port>
  <path>{folder}/</path><mark_cache_size>100000000</mark_cache_size><users_config>config.xml</users_config>
  <profiles><default/></profiles><quotas><default/></quotas>
  <users><default>
    <password/><networks><ip>127.0.0.1</ip></networks><profile>default</profile><quota>default</quota>
  </default></users>
</yandex>"""


@pytest.fixture
def clickhouse(tmp_path):
    """Starts a server, and gives shell text after which clickhouse-client speaks to it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    folder = tmp_path / "server"
    folder.mkdir()
    (folder / "config.xml").write_text(SERVER.format(folder=folder, port=port))
    client = f"clickhouse-client --host 127.0.0.1 --port {port}"
    program = shutil.which("clickhouse-server", path=os.environ["PATH"] + ":/usr/sbin")
    with subprocess.Popen([program, f"--config-file={folder}/config.xml"], cwd=folder) as server:
        try:
            deadline = time.monotonic() + TIMEOUT
            while subprocess.run([*client.split(), "-q", "SELECT 1"], capture_output=True).returncode:
                assert server.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            yield f'clickhouse-client() {{ command {client} "$@"; }}\n'
        finally:
            server.terminate()


def test_clickhouse_draws_the_same_graph(clickhouse, tmp_path):
    fleet.write_recordings(tmp_path)
    fleet.run_section("One database", tmp_path)
    fleet.run_section("ClickHouse", tmp_path, clickhouse)
    assert "&lt;&lt;" in (tmp_path / "clickhouse.svg").read_text()
    assert (tmp_path / "clickhouse.svg").read_text() == (tmp_path / "fleet.svg").read_text()
