"""Recordings of OpenHarmony's hiperf, with the symbols and the stacks that they store."""
import pytest

from support import hiperf
from support.hiperf import Hiperf
from support.perfabi import CONTEXT_KERNEL, CONTEXT_USER, Mode

pytestmark = pytest.mark.usefixtures("either_source")

KERNEL, DRIVER, LIBRARY = 0xffffffc010000000, 0xffffffc008000000, 0x7f9ab00000
MAIN, WORK = LIBRARY + 0x110, LIBRARY + 0x210
STACKS = "SELECT stack FROM perf_script ORDER BY sample_id"


def program(kind=hiperf.ELF, thumb=0, **options):
    recording = Hiperf(**options)
    recording.map_kernel("[kernel.kallsyms]", 0, 2**64 - 1)
    recording.map_kernel("[kernel.kallsyms]", hiperf.NO_ADDRESS, 0x1274a850)
    recording.map_kernel("wifi", DRIVER, 0x1000)
    for pid in 100, 101:
        recording.comm("app", pid=pid)
        recording.mmap("/system/lib64/libapp.so", LIBRARY, 0x1000, 0x4000, pid=pid)
    recording.list_symbols("/system/lib64/libapp.so", kind, [(0x5100 + thumb, 0x40, "main"),
                                                             (0x5200 + thumb, 0x40, "ns::work(int)")],
                           code=(0x5040, 0x4040), build_id="381708b2225cb3b467a8aa8e83bff80c")
    recording.list_symbols("[kernel.kallsyms]", hiperf.KERNEL,
                           [(KERNEL + 0x900, 0, "vfs_read"), (KERNEL, 0, "el0_sync")])
    recording.list_symbols("wifi", hiperf.MODULE, [(0x20, 0x10, "wifi_poll")])
    return recording


@pytest.mark.parametrize("kind", [hiperf.OLD_ELF, hiperf.ELF])
@pytest.mark.parametrize("stack_feature", [None, hiperf.OLD_STACKS, hiperf.STACKS])
def test_names_and_stacks(load, kind, stack_feature):
    recording = program(kind, stack_feature=stack_feature)
    recording.chain(CONTEXT_USER, WORK, MAIN)
    recording.chain(CONTEXT_USER, MAIN, WORK, pid=101)  # the same places in another process's table
    recording.chain(CONTEXT_KERNEL, DRIVER + 0x24, KERNEL + 0x910, KERNEL + 0x8f0, CONTEXT_USER, WORK, MAIN,
                    mode=Mode.KERNEL)
    recording.chain(CONTEXT_USER, WORK + 0x30, MAIN)
    db = load(recording)
    assert db.column(STACKS) == ["main;ns::work", "ns::work;main",
                                 "main;ns::work;el0_sync_[k];vfs_read_[k];wifi_poll_[k]",
                                 "main;[libapp.so]"]
    assert db.value("SELECT str_value FROM metadata WHERE name = 'cmdline'") == "hiperf record -d 1"
    assert db.value("SELECT build_id FROM stack_profile_mapping WHERE name LIKE '%libapp.so'").startswith("381708b2")


def test_thumb_code_starts_at_its_even_address(load):
    recording = program(thumb=1, arch="armv7l")
    recording.chain(CONTEXT_USER, LIBRARY + 0x200)
    assert load(recording).functions() == ["ns::work"]


def test_a_later_version_keeps_a_text_where_the_table_was(load):
    recording = program(stack_feature=hiperf.STACKS)
    recording.features[hiperf.OLD_STACKS] = recording.text("7")
    recording.chain(CONTEXT_USER, WORK, MAIN)
    assert load(recording).column(STACKS) == ["main;ns::work"]


def test_after_a_second_user_marker_comes_a_return_address(load):
    recording = program()
    recording.chain(CONTEXT_USER, WORK, CONTEXT_USER, LIBRARY + 0x140)
    assert load(recording).column(STACKS) == ["main;ns::work"]


def test_a_script_has_names_only_where_it_was_hit(load):
    recording = program()
    recording.mmap("/data/app.hap", 0x9000, 0x1000)
    recording.list_symbols("/data/app.hap", hiperf.SCRIPT, [(0x9010, 0, "draw"), (0x9100, 0, "onClick")])
    recording.chain(CONTEXT_USER, 0x9010, 0x9100, MAIN)
    recording.chain(CONTEXT_USER, 0x9020, MAIN)
    assert load(recording).column(STACKS) == ["main;onClick;draw", "main;[app.hap]"]


def test_a_stack_that_the_table_lacks_is_reported(load):
    recording = program(stack_feature=hiperf.STACKS)
    recording.chain(CONTEXT_USER, WORK, MAIN, 0)  # the count includes this 0, and the table does not
    table = recording.features[hiperf.STACKS]
    recording.chain(CONTEXT_USER, MAIN, WORK)
    recording.features[hiperf.STACKS] = table
    db = load(recording)
    assert db.column(STACKS) == ["main;ns::work", "main"]
    assert ("stack table", 1) in db.health("stacks")


def test_a_server_process_does_not_borrow_the_clients_names(load):
    recording = program(has_servers=True)
    recording.chain(CONTEXT_USER, WORK, MAIN, servers=[100])
    recording.chain(CONTEXT_USER, WORK, WORK, CONTEXT_USER, WORK, MAIN, servers=[7, 100])
    db = load(recording)
    assert db.column(STACKS) == ["main;ns::work", "main;ns::work;[unknown]"]
    assert ("server processes", 1) in db.health("stacks")
