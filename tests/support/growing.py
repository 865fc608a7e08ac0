"""Writes a profile of any size for the growth tests, with the names that the docs' queries use.

More `rounds` give more samples, threads, functions and modules. A greater `depth` gives only deeper stacks.
"""
from . import counting, jit
from .memory import LOCAL_HITM, MEMORY_FIELDS
from .perfabi import CLOCK_MONOTONIC, Branch, Field, Flag, Read, Type
from .perfdata import KERNEL_TEXT, Recording
from .perfevent import BASIC_FIELDS, BASIC_FLAGS, BranchEntry, Event, Reading
from .perffile import file_bytes
from .spans import every_kind
from .syscalls import READ, raw_events
from .tracepoints import Schedule

CODE, LIBRARIES, FIRST_TID, ROUND_NS = 0x100000, 0x10000000, 281, 10_000_000
NAMES = ["worker_main", "compact_table", "merge_segments", "parse_request"]


def address(function):
    return CODE + 16 * function + 8


def with_events(*events):
    """A Schedule whose recording has these events too."""
    schedule = Schedule()
    tracepoints = list(schedule.events.values())
    for event in tracepoints:
        event.ids = []
    schedule.calls = raw_events()
    schedule.recording = Recording(*events, *tracepoints, *schedule.calls)
    schedule.recording.tracing_data({"sched": [event.format() for event in tracepoints],
                                     "raw_syscalls": [event.format() for event in schedule.calls]})
    return schedule


def write(folder, rounds, depth):
    """In each round one thread wakes the next, is sampled by each event, and sleeps."""
    clock = Event("cpu-clock", Type.SOFTWARE, fields=BASIC_FIELDS | Field.CGROUP, flags=BASIC_FLAGS | Flag.USE_CLOCKID,
                  clockid=CLOCK_MONOTONIC)
    branches = Event("branches", config=4, fields=BASIC_FIELDS | Field.BRANCH_STACK | MEMORY_FIELDS,
                     branch_type=Branch.ANY)
    group = [Event(name, config=index, fields=BASIC_FIELDS | Field.READ, read_format=Read.GROUP | Read.ID)
             for index, name in enumerate(["CPU_CYCLES", "INST_RETIRED"])]
    schedule = with_events(clock, branches, *group)
    recording, threads, functions = schedule.recording, rounds // 4, len(NAMES) + rounds
    recording.groups(group)
    recording.clock_data(10**18, 0)
    recording.kernel_mmap()
    recording.comm("app", exec=True)
    recording.mmap("//anon", CODE, 16 * functions)
    for index in range(threads):
        recording.fork(tid=FIRST_TID + index)
        recording.comm(["compactor", "storage", "worker"][index] if index < 3 else f"t{index}", tid=FIRST_TID + index)
        recording.fork(pid=10_000 + index)
        recording.mmap(f"/lib/lib{index}.so", LIBRARIES + 0x1000 * index, 0x1000)
        recording.cgroup(index + 1, f"/group{index}")

    def trace(name, tid, *values):
        event = schedule.events[name]
        recording.sample(stack, event=event, tid=tid, raw=event.payload(recording.out, *values, tid=tid))

    for turn in range(rounds):
        index = turn % threads
        tid, following = FIRST_TID + index, FIRST_TID + (turn + 1) % threads
        own = address(len(NAMES) + turn)
        stack = [own, *[address(1 + turn % 3)] * depth, address(len(NAMES) + turn // 2), address(0)]
        recording.time = (turn + 1) * ROUND_NS
        recording.sample(stack, [KERNEL_TEXT + 8] * (turn % 2), tid=tid, cgroup=index + 1)
        recording.sample([LIBRARIES + 0x1000 * index, *stack], tid=tid, cpu=1, cgroup=index + 1)
        recording.sample(stack, event=branches, tid=tid, branches=[BranchEntry(own, own + 1, 1)], addr=own * 8,
                         data_src=LOCAL_HITM)
        recording.sample(stack, event=group[0], tid=tid, readings=[Reading(turn + 1, event.ids[0]) for event in group])
        for event, values in zip(schedule.calls, [range(6), [-11 * (turn % 2)]]):
            recording.sample(stack, event=event, tid=tid, period=1, raw=event.payload(recording.out, READ, *values))
        trace("waking", tid, b"", following)
        trace("switch", tid, b"", tid, schedule.bits["S"], b"", following, 120)

    (folder / "symfs").mkdir(parents=True)
    names = NAMES + [f"f{index}" for index in range(rounds)]
    jit.write_map(folder / "symfs", {address(index) - 8: name for index, name in enumerate(names)})
    (folder / "kallsyms.txt").write_text(f"{KERNEL_TEXT:x} T _text\n{KERNEL_TEXT + 0x100:x} T _etext\n")
    (folder / "perf.data").write_bytes(file_bytes(recording))
    (folder / "pipeline.stat").write_bytes(file_bytes(counting.busy(rounds)))
    (folder / "spans").mkdir()
    (folder / "spans/kallsyms.txt").symlink_to("../kallsyms.txt")
    (folder / "spans/perf.data").write_bytes(file_bytes(every_kind(rounds)))
    return folder
