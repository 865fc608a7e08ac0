"""Symbols that a recording lists, and the file of the same build for what they lack."""
import pytest

from support import binaries, hiperf
from support.perfabi import CONTEXT_USER

PATH = "/system/lib64/libapp.so"


@pytest.mark.parametrize("has_id, has_copy, name, remedy", [
    (True, True, "hidden", None), (True, False, "[unknown]", "symfs="), (False, True, "[unknown]", "Record again")])
def test_what_a_stripped_file_lacked(load, tmp_path, has_id, has_copy, name, remedy):
    library = binaries.library(tmp_path / "symfs/libapp.so", binaries.functions("exported", "hidden"))
    recording = hiperf.Hiperf(arch="x86_64")
    library.map(recording, PATH)
    recording.list_symbols(PATH, hiperf.ELF, [(library["exported"] - library.base, 16, "listed(int)")],
                           code=(library.vaddr, library.offset), build_id=library.build_id.hex() * has_id)
    for function in "hidden", "exported":
        recording.chain(CONTEXT_USER, library[function])
    db = load(recording, symfs=tmp_path / "symfs" if has_copy else tmp_path)
    assert db.functions() == [name, "listed"]
    advice = [text for text, in db.health("symbols", "advice")]
    assert ["probably stripped" in text and remedy in text for text in advice] == [True] * bool(remedy)
