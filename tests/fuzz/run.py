"""Runs fuzz targets: run.py FOLDER SECONDS [TARGET...].

Each target starts from the inputs in seeds.py, from those in found/TARGET that once failed, and from what earlier runs
left in FOLDER. A failing input is written to FOLDER/TARGET.
"""
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from seeds import LONGEST_INPUT, SEEDS
from support import TESTS, world


def fuzz(folder, seconds, target):
    home = folder / target
    shutil.rmtree(home / "world", ignore_errors=True)
    world.write(home / "world")
    (home / "corpus").mkdir(exist_ok=True)
    found = [path.read_bytes() for path in TESTS.glob(f"fuzz/found/{target}/*")]
    for number, seed in enumerate([*found, *SEEDS[target](home / "world")]):
        (home / f"corpus/seed-{number}").write_bytes(seed)
    with open(home / "log", "w") as log:
        status = subprocess.call(
            [folder / "fuzzer", home / "corpus", f"-max_total_time={seconds}", f"-max_len={LONGEST_INPUT}",
             "-timeout=30", "-seed=1", f"-artifact_prefix={home}/"],
            cwd=home / "world", env={**os.environ, "PERFSQL_FUZZ": target, "HOME": str(home)}, stderr=log)
    lines = (home / "log").read_text(errors="replace").splitlines()
    report = [line for line in lines if not line.startswith("#")][-60:]
    print(f"{target}: " + "\n".join(report if status else report[-1:]), flush=True)
    return status


if __name__ == "__main__":
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        sys.exit(any(list(pool.map(lambda target: fuzz(Path(sys.argv[1]).resolve(), sys.argv[2], target),
                                   sys.argv[3:] or SEEDS))))
