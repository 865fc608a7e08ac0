"""Runs the perfsql command: directly, from a line of bash, and on a terminal."""
import os
import pty
import subprocess

from . import ROOT
from .database import leaky_host_environment
from .programs import TIMEOUT
from .terminal import Terminal

COMMAND = ROOT / "bin/perfsql"


def _finish(argv, environment, **options):
    if "stdin" not in options:
        options.setdefault("input", "")
    done = subprocess.run(argv, capture_output=True, text=True, timeout=TIMEOUT,
                          env={**leaky_host_environment(), **environment}, **options)
    return done.returncode, done.stdout, done.stderr


def perfsql(*arguments, environment={}, **options):
    """The exit status, the output and the errors."""
    return _finish([COMMAND, *arguments], environment, **options)


def bash(line, **options):
    return _finish(["bash", "-c", line], {"PATH": f"{COMMAND.parent}:{os.environ['PATH']}"}, **options)


def on_terminal(*arguments):
    """Runs the command with its output on one terminal and its errors on another. Gives the status and both texts."""
    (output, output_end), (errors, errors_end) = pty.openpty(), pty.openpty()
    with subprocess.Popen([COMMAND, *arguments], stdin=subprocess.DEVNULL, stdout=output_end, stderr=errors_end,
                          env={**leaky_host_environment(), "LC_ALL": "C.UTF-8"}) as command:
        os.close(output_end)
        os.close(errors_end)
        shown = [Terminal(descriptor).read() for descriptor in (output, errors)]
        os.close(output)
        os.close(errors)
    return command.returncode, *shown
