"""What is printed unasked must not pass a recording's control characters to the terminal."""
import os
import pty
import sqlite3
import subprocess

import pytest

from support.command import COMMAND
from support.database import leaky_host_environment
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import TIMEOUT

NAME = "/none/\x01\x1b[31m\n\r\x1f\x7f\x80\x9b\x9f\xa0é"
ESCAPED = r"/none/\x01\x1b[31m\x0a\x0d\x1f\x7f\x80\x9b\x9f" + "\xa0é"


def test_warnings(tmp_path):
    recording = Recording()
    recording.mmap(NAME, 0x1000, 0x1000)
    recording.sample([0x1008])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    ours, theirs = pty.openpty()
    os.write(ours, b".quit\n")
    shown = subprocess.run([COMMAND], stdin=theirs, capture_output=True, cwd=tmp_path, timeout=TIMEOUT,
                           env={**leaky_host_environment(), "HOME": str(tmp_path)}).stdout.decode()
    os.close(ours)
    os.close(theirs)
    assert f"100% of samples. {ESCAPED} is missing" in shown and "\x1b[31m" not in shown


def test_errors(db):
    with pytest.raises(sqlite3.Error) as error:
        db.attach(NAME)
    assert f"cannot open '{ESCAPED}'" in str(error.value)


def test_errors_of_sqlite(db):
    with pytest.raises(sqlite3.Error) as error:
        db.perfetto(f'SELECT * FROM "{NAME}"')
    assert f"no such table: {ESCAPED}\n  at line 1" in str(error.value)
