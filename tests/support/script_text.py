"""Writes text as perf script does."""

HEADER = """# ========
# captured on    : Thu Aug 17 14:14:43 2017
# hostname : web 1
# os release : 4.13.0
# perf version : 4.13.1
# arch : aarch64
# nrcpus online : 8
# total memory : 8058796 kB
# cmdline : /usr/bin/perf record -g sh -c a
b 12345 1.000000: cycles:
# event : name = cycles:u, , id = { 5, 6 }, { sample_period, sample_freq } = 99, exclude_kernel = 1, freq = 1
# ========
#
"""


def head(comm="app", tid=100, time="1.000000", period=1000, event="cycles:u", width=0):
    """The first line of a sample. Without call chains, `width` is 16."""
    return f"{comm:>{width}} {tid:5} {time:>12}: {period:10} {event}: "


def frame(symbol="main+0x1f", module="/bin/app", address=0x1000):
    return f"\t{address:16x} {symbol}" + (f" ({module})" if module is not None else "")


def sample(*frames, **columns):
    return "\n".join([head(**columns), *frames, "", ""])


EVERYTHING = HEADER + "".join([
    "app   100     0.000000: PERF_RECORD_COMM exec: app:99/100\n",
    "app   100     0.000000: PERF_RECORD_FORK(99:101):(99:100)\n",
    sample(frame("read+0x1", "[kernel.kallsyms]", 0xffffffff81000000), frame("disk", "/lib/a-b.ko", 0xffffffffc0000000),
           frame("inner+0x1", "inlined"), "  a.h:3", frame("_ZN1a1bEv+0x1"), "  a.c:7", frame("void f<int>(int)"),
           frame("lone", "inlined", 7), frame("[unknown]", "[unknown]", 0xffff800000000000)),
    "\n".join([head(":101", 101), "\t   20 JS:*ruFailed to open /x, continuing without symbols",
               "n (/tmp/perf-99.map)", "", ""]),
    "worker 1   102 [001] K     2.000000: sched:sched_switch: prev_comm=a b prev_pid=1 ==> next_pid=0x2\n",
    head(event="page-faults", width=16) + f"{0xabc:16x} data (/bin/app) {0x1000:16x} main (/bin/app)\n",
    "app   100     3.000000: PERF_RECORD_LOST lost 3\n",
    "Warning:\nProcessed 9 events and lost 1 chunks!\n\nCheck IO/CPU overload!\n\n",
])
