"""The bits of the kernel's perf_mem_data_src, and recordings that have it."""
import re

from .binaries import functions, library
from .perfabi import Field, Type
from .perfdata import Recording
from .perfevent import BASIC_FIELDS, Event
from .perffile import file_bytes
from .programs import run

READ_AND_WRITE = 3


def flags(shift, *names):
    return {name: 1 << shift + index for index, name in enumerate(names)}


OP = flags(0, "N/A", "load", "store", "prefetch", "exec")
LEVEL = flags(5, "N/A", "hit", "miss", "L1", "LFB", "L2", "L3", "RAM", "remote RAM 1", "remote RAM 2", "remote cache 1",
              "remote cache 2")
SNOOP = flags(19, "N/A", "none", "hit", "miss", "hitm") | flags(38, "fwd", "peer")
LOCK = flags(24, "N/A", "locked")
TLB = flags(26, "N/A", "hit", "miss")
LEVEL_NUMBER = {name: number << 33 for name, number in [("L1", 1), ("L2", 2), ("L3", 3), ("CXL", 9), ("cache", 11),
                                                        ("RAM", 13), ("N/A", 15)]}
REMOTE = 1 << 37
BLOCKED = flags(40, "N/A", "data", "address")
HOPS = 1 << 43

LOAD, STORE = OP["load"], OP["store"]
UNKNOWN = sum(field["N/A"] for field in (OP, LEVEL, SNOOP, LOCK, TLB, LEVEL_NUMBER))
L1_HIT = LOAD | LEVEL["hit"] | LEVEL["L1"] | LEVEL_NUMBER["L1"] | SNOOP["none"]
LOCAL_HITM = LOAD | LEVEL["hit"] | LEVEL["L3"] | LEVEL_NUMBER["L3"] | SNOOP["hitm"]
REMOTE_HITM = LOAD | LEVEL["hit"] | LEVEL_NUMBER["cache"] | REMOTE | SNOOP["hitm"]

MEMORY_FIELDS = Field.ADDR | Field.DATA_SRC | Field.WEIGHT_STRUCT | Field.PHYS_ADDR | Field.DATA_PAGE_SIZE


def memory_event(name="mem-loads", config=0x1cd, more_fields=Field(0), **options):
    return Event(name, Type.RAW, config, BASIC_FIELDS | MEMORY_FIELDS | more_fields, **options)


def write_example(folder, symfs):
    """Writes a made-up recording and its program. tests/recordings/memory has a copy of both, for the docs."""
    variables = "".join(f'.data\n.balign 64\n.type {name}, %object\n{name}: .fill 64\n.size {name}, 64\n'
                        for name in ("counters", "routes"))
    server = library(symfs / "server", functions("count_request", "add_entry", "load_index") + variables)
    counters, routes = (server.base + int(address, 16)
                        for address in re.findall(r"^(\w+) d (?:counters|routes)$", run("nm", server.path), re.M))
    heap, anonymous = 0x10000000, 0x20000000
    loads, stores = memory_event(), memory_event("mem-stores", 0x2cd)
    faults = Event("page-faults", Type.SOFTWARE, 2, BASIC_FIELDS | Field.ADDR)
    recording = Recording(loads, stores, faults)
    server.map(recording, "/server")
    recording.mmap("[heap]", heap, 0x100000, protection=READ_AND_WRITE)
    recording.mmap("//anon", anonymous, 0x100000, protection=READ_AND_WRITE)

    def add(count, function, start, step=0, **values):
        for index in range(count):
            recording.sample([server[function]], addr=start + index * step, **values)

    add(50, "load_index", anonymous, 4096, event=faults)
    add(12, "add_entry", heap, 4096, event=faults)
    add(40, "add_entry", heap, 1024, data_src=LOAD | LEVEL["hit"] | LEVEL["RAM"], weight_struct=300)
    add(30, "add_entry", routes, data_src=LOAD | LEVEL["hit"] | LEVEL["L2"], weight_struct=32)
    for cpu in 0, 1:
        add(10, "count_request", counters + 8 * cpu, tid=101 + cpu, cpu=cpu, data_src=LOCAL_HITM, weight_struct=120)
        add(10, "count_request", counters + 8 * cpu, tid=101 + cpu, cpu=cpu, data_src=STORE, event=stores)
    (folder / "memory.data").write_bytes(file_bytes(recording))
