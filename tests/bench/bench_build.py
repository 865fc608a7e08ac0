"""Recorded stacks of a parallel build, which has hundreds of short processes and a large compiler, beside samply."""
import shutil
import subprocess
from pathlib import Path

from bench_report import TOP_20
from harness import ROOT, Command, check, measure_in_turns, perfsql, print_row, print_second_core
from reference import Reference

SOURCE_FILES = 100


def recording(folder: Path) -> Path:
    path = folder / "build.data"
    if path.exists():
        return path
    sources = sorted((ROOT / "vtab").rglob("*.c"))[:SOURCE_FILES]
    compiler = ["cc", "-O2", "-w", "-D_GNU_SOURCE", f"-I{ROOT}", "-c", "-o", "/dev/null"]
    unfinished = path.with_suffix(".part")
    subprocess.run(["perf", "record", "-q", "-N", "-m", "8192", "-e", "cpu-clock", "-F", "3000",
                    "--call-graph", "dwarf", "-o", unfinished, "--", "xargs", "-0", "-P", "4", "-n", "1", *compiler],
                   input="\0".join(map(str, sources)), text=True, check=True)
    return unfinished.rename(path)


def find_samply(folder: Path) -> Path | None:
    program = folder / "samply/bin/samply"
    if not program.exists() and shutil.which("micromamba"):
        subprocess.call(["micromamba", "create", "-y", "-q", "-p", folder / "samply", "--override-channels",
                         "-c", "conda-forge", "samply"])
    return program if program.exists() else None


def run(reference: Reference) -> bool:
    folder = reference.recording.parent
    path = recording(folder)
    counts = subprocess.check_output(perfsql(path, "SELECT count(*), count(DISTINCT pid) FROM perf_script"), text=True)
    samples, processes = map(int, counts.split("|"))
    print(f"{samples:,} samples of {processes} processes, {path.stat().st_size / 1e6:.0f} MB")
    commands: dict[str, Command] = {f"perfsql, threads={n}": perfsql(path, TOP_20, f"threads={n}") for n in (1, 2)}
    if samply := find_samply(folder):
        commands["samply import"] = [samply, "import", "--save-only", "-o", folder / "samply.json", path]
    costs = measure_in_turns(*commands.values())
    print_second_core([reference.floor, reference.recording])
    print_row("", "CPU s", "wall s", "peak MB")
    for label, cost in zip(commands, costs):
        print_row(label, f"{cost.cpu_seconds:.3f}", f"{cost.wall_seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}")
    met = check("Wall time on two threads / on one", costs[1].wall_seconds / costs[0].wall_seconds, 0.65)
    if not samply:
        print("The comparison with samply is skipped, since micromamba is missing or could not install it.")
        return met
    return check("CPU time / samply's", costs[1].cpu_seconds / costs[2].cpu_seconds, 1 / 4) and met
