"""Writes jitdump files and perf maps. Each piece of code has 16 bytes."""
import struct

from .perfdata import PID

V8_PADDING = 0xdeadbeef


def dump(*entries, padding=0, counts_cycles=False):
    return struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, padding, PID, 0, counts_cycles) + b"".join(
        struct.pack("<IIQ", kind, 16 + len(body), time) + body for kind, time, body in entries)


def load(time, index, address, name, pid=PID):
    return 0, time, struct.pack("<2I4Q", pid, pid, address, address, 16, index) + name.encode() + bytes(17)


def move(time, index, old, new):
    return 1, time, struct.pack("<2I5Q", PID, PID, new, old, new, 16, index)


def lines(address, *rows):
    """Each row is an offset in the code, a file's name as bytes, and a line."""
    return 2, 0, struct.pack("<2Q", address, len(rows)) + b"".join(
        struct.pack("<Q2I", address + offset, line, 0) + file + b"\0" for offset, file, line in rows)


def write_map(folder, names, pid=PID):
    """Writes a perf map. `names` maps the address of each piece of code to its name."""
    (folder / f"perf-{pid}.map").write_text("".join(f"{address:x} 10 {name}\n" for address, name in names.items()),
                                            encoding="utf-8")
