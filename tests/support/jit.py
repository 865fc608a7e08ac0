"""Writes jitdump files. Each piece of code has 16 bytes."""
import struct

from .perfdata import PID


def dump(*entries):
    return struct.pack("<6I2Q", 0x4a695444, 1, 40, 62, 0, PID, 0, 0) + b"".join(
        struct.pack("<IIQ", kind, 16 + len(body), time) + body for kind, time, body in entries)


def load(time, index, address, name):
    return 0, time, struct.pack("<2I4Q", PID, PID, address, address, 16, index) + name.encode() + bytes(17)


def move(time, index, old, new):
    return 1, time, struct.pack("<2I5Q", PID, PID, new, old, new, 16, index)
