"""A precise sample's ip is from before the interrupt, and its chain from after."""
import pytest

from support.binaries import functions, library
from support.perfabi import CONTEXT_KERNEL, CONTEXT_USER, Mode
from support.perfdata import KERNEL_TEXT, Recording

CONTEXT_HYPERVISOR, CONTEXT_GUEST_KERNEL, CONTEXT_GUEST_USER = (2**64 - number for number in (32, 2176, 2560))
KERNEL = "[kernel.kallsyms]_[k]"
IN_KERNEL = [CONTEXT_KERNEL, KERNEL_TEXT + 8, KERNEL_TEXT + 16]
IN_USER = [CONTEXT_USER, "later", "main"]


@pytest.fixture(scope="module")
def binary(tmp_path_factory):
    return library(tmp_path_factory.mktemp("precise") / "libapp.so", functions("main", "work", "later"))


@pytest.mark.parametrize("mode, ip, chain, stack", [
    (Mode.USER, "work", IN_USER, "main;work"),
    (Mode.USER, "work", IN_KERNEL + IN_USER, "main;work"),
    (Mode.USER, "work", [CONTEXT_HYPERVISOR, 8] + IN_KERNEL + IN_USER, "main;work"),
    (Mode.USER, "work", IN_KERNEL, "work"),
    (Mode.KERNEL, "work", IN_KERNEL + IN_USER, "main;work"),
    (Mode.KERNEL, KERNEL_TEXT, IN_USER, f"main;later;{KERNEL}"),
    (Mode.USER, KERNEL_TEXT, IN_USER, f"main;later;{KERNEL}"),
    (Mode.KERNEL, KERNEL_TEXT, IN_KERNEL + IN_USER, f"main;later;{KERNEL};{KERNEL}"),
    (Mode.KERNEL, 0x4400, IN_KERNEL, f"{KERNEL};[unknown]_[k]"),
    (Mode.GUEST_KERNEL, 0x10, IN_KERNEL + IN_USER, f"main;later;{KERNEL};{KERNEL};[unknown]_[k]"),
    (Mode.GUEST_USER, 0x10, [CONTEXT_GUEST_KERNEL, 0x20, CONTEXT_GUEST_USER, 0x30, 0x40], "[unknown];[unknown]"),
    (Mode.KERNEL, KERNEL_TEXT, [CONTEXT_GUEST_KERNEL, 0x20] + IN_KERNEL, f"{KERNEL};{KERNEL}")])
def test_the_leaf_is_the_ip_and_nothing_that_ran_after_it_is_a_caller(load, binary, mode, ip, chain, stack):
    def address(entry):
        return binary[entry] + 4 if isinstance(entry, str) else entry

    recording = Recording()
    recording.kernel_mmap()
    binary.map(recording)
    recording.sample(mode=mode, ip=address(ip), callchain=[*map(address, chain)])
    db = load(recording)
    assert db.column("SELECT stack FROM perf_script") == [stack]
    assert db.health("stacks") == []
