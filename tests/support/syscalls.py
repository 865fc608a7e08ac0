"""The tracepoints of system calls, and a recording of them."""
from .perfdata import PID, Recording
from .tracepoints import Tracepoint

READ, FSTAT, SIGRETURN, EXECVE, EXIT_GROUP, EXECVEAT = 0, 5, 15, 59, 231, 322


def raw_events():
    return [Tracepoint("raw_syscalls:sys_enter", 21, [("long id", "q"), ("unsigned long args[6]", "6Q")]),
            Tracepoint("raw_syscalls:sys_exit", 22, [("long id", "q"), ("long ret", "q")])]


class Calls:
    """Builds a recording with the raw_syscalls tracepoints, which see every call, and the two that see only fstat."""

    def __init__(self, arch="x86_64", **options):
        number = ("int __syscall_nr", "i")
        self.raw = raw_events()
        self.fstat = [Tracepoint("syscalls:sys_enter_newfstat", 23, [
                          number, ("unsigned int fd", "Q"), ("struct stat * statbuf", "Q"),
                          ("__data_loc char[] copy", "I")]),
                      Tracepoint("syscalls:sys_exit_newfstat", 24, [number, ("long ret", "q")])]
        self.recording = Recording(*self.raw, *self.fstat, **options)
        self.recording.describe(arch=arch)
        self.recording.tracing_data({"raw_syscalls": [event.format() for event in self.raw],
                                     "syscalls": [event.format() for event in self.fstat]})

    def add(self, event, time, *values, pid=PID, size=None, **more):
        payload = event.payload(self.recording.out, *values, tid=more.get("tid", pid))
        self.recording.sample(event=event, time=time, pid=pid, raw=payload[:size], **{"period": 1, **more})

    def enter(self, time, number, args=(1, 2, 3, 4, 5, 6), **more):
        self.add(self.raw[0], time, number, *args, **more)

    def exit(self, time, number, ret=0, **more):
        self.add(self.raw[1], time, number, ret, **more)

    def call(self, time, number, ret=0, **more):
        self.enter(time, number, **more)
        self.exit(time + 5, number, ret, **more)

    def enter_fstat(self, time):
        self.add(self.fstat[0], time, FSTAT, 3, 4096, 0)

    def exit_fstat(self, time, ret=0):
        self.add(self.fstat[1], time, FSTAT, ret)
