"""Libraries that are mapped straight from a zip archive, as Android's are."""
import shutil
import zipfile

import pytest

from support import WORKLOADS, perftool, sweeps
from support.binaries import BASE, PAGE, compile_binary, function, library, sampled
from support.database import EXTENSION, host_environment
from support.perfdata import Recording
from support.perffile import file_bytes
from support.programs import run


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    """Each has its function at the same address."""
    folder = tmp_path_factory.mktemp("libraries")
    return {name: library(folder / f"lib{name}.so", function(name).replace(".fill 16", "nop; .fill 15"), flags=["-g"])
            for name in ("cart", "shop")}


def archive(path, binaries, prefix=b"", comment=b"", is_zip64=False):
    """Stores each file at the start of a page, as zipalign does, and gives the offsets."""
    offsets = []
    path.parent.mkdir(parents=True, exist_ok=True)
    with pytest.MonkeyPatch.context() as patch:
        if is_zip64:
            patch.setattr(zipfile, "ZIP64_LIMIT", 0)
        with zipfile.ZipFile(path, "w") as out:
            out.comment = comment
            out.writestr("classes.dex", b"dex\n" * 100, zipfile.ZIP_DEFLATED)
            for binary in binaries:
                entry = zipfile.ZipInfo(f"lib/x86_64/{binary.path.name}")
                padding = -(len(prefix) + out.fp.tell() + 34 + len(entry.filename) + 20 * is_zip64) % PAGE
                entry.extra = b"\x35\xd9" + padding.to_bytes(2, "little") + bytes(padding)
                out.writestr(entry, binary.path.read_bytes())
    path.write_bytes(prefix + path.read_bytes())
    for binary in binaries:
        offsets.append(path.read_bytes().index(binary.path.read_bytes()))
    assert not any(offset % PAGE for offset in offsets)
    return offsets


def recording_of(libraries, path, offsets):
    recording = Recording()
    for pid, (name, binary), offset in zip([1, 2], libraries.items(), offsets):
        binary.map(recording, path, shift=offset, pid=pid)
        recording.sample([binary[name]], pid=pid)
    return recording


@pytest.mark.parametrize("options", [{}, {"prefix": b"#!/bin/launcher\n"}, {"comment": b"PK\5\6" * 9},
                                     {"is_zip64": True}], ids=["plain", "prefix", "comment", "zip64"])
def test_each_library_has_its_own_names_and_lines(load, either_source, libraries, tmp_path, options):
    path = tmp_path / "base.apk"
    db = load(recording_of(libraries, path, archive(path, libraries.values(), **options)))
    assert db.rows("SELECT function, module, source_file, line FROM perf_script") == [
        (name, f"lib{name}.so", f"{binary.path}.0.s", 4) for name, binary in libraries.items()]
    assert db.health("symbols") == []


def test_one_mapping_of_the_whole_archive(load, libraries, tmp_path):
    path = tmp_path / "bundle"
    offsets = archive(path, libraries.values())
    recording = Recording()
    recording.mmap(path, BASE, path.stat().st_size)
    for (name, binary), offset in zip(libraries.items(), offsets):
        recording.sample([binary[name] - binary.vaddr + binary.offset + offset])
    recording.sample([BASE + 8])
    assert load(recording).rows("SELECT function, module FROM perf_script") == [
        ("cart", "libcart.so"), ("shop", "libshop.so"), ("[unknown]", "bundle")]


@pytest.mark.parametrize("mark", ["", " (deleted)"])
def test_an_archive_under_symfs(load, libraries, tmp_path, mark):
    offsets = archive(tmp_path / "data/app/base.apk", libraries.values())
    recording = recording_of(libraries, "/data/app/base.apk" + mark, offsets)
    assert load(recording, symfs=tmp_path).functions() == ["cart", "shop"]


@pytest.mark.parametrize("place", ["data/app/base.apk", "base.apk", "data/app/base.apk!/lib/x86_64/libshop.so"])
def test_simpleperf_names_the_library_in_the_path(load, libraries, tmp_path, place):
    shop = libraries["shop"]
    archive(tmp_path / place, libraries.values())
    if place.endswith(".so"):
        shutil.copy(shop.path, tmp_path / place)
    recording = sampled(shop, shop["shop"], path="/data/app/base.apk!/lib/x86_64/libshop.so", build_id=shop.build_id)
    assert load(recording, symfs=tmp_path).functions() == ["shop"]


@pytest.mark.parametrize("member, cause", [("libcart.so", "build id"), ("libother.so", "missing")])
def test_another_library_is_not_used(load, libraries, tmp_path, member, cause):
    shop = libraries["shop"]
    archive(tmp_path / "base.apk", libraries.values())
    db = load(sampled(shop, shop["shop"], path=f"{tmp_path}/base.apk!/lib/x86_64/{member}", build_id=shop.build_id))
    assert db.functions() == ["[unknown]"]
    assert db.health("symbols", f"subject, advice LIKE '%{cause}%'") == [(member, 1)]


def test_a_stack_is_unwound_through_the_library(serve, tmp_path):
    flags = WORKLOADS / "archived.c", "-O1", "-g", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-fno-inline"
    binary = compile_binary(tmp_path / "libwork.so", *flags, "-DLIBRARY", "-shared", "-fPIC", "-nostdlib")
    run("cc", "-o", tmp_path / "host", *flags)
    offset, = archive(tmp_path / "base.apk", [binary])
    entry = binary["outer"] - binary.base - binary.vaddr + binary.offset
    path = perftool.record(tmp_path / "perf.data", [tmp_path / "host", tmp_path / "base.apk", offset, entry],
                           "-e", "cpu-clock:u", "--call-graph", "dwarf,1024")
    stacks = serve(path).rows("SELECT DISTINCT stack, source_file FROM perf_script WHERE function = 'inner'")
    assert [(stack.split(";")[-3:], file) for stack, file in stacks] == [(["main", "outer", "inner"], str(flags[0]))]


@pytest.mark.sweep
@pytest.mark.parametrize("is_zip64", [False, True])
def test_a_damaged_directory_costs_only_names(load, libraries, tmp_path, is_zip64):
    path = tmp_path / "base.apk"
    recording = recording_of(libraries, path, archive(path, libraries.values(), is_zip64=is_zip64))
    image = path.read_bytes()
    outside_padding = [at for at in range(image.index(b"PK\1\2"), len(image) - 3) if any(image[at - 12:at + 12])]
    for offset in sweeps.some(outside_padding, 10):
        path.write_bytes(image[:offset] + b"\xff" * 4 + image[offset + 4:])
        first, second = load(recording).functions()
        assert first in ("cart", "[unknown]") and second in ("shop", "[unknown]")


@pytest.mark.sweep
def test_each_allocation_may_fail(libraries, build_host, tmp_path):
    """The recording also has two files at one path."""
    path, cart = tmp_path / "base.apk", libraries["cart"]
    recording = recording_of(libraries, path, archive(path, libraries.values()))
    recording.build_id(cart.path, cart.build_id)
    for inode in 1, cart.path.stat().st_ino:
        cart.map(recording, inode=inode)
        recording.sample([cart["cart"]])
    (tmp_path / "perf.data").write_bytes(file_bytes(recording))
    output = run(build_host("failing_allocator"), EXTENSION, "",
                 "SELECT perf_attach('perf.data', 'p', 'symfs=.'); SELECT function FROM perf_script",
                 sweeps.size(10**9, quick=12), 0, 1, env=host_environment(), cwd=tmp_path)
    assert int(output) > 5
