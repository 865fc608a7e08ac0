"""A recording of events that come in pairs."""
from .perfabi import Mode
from .perfdata import PID
from .tracepoints import Tracepoint, traced

BEGIN, END = "lock:contention_begin", "lock:contention_end"
LOCK = ("void * lock_addr", "Q")
REQUEST = [("dev_t dev", "I"), ("sector_t sector", "Q"), ("unsigned int bytes", "I"), ("char rwbs[8]", "8s")]
LAYOUTS = {
    BEGIN: [LOCK, ("unsigned int flags", "I")], END: [LOCK, ("int ret", "i")],
    "block:block_rq_issue": REQUEST, "block:block_rq_complete": REQUEST,
    "irq:irq_handler_entry": [("int irq", "i"), ("char name[8]", "8s")], "irq:irq_handler_exit": [("int irq", "i")],
    "irq:softirq_entry": [("unsigned int vec", "I")], "irq:softirq_exit": [("unsigned int vec", "I")],
    "syscalls:sys_enter_execve": [], "syscalls:sys_exit_execve": [],
    **{f"probe_server:{name}{end}": [] for name in ["handle_request", "parse"] for end in ["", "__return"]}}


class Pairs:
    def __init__(self, **options):
        self.events = {name: Tracepoint(name, config, LAYOUTS[name]) for config, name in enumerate(LAYOUTS, 1)}
        self.recording = traced(*self.events.values(), **options)

    def add(self, name, time, *values, tid=PID, traced_tid=None, size=None, **sample):
        """Fields after `values` are empty. `size` cuts the payload short."""
        event = self.events[name]
        empty = [b"" if code.endswith("s") else 0 for _, code in LAYOUTS[name][len(values):]]
        raw = event.payload(self.recording.out, *values, *empty, tid=tid if traced_tid is None else traced_tid)
        mode = Mode.USER if name.startswith(("probe", "syscalls")) else Mode.KERNEL
        self.recording.sample(event=event, time=time, tid=tid, raw=raw[:size], mode=mode, **{"pid": tid, **sample})
        return self


def every_kind(rounds):
    """A recording in which each round has one span of each kind, nested inside the span of the kind before it."""
    pairs, names = Pairs(), list(LAYOUTS)
    pairs.recording.kernel_mmap()
    pairs.recording.comm("server", exec=True)
    for turn in range(rounds):
        for index, name in enumerate(names):
            time = 10**6 * (turn + 1) + 1000 * (index if index % 2 == 0 else 2 * len(names) - index)
            pairs.add(name, time, *[turn][:len(LAYOUTS[name])], tid=PID + turn % (rounds // 4 + 1))
    pairs.recording.lost(1)
    return pairs.recording
