"""Recordings from several hosts, and the commands of docs/merging.md."""
import re

from . import ROOT, jit
from .database import leaky_host_environment
from .perfdata import Recording
from .perfevent import Event
from .perffile import file_bytes
from .programs import run

NAMES = ["main", 'operator<<(A&, B<"x">)', "it's a\\tab\t, é"]


def write_recordings(folder):
    """Writes the recordings of three hosts. Host n has n samples of period 10 in each stack, at its own addresses."""
    for number in 1, 2, 3:
        symfs = folder / "recordings" / f"web{number}"
        symfs.mkdir(parents=True)
        base = number << 20
        jit.write_map(symfs, {base + 16 * index: name for index, name in enumerate(NAMES)})
        recording = Recording(Event("cpu-clock"))
        recording.describe(hostname=f"web{number}")
        recording.clock_data(1_800_000_000 * 10**9, 0)
        recording.comm("server")
        recording.mmap("//anon", base, 0x1000)
        for leaf in [1, 2] * number:
            recording.sample(user=[base + 16 * leaf, base + 1], period=10)
        (symfs / "perf.data").write_bytes(file_bytes(recording))


def run_section(heading, folder, preamble=""):
    section = (ROOT / "docs/merging.md").read_text().split(f"\n### {heading}\n")[1].split("\n##")[0]
    environment = leaky_host_environment()
    environment["PATH"] = f"{ROOT}/bin:{environment['PATH']}"
    return run("bash", "-euc", preamble + "".join(re.findall(r"```sh\n(.*?)```", section, re.S)), cwd=folder,
               env=environment)
