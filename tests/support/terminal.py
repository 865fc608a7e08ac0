"""Runs a program on a pseudo-terminal."""
import contextlib
import os
import pty
import select
import subprocess
import termios

from .programs import TIMEOUT, require


class Terminal:
    def __init__(self, descriptor):
        self.descriptor = descriptor

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def read(self, until=None):
        """Reads what the program prints until the text `until` has come, or else until the program ends."""
        printed = b""
        while until is None or until.encode() not in printed:
            assert select.select([self.descriptor], [], [], TIMEOUT)[0], f"nothing came after {printed!r}"
            try:
                printed += os.read(self.descriptor, 65536)
            except OSError:  # Linux ends a terminal's output with EIO.
                break
        return printed.decode().replace("\r\n", "\n")


@contextlib.contextmanager
def terminal(*argv, columns=80, **options):
    require(argv[0])
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, columns))
    with subprocess.Popen(["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs,
                          **options) as process:
        os.close(theirs)
        try:
            yield Terminal(ours)
        finally:
            process.kill()
            os.close(ours)
