"""Kernel and module symbols from kallsyms."""
import re
import sqlite3

import pytest

from support.perfabi import Mode
from support.perfdata import KERNEL_TEXT, Recording

MODULE = 0xffffffffc0000000
KALLSYMS = """\
ffffffff81000000 T _text
ffffffff81000040 T _stext
ffffffff81000200 t schedule
ffffffff81000100 T vfs_read
ffffffff81000300 T _etext
ffffffffc0000000 t nf_hook\t[nf_tables]
ffffffffc0000100 t nf_last\t[nf_tables]
ffffffffc0002100 T ext4_read\t[ext4]
"""


@pytest.fixture
def load_with(load, tmp_path):
    def load_with_kallsyms(recording, text=KALLSYMS):
        (tmp_path / "kallsyms").write_bytes(text.encode())
        return load(recording, kallsyms=tmp_path / "kallsyms")

    return load_with_kallsyms


def kernel_recording(*addresses, **mapping):
    recording = Recording()
    recording.build_id("[kernel.kallsyms]", bytes(range(20)), Mode.KERNEL)
    recording.kernel_mmap(**mapping)
    recording.kernel_mmap("/lib/modules/6.1/kernel/net/nf-tables.ko.xz", MODULE, 0x1000, pgoff=0)
    recording.kernel_mmap("[ext4]", MODULE + 0x2000, 0x1000, pgoff=0)
    for address in addresses:
        recording.sample(kernel=[address])
    return recording


@pytest.mark.parametrize("text", [KALLSYMS, KALLSYMS.replace("\n", "\r\n"), "\ufeff" + KALLSYMS, KALLSYMS.rstrip()],
                         ids=["plain", "crlf", "bom", "no-last-newline"])
@pytest.mark.parametrize("shift", [0, 0x1e00000], ids=["same-boot", "kaslr"])
def test_the_kernel_moves_and_modules_do_not_move_with_it(load_with, text, shift):
    start = KERNEL_TEXT + shift
    recording = kernel_recording(start + 0x100, start + 0x1ff, start + 0x200, MODULE + 8, MODULE + 0x2108, start=start)
    assert load_with(recording, text).rows("SELECT function, module FROM perf_script") == [
        ("vfs_read", "[kernel.kallsyms]"), ("vfs_read", "[kernel.kallsyms]"), ("schedule", "[kernel.kallsyms]"),
        ("nf_hook", "[nf_tables]"), ("ext4_read", "[ext4]")]


def test_the_reference_symbol_may_be_stext(load_with):
    start = KERNEL_TEXT + 0x200000
    recording = kernel_recording(start + 0x1ff, start + 0x200, path="[kernel.kallsyms]_stext", start=start + 0x40)
    assert load_with(recording).functions() == ["vfs_read", "schedule"]


def test_an_old_kernel_mapping_that_starts_at_0(load_with):
    recording = kernel_recording(KERNEL_TEXT + 0x100, MODULE, start=0, size=MODULE, pgoff=KERNEL_TEXT)
    assert load_with(recording).functions() == ["vfs_read", "nf_hook"]


def test_a_symbol_does_not_reach_into_the_next_module(load_with):
    assert load_with(kernel_recording(MODULE + 0x2008)).rows("SELECT function, stack FROM perf_script") == [
        ("[unknown]", "[ext4]_[k]")]


def test_a_stack_from_user_code_into_the_kernel(load_with):
    recording = kernel_recording()
    recording.mmap("/missing/app", 0x1000, 0x1000)
    recording.sample([0x1010], kernel=[KERNEL_TEXT + 0x200, KERNEL_TEXT + 0x200])
    db = load_with(recording)
    assert db.rows("SELECT cpu_mode, stack FROM perf_script") == [("kernel", "[app];vfs_read_[k];schedule_[k]")]
    assert db.column("SELECT is_kernel FROM perf_frame JOIN perf_sample USING (callsite_id) ORDER BY depth") == [
        0, 1, 1]


def test_hidden_addresses_name_nothing(load_with):
    db = load_with(kernel_recording(KERNEL_TEXT + 0x100), re.sub(r"(?m)^\w{16}", "0" * 16, KALLSYMS))
    assert db.functions() == ["[unknown]"]
    (module, advice), = db.health("symbols", "subject, advice")
    assert module == "[kernel.kallsyms]" and "hidden" in advice


def test_the_running_kernel_does_not_name_another(load):
    db = load(kernel_recording(KERNEL_TEXT + 0x100000))
    assert db.column("SELECT stack FROM perf_script") == ["[kernel.kallsyms]_[k]"]
    assert db.health("symbols") == [("[kernel.kallsyms]", 1)]


def test_a_kallsyms_file_that_is_not_there_is_an_error(load, tmp_path):
    with pytest.raises(sqlite3.Error, match="absent.txt.*No such file"):
        load(kernel_recording(KERNEL_TEXT), kallsyms=tmp_path / "absent.txt").functions()


def test_a_kallsyms_file_is_read_at_the_attach(load_with, tmp_path):
    db = load_with(kernel_recording(KERNEL_TEXT + 0x100))
    (tmp_path / "kallsyms").unlink()
    assert db.functions() == ["vfs_read"]
