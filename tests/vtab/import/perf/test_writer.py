"""perf itself reads the files that the tests write, so they are perf's format and not only ours."""
import pytest

from support import perftool
from support.layouts import CONTAINERS, EVERY_FIELD, FULL_EVENT, SAMPLES, known_recording


# perf 6.1 knows no COMPRESSED2, and misreads a pipe of the other byte order.
@pytest.mark.parametrize("container, order", [
    ("file", "little"), ("file", "big"), ("file-32-bit", "big"), ("file-zstd", "little"), ("pipe", "little"),
    ("directory-zstd", "little")])
def test_perf_reads_what_was_written(tmp_path, container, order):
    CONTAINERS[container](known_recording(EVERY_FIELD, FULL_EVENT, order=order), tmp_path / "perf.data")
    assert [(*sample[:-1], len(sample.frames)) for sample in perftool.script(tmp_path / "perf.data")] == SAMPLES
