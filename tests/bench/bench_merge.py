"""The recording cut into 1,000 files and merged, beside the one file."""
import bisect
import struct
import subprocess
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from bench_report import TOP_20
from harness import check, measure_in_turns, perfsql, print_row
from reference import Reference

FILES = 1000
DATA_SECTION_AT, FEATURE_BITS_AT, HEADER_SIZE = 40, 72, 104
MMAP, COMM, SAMPLE, MMAP2, FIRST_OF_PERF = 1, 3, 9, 10, 64
CMDLINE, MISC_COMM_EXEC = 11, 1 << 13
# Where the time lies in the records that reference.py makes. Records other than samples end with a time and a CPU.
SAMPLE_TIME_AT, TRAILER_TIME_AT = 24, -16


def records_of(data: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The kind, the time and the bytes of each of the kernel's records."""
    at = 0
    while at < len(data):
        kind, _, size = struct.unpack_from("IHH", data, at)
        record = data[at:at + size]
        if kind < FIRST_OF_PERF:
            time, = struct.unpack_from("Q", record, SAMPLE_TIME_AT if kind == SAMPLE else TRAILER_TIME_AT)
            yield kind, time, record
        at += size


def synthesized(record: bytes) -> bytes:
    """The record as perf makes it from /proc for a running process: with the time 0, and never marked as an exec."""
    kind, misc = struct.unpack_from("IH", record)
    return struct.pack("IH", kind, misc & ~MISC_COMM_EXEC) + record[6:TRAILER_TIME_AT] + bytes(8) + record[-8:]


def cut(data: bytes) -> Iterator[bytes]:
    """Cuts the records into spans of time, as --switch-output does. Each starts with the names and mappings so far."""
    records = list(records_of(data))
    times = sorted(time for kind, time, _ in records if kind == SAMPLE)
    starts = [times[len(times) * piece // FILES] for piece in range(1, FILES)]
    pieces: list[list[tuple[int, bytes]]] = [[] for _ in range(FILES)]
    for kind, time, record in records:
        pieces[bisect.bisect(starts, time)].append((kind, record))
    running = b""
    for piece in pieces:
        yield running + b"".join(record for _, record in piece)
        running += b"".join(synthesized(record) for kind, record in piece
                            if kind in (MMAP, MMAP2, COMM) and b"perf-exec" not in record)


def write_files(recording: Path, folder: Path) -> None:
    """Writes rotated.N, which belong to one run, and separate.N, whose command lines differ so that each is a run."""
    content = recording.read_bytes()
    start, size = struct.unpack_from("QQ", content, DATA_SECTION_AT)
    bitmap = int.from_bytes(content[FEATURE_BITS_AT:HEADER_SIZE], "little")
    bits = [bit for bit in range(bitmap.bit_length()) if bitmap >> bit & 1]
    sections = struct.iter_unpack("QQ", content[start + size:start + size + 16 * len(bits)])
    features = {bit: content[at:at + length] for bit, (at, length) in zip(bits, sections)}

    def write(name: str, data: bytes, argument: str) -> None:
        features[CMDLINE] = struct.pack("II64s", 1, 64, argument.encode())
        table = bodies = b""
        for body in features.values():
            table += struct.pack("QQ", start + len(data) + 16 * len(features) + len(bodies), len(body))
            bodies += body
        header = bytearray(content[:start])
        struct.pack_into("QQ", header, DATA_SECTION_AT, start, len(data))
        (folder / name).write_bytes(header + data + table + bodies)

    for number, data in enumerate(cut(content[start:start + size])):
        write(f"rotated.{number:04}", data, "--switch-output")
        write(f"separate.{number:04}", data, f"--output=separate.{number}")


def run(reference: Reference) -> bool:
    with tempfile.TemporaryDirectory(dir=reference.recording.parent) as name:
        folder = Path(name)
        with ProcessPoolExecutor(1) as process:  # a child's peak memory counts what its parent holds
            process.submit(write_files, reference.recording, folder).result()
        commands = {"one file": perfsql(reference.recording, TOP_20),
                    f"{FILES:,} rotated files": perfsql(folder / "rotated.*", TOP_20, "merge=1"),
                    f"{FILES:,} separate runs": perfsql(folder / "separate.*", TOP_20, "merge=1")}
        if len({subprocess.check_output(command) for command in commands.values()}) > 1:
            raise RuntimeError("the merged files have another top 20 than the one file")
        costs = dict(zip(commands, measure_in_turns(*commands.values(), repeats=11)))

    samples = reference.samples()
    print_row("attach and top 20", "CPU s", "ns a sample", "wall s", "peak MB")
    for label, cost in costs.items():
        print_row(label, f"{cost.cpu_seconds:.3f}", f"{cost.cpu_seconds / samples * 1e9:.0f}",
                  f"{cost.wall_seconds:.3f}", f"{cost.peak_bytes / 1e6:.0f}")
    one = costs.pop("one file")
    return all([check(f"CPU time of {label} / one file", cost.cpu_seconds / one.cpu_seconds, 1.3)
                for label, cost in costs.items()])
