"""The lines and inlined functions of every instruction of a program."""
import re

from .perfdata import Recording
from .programs import run

LINES = """SELECT frame.rel_pc, s.name, s.source_file, s.line_number FROM stack_profile_frame frame
           JOIN stack_profile_symbol s USING (symbol_set_id) ORDER BY 1, s.id"""


def instructions(binary, functions=r"[^\n]*"):
    """The addresses in the functions whose names match, without padding."""
    listing = run("objdump", "-d", "--no-show-raw-insn", binary.path)
    return [int(address, 16) for body in re.findall(rf"^\w+ <(?:{functions})>:\n(.*?)\n\n", listing + "\n", re.S | re.M)
            for address, text in re.findall(r"^ *(\w+):\t(.*)", body, re.M) if not re.search("nop|xchg|int3", text)]


def recording_of(binary, addresses, path=None):
    """A recording with a sample at each address."""
    recording = Recording()
    binary.map(recording, path, build_id=binary.build_id)
    for address in addresses:
        recording.sample(user=[binary.base + address])
    return recording


def in_order(db):
    """The rows of LINES with each address replaced by its rank, so that two builds of the same code compare equal."""
    rows, numbers = db.rows(LINES), {}
    return [(numbers.setdefault(offset, len(numbers)), *rest) for offset, *rest in rows]
