"""One small recording with known samples, and every way to store it."""
from .perfabi import Branch, Field, Read, Record, Type
from .perfdata import Recording
from .perfevent import BASIC_FIELDS, BranchEntry, Event, Reading
from .perffile import OLD_HEADER_SIZE, file_bytes, pipe_bytes, write_directory

# (pid, tid, ts, period, event, depth of the stack), in time order
SAMPLES = [(100, 100 + n % 3, 5_000_000_000 + 10 * n, 7 + n, ("cycles", "cpu-clock")[n % 2], 1 + n % 5)
           for n in range(60)]


def _as_file(encode, **options):
    return lambda recording, path: path.write_bytes(encode(recording, **options))


CONTAINERS = {
    "file": _as_file(file_bytes),
    "file-32-bit": _as_file(file_bytes, bitmap_word=32),
    "file-zstd": _as_file(file_bytes, compression=Record.COMPRESSED),
    "file-zstd2": _as_file(file_bytes, compression=Record.COMPRESSED2),
    "old-magic": _as_file(file_bytes, magic=b"PERFFILE"),
    "old-header": _as_file(file_bytes, magic=b"PERFFILE", header_size=OLD_HEADER_SIZE),
    "pipe": _as_file(pipe_bytes),
    "pipe-zstd": _as_file(pipe_bytes, compression=Record.COMPRESSED),
    "pipe-zstd2": _as_file(pipe_bytes, compression=Record.COMPRESSED2),
    "directory": write_directory,
    "directory-zstd": lambda recording, path: write_directory(recording, path, compression=Record.COMPRESSED),
}

EVERY_FIELD = Field(sum(Field)) & ~Field.WEIGHT_STRUCT
FULL_EVENT = dict(read_format=Read.ID | Read.TIME_ENABLED, branch_type=Branch.ANY | Branch.HW_INDEX,
                  regs_user_mask=0b111, regs_intr_mask=0b11, stack_user_size=64)
FULL_SAMPLE = dict(addr=0xadd0, stream_id=9, raw=b"payload", branches=[BranchEntry(0x400001, 0x400002, 3)] * 2,
                   regs_user=[1, 2, 3], stack_user=b"s" * 24, weight=77, weight_struct=77, data_src=4, transaction=5,
                   regs_intr=[6, 7], phys_addr=8, cgroup=1, data_page_size=4096, code_page_size=4096, aux=b"a" * 16)


def known_recording(fields=BASIC_FIELDS, event_options=None, **options):
    """The recording of SAMPLES. Its counter readings rise by each period, so perf's figures are the same with READ."""
    events = [Event(name, kind, fields=fields, **event_options or {})
              for name, kind in [("cycles", Type.HARDWARE), ("cpu-clock", Type.SOFTWARE)]]
    recording = Recording(*events, **options)
    recording.comm("server")
    recording.mmap("/missing/server", 0x400000, 0x1000)
    recording.fork(tid=101)
    recording.fork(tid=102)
    counts = dict.fromkeys(events, 0)
    for pid, tid, time, period, name, depth in SAMPLES:
        event = next(event for event in events if event.name == name)
        counts[event] += period
        recording.sample([0x400010 + 16 * level for level in range(depth)], event=event, pid=pid, tid=tid, time=time,
                         period=period, cpu=tid % 2, readings=[Reading(counts[event], event.ids[0])], **FULL_SAMPLE)
    return recording


def samples_of(db):
    """The attached profile's samples, in the shape of SAMPLES."""
    return db.rows("""SELECT pid, tid, ts, period, event, depth + 1 FROM perf_script
                      JOIN stack_profile_callsite c ON c.id = callsite_id ORDER BY sample_id""")
