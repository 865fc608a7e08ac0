"""What the model keeps of mappings and functions, which only a saved file's inner tables show."""
import re

import pytest

from support import steps
from support.perfdata import Recording
from support.programs import run

pytestmark = pytest.mark.usefixtures("either_source")


@pytest.mark.parametrize("order", ["little", "big"])
def test_a_mappings_protection_device_and_inode(load, connect, tmp_path, order):
    recording = Recording(order=order)
    recording.mmap("/a", 0x1000, 0x1000, protection=7, device=(259, 3), inode=2**40 + 5)
    recording.mmap("/b", 0x2000, 0x1000, build_id=b"\1" * 20)  # in the place of the device and inode
    recording.sample([0x1010, 0x2010])
    assert connect(load(recording).save(tmp_path / "saved.db")).rows(
        "SELECT name, protection, device, inode FROM stack_profile_mapping JOIN _mapping USING (id) ORDER BY 1") == [
        ("/a", 7, 259 << 32 | 3, 2**40 + 5), ("/b", 5, 0, 0)]


@pytest.mark.parametrize("flags", [["-pie", "-fPIE"], ["-no-pie"]], ids=["pie", "fixed"])
def test_a_functions_range_is_nms(load, connect, tmp_path, flags):
    binary = steps.build(tmp_path, flags=flags)
    recording = steps.start(binary)
    steps.add_stack(recording, binary, "abcdefgh")
    recording.sample([0x10])
    symbols = re.findall(r"^(\w+) (\w+) [Tt] (step_\w)$", run("nm", "-S", binary.path), re.M)
    ranges = connect(load(recording).save(tmp_path / "saved.db")).rows(
        "SELECT DISTINCT name, start, end FROM _function JOIN _function_range USING (id) ORDER BY 1")
    assert ranges == [(None, 0, 0), *((name, int(start, 16), int(start, 16) + int(size, 16))
                                      for start, size, name in symbols)]
