"""From a mapping to an address, in files that lack the usual headers or the code."""
import struct

import pytest

from support import WORKLOADS, sweeps
from support.binaries import PAGE, Binary, compile_binary, function, functions, library, sampled, without_sections
from support.perfdata import Recording
from support.programs import require, run

PADDING = [f"f{number}" for number in range(40)]


@pytest.fixture(scope="module")
def two_texts(tmp_path_factory):
    """An object file with `near` and many pages of functions in .text, and `far` in another section."""
    source = tmp_path_factory.mktemp("texts") / "texts.s"
    source.write_text(function("near") + "".join(function(name, 1000) for name in PADDING) + ".data\n.fill 5000\n"
                      + ".bss\n.fill 200000\n" + function("far").replace(".text", '.section .far, "ax"'))
    run("cc", "-c", "-o", source.with_suffix(".o"), source)
    return source.with_suffix(".o")


def keep_only_debug_file(binary, symfs):
    name = binary.build_id.hex()
    (symfs / ".build-id" / name[:2]).mkdir(parents=True)
    run("objcopy", "--only-keep-debug", binary.path, symfs / ".build-id" / name[:2] / f"{name[2:]}.debug")
    binary.path.unlink()


def link(path, unit, linker, kind, *flags):
    run(f"ld.{linker}", kind, "--build-id", "-e", "near", "-z", "noexecstack", *flags, "-o", path, unit)
    return Binary(path)


@pytest.mark.parametrize("page, most", [(4, 4), (4, 64), (16, 16), (16, 64), (64, 64)])
@pytest.mark.parametrize("linker, kind", [("bfd", "-shared"), ("lld", "-shared"), ("bfd", "-static")])
def test_a_debug_file_alone_with_two_segments_of_code(load, two_texts, tmp_path, linker, kind, page, most):
    binary = link(tmp_path / "app", two_texts, linker, kind, "-z", f"max-page-size={most << 10}",
                  "--section-start=.far=0x805670")
    assert len(binary.segments) == 2
    keep_only_debug_file(binary, tmp_path)
    names = ["near", "f0", "f20", "f39", "far"]
    recording = sampled(binary, *(binary[name] for name in names), page=page << 10, build_id=binary.build_id)
    assert load(recording, symfs=tmp_path).functions() == names


@pytest.mark.parametrize("skipped, size", [(3 * PAGE, 2 * PAGE), (0, 300 * PAGE)], ids=["split", "reserved"])
def test_a_debug_file_alone_with_a_mapping_of_another_size(load, two_texts, tmp_path, skipped, size):
    binary = link(tmp_path / "app", two_texts, "bfd", "-shared")
    keep_only_debug_file(binary, tmp_path)
    recording = Recording()
    recording.mmap(binary.path, binary.base + binary.vaddr + skipped, size, binary.offset + skipped, binary.build_id)
    recording.sample([binary["f15"]])
    assert load(recording, symfs=tmp_path).functions() == ["f15"]


def test_a_debug_file_alone_cannot_tell_moved_segments_of_one_size(load, tmp_path):
    """The offsets are as if a tool had put more at the start of the file."""
    units = function("near"), function("far").replace(".text", '.section .far, "ax"')
    binary = library(tmp_path / "app", *units, flags=["-Wl,--section-start=.far=0x800000"])
    keep_only_debug_file(binary, tmp_path)
    db = load(sampled(binary, binary["near"], binary["far"], shift=64 * PAGE, build_id=binary.build_id), symfs=tmp_path)
    assert db.functions() == ["[unknown]"] * 2
    assert db.health("symbols", "samples, advice LIKE '%segment cannot be identified%'") == [(2, 1)]


def test_a_debug_file_alone_tells_a_moved_segment_by_its_size(load, two_texts, tmp_path):
    binary = link(tmp_path / "app", two_texts, "bfd", "-shared", "--section-start=.far=0x800000")
    keep_only_debug_file(binary, tmp_path)
    recording = sampled(binary, binary["f20"], binary["far"], shift=64 * PAGE, build_id=binary.build_id)
    assert load(recording, symfs=tmp_path).functions() == ["f20", "far"]


@pytest.mark.parametrize("style", ["gnu", "sysv"])
@pytest.mark.parametrize("linker", ["bfd", "lld"])
def test_a_library_without_section_headers_keeps_its_exported_names(load, tmp_path, linker, style):
    require(f"ld.{linker}")
    binary = library(tmp_path / "lib.so", functions(*PADDING) + function("hidden", binding="local"),
                     flags=[f"-fuse-ld={linker}", f"-Wl,--hash-style={style}"])
    without_sections(binary.path)
    db = load(sampled(binary, *(binary[name] for name in [*PADDING, "hidden"]), build_id=binary.build_id))
    assert db.functions() == [*PADDING, "[unknown]"]
    assert db.health("symbols", "samples, advice LIKE '%stripped%'") == [(1, 1)]


def test_a_program_without_section_headers_finds_its_debug_file(load, tmp_path):
    binary = compile_binary(tmp_path / "greet", WORKLOADS / "greet.c", "-g")
    (tmp_path / "root").mkdir()
    run("objcopy", "--only-keep-debug", binary.path, tmp_path / "root/greet")
    without_sections(binary.path)
    db = load(sampled(binary, binary["greet"]), symfs=tmp_path / "root")
    assert db.rows("SELECT function, source_file FROM perf_script") == [("greet", str(WORKLOADS / "greet.c"))]


@pytest.mark.sweep
def test_damaged_dynamic_tables_cost_only_names(load, tmp_path):
    binary = library(tmp_path / "lib.so", functions("a", "b"), flags=["-Wl,--hash-style=gnu,-z,noseparate-code"])
    without_sections(binary.path)
    image = binary.path.read_bytes()
    dynamic = image.index(struct.pack("<Q", 0x6ffffef5))  # DT_GNU_HASH
    for offset in sweeps.some([*range(32, 0x240, 4), *range(dynamic, dynamic + 96, 4)], 12):
        binary.path.write_bytes(image[:offset] + b"\xf0\xff\xff\x7f" + image[offset + 4:])
        assert len(load(sampled(binary, binary["a"])).functions()) == 1
