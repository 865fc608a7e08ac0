"""Runs the benchmarks: the modules bench_NAME.py beside this file. Exits with 1 if a target is missed."""
import argparse
import importlib
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import reference
from harness import ROOT

NAMES = sorted(path.stem.removeprefix("bench_") for path in Path(__file__).parent.glob("bench_*.py"))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"one of {', '.join(NAMES)}; by default all")
    parser.add_argument("--folder", type=Path, default=ROOT / "build/bench", help="where the recording is kept")
    parser.add_argument("--samples", type=int, default=1_000_000, help="the size of a new recording")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(sorted(unknown))}; there are {', '.join(NAMES)}")

    os.environ["DEBUGINFOD_URLS"] = ""
    data = reference.prepare(arguments.folder.resolve(), arguments.samples)
    print(f"{data.recording}: {data.samples():,} samples, {data.recording.stat().st_size / 1e6:.0f} MB", flush=True)
    met = True
    for name in arguments.names or NAMES:
        print(f"\n{name}", flush=True)
        # A child's peak memory counts what its parent holds, so each benchmark starts from a small process.
        with ProcessPoolExecutor(1) as process:
            met &= process.submit(importlib.import_module(f"bench_{name}").run, data).result()
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
