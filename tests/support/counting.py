"""Builds what `perf stat record` writes.

    recording = Counting(counted("cycles"), cpus=[0, 1])
    recording.totals(100, enabled=1000, running=500, cpu=0)
    recording.end_round(1000)
"""
from typing import Any, Sequence

from .perfabi import Feature, Field, Flag, Read, Record, Type, padded, terminated
from .perfdata import Recording
from .perfevent import Event

UNIT, SCALE, NAME, CPUS = range(4)
ANY = -1


def counted(name: str, kind: int = Type.HARDWARE, config: int = 0, has_times: bool = True) -> Event:
    return Event(name, kind, config, Field.IDENTIFIER, Flag.INHERIT, period=0,
                 read_format=Read.TIME_ENABLED | Read.TIME_RUNNING if has_times else Read(0))


class Counting(Recording):
    """A recording of counts.

    `form` says how sets of CPUs are encoded: "list", "range", or the size in bytes of a bit mask's words. Each of
    `updates` is (event, kind, content), where the kind is UNIT, SCALE, NAME or CPUS.
    """

    def __init__(self, *events: Event, cpus: Sequence[int] = (ANY,), tids: Sequence[int] = (ANY,),
                 order: str = "little", form: str | int = "list", updates: Sequence[tuple[Event, int, Any]] = (),
                 interval_ms: int = 0, scales: bool = True) -> None:
        super().__init__(*events, order=order)
        self.form = form
        self.features[Feature.STAT] = b""
        for event, kind, content in updates:
            body = (self.cpu_map(content) if kind == CPUS else self.out.pack("d", content) if kind == SCALE
                    else terminated(content))
            self.add(Record.EVENT_UPDATE, padded(self.out.words(kind, event.ids[0]) + body))
        self.add(Record.THREAD_MAP, self.out.words(len(tids)) + b"".join(self.out.pack("q16x", tid) for tid in tids))
        self.add(Record.CPU_MAP, padded(self.cpu_map(cpus)))
        self.add(Record.STAT_CONFIG, self.out.words(3, 0, 1, 1, interval_ms, 2, scales))

    def cpu_map(self, cpus: Sequence[int]) -> bytes:
        if self.form == "list":
            return self.out.pack(f"HH{len(cpus)}h", 0, len(cpus), *cpus)
        if self.form == "range":
            return self.out.pack("H2xHH", 2, cpus[0], cpus[-1])
        size = int(self.form)
        mask, bits = sum(1 << cpu for cpu in cpus), 8 * size
        words = [mask >> low & (1 << bits) - 1 for low in range(0, mask.bit_length(), bits)]
        return self.out.pack(f"3H4x{len(words)}Q" if size == 8 else f"3H{len(words)}I", 1, len(words), size, *words)

    def totals(self, value: int, enabled: int = 1000, running: int = 1000, event: Event | None = None,
               cpu: int = ANY, thread: int = 0) -> None:
        self.add(Record.STAT, self.out.pack("QiI3Q", (event or self.events[0]).ids[0], cpu, thread, value, enabled,
                                            running))

    def end_round(self, time: int, is_final: bool = False) -> None:
        self.add(Record.STAT_ROUND, self.out.words(is_final, time))


def busy(rounds: int = 2, order: str = "little", form: str | int = 8) -> Counting:
    """A recording with a clock, a multiplexed counter on only one CPU, and an event that could not be opened."""
    clock, cycles = counted("task-clock", Type.SOFTWARE, 1), counted("cycles")
    recording = Counting(clock, cycles, counted("instructions", config=1), cpus=[1, 2], order=order, form=form,
                         updates=[(clock, UNIT, "msec"), (clock, SCALE, 1e-6), (cycles, CPUS, [2])], interval_ms=1)
    for turn in range(1, rounds + 1):
        for place in 0, 1:
            recording.totals(900 * turn, 1000 * turn, 1000 * turn, cpu=place)
        recording.totals(70 * turn, 1000 * turn, 300 * turn, cycles, cpu=0)
        recording.end_round(1000 * turn)
    return recording
