"""Recordings with real addresses from workloads/steps.c, in which the letter x stands for the function step_x."""
from . import WORKLOADS
from .binaries import compile_binary
from .perfabi import Branch, Field
from .perfdata import Recording
from .perfevent import BASIC_FIELDS, BranchEntry, Event

LINES = {letter: line for line, letter in enumerate("abcdefgh", start=2)}


def build(folder, name="steps", shift=0, flags=("-g",)):
    """`shift` moves every line down."""
    folder.mkdir(exist_ok=True)
    (folder / "steps.c").write_text("\n" * shift + (WORKLOADS / "steps.c").read_text())
    return compile_binary(folder / name, folder / "steps.c", *flags)


def branch_event(name="cycles", **values):
    return Event(name, fields=BASIC_FIELDS & ~Field.CALLCHAIN | Field.BRANCH_STACK, branch_type=Branch.ANY, **values)


def start(binary, *events, **layout):
    recording = Recording(*events, **layout)
    recording.comm("steps")
    binary.map(recording)
    recording.build_id(binary.path, binary.build_id)
    return recording


def add_history(recording, binary, history, count=1, cycles=0, **values):
    """`history` is branches such as "ab cd", oldest first."""
    entries = [BranchEntry(binary[f"step_{source}"], binary[f"step_{target}"], cycles)
               for source, target in reversed(history.split())]
    for _ in range(count):
        recording.sample(ip=entries[0].to_ip, branches=entries, **values)


def add_stack(recording, binary, stack, count=1, **values):
    """`stack` is letters, outermost first."""
    for _ in range(count):
        recording.sample(user=[binary[f"step_{letter}"] + 1 for letter in reversed(stack)], **values)


def text(letters, shift=0):
    return ";".join(f"step_{letter} steps.c:{LINES[letter] + shift}" for letter in letters.replace(" ", ""))
