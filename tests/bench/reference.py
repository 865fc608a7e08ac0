"""Makes the reference recording, which most benchmarks read, and builds floor.c, whose time they compare with."""
import subprocess
from pathlib import Path
from typing import NamedTuple

import service_workload

TRIAL_SECONDS = 2


class Reference(NamedTuple):
    recording: Path
    floor: Path

    def samples(self) -> int:
        return int(subprocess.check_output([self.floor, self.recording]).split()[0])


def record(service: Path, output: Path, seconds: float, *options: str) -> None:
    output.unlink(missing_ok=True)
    subprocess.check_call(["perf", "record", "-q", "-N", "-m", "4096", "-g", "--sample-cpu", "-e", "cpu-clock",
                           "-c", "20000", *options, "-o", output, "--", service, str(seconds)])


def compressed(reference: Reference) -> Path:
    """A recording of the same program for as long, made with -z."""
    path = reference.recording.with_name("service-z.data")
    if not path.exists():
        seconds = float(reference.recording.with_suffix(".seconds").read_text())
        record(path.with_name("service"), path.with_suffix(".new"), seconds, "-z")
        path.with_suffix(".new").rename(path)
    return path


def prepare(folder: Path, samples: int) -> Reference:
    """`samples` is roughly how many to record, if the folder has no recording yet."""
    folder.mkdir(parents=True, exist_ok=True)
    reference = Reference(folder / "service.data", folder / "floor")
    subprocess.check_call(["cc", "-O2", Path(__file__).with_name("floor.c"), "-o", reference.floor])
    length = reference.recording.with_suffix(".seconds")
    if not reference.recording.exists() or not length.exists():
        print(f"Recording about {samples:,} samples into {reference.recording}", flush=True)
        service, trial = folder / "service", reference._replace(recording=folder / "trial.data")
        service.with_suffix(".c").write_text(service_workload.source())
        subprocess.check_call(["cc", "-O1", "-g", "-fno-omit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread",
                               service.with_suffix(".c"), "-o", service])
        # Some kernels drop samples at this rate, so a short run first measures how many a second yields.
        record(service, trial.recording, TRIAL_SECONDS)
        seconds = TRIAL_SECONDS * samples / trial.samples()
        record(service, trial.recording, seconds)
        length.write_text(str(seconds))
        trial.recording.rename(reference.recording)
    return reference
