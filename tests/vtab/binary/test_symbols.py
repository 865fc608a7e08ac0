"""From an address in a user binary to its function's name."""
import platform

import pytest

from support import WORKLOADS
from support.binaries import compile_binary, function, functions, library
from support.perfdata import Recording
from support.programs import require, run


@pytest.fixture
def profile(load):
    """A profile with the binary mapped, and a sample for each stack given as an address or a list of them."""
    def of(binary, *stacks):
        recording = Recording()
        binary.map(recording)
        for stack in stacks:
            recording.sample(stack if isinstance(stack, list) else [stack])
        return load(recording)

    return of


@pytest.fixture
def build(tmp_path):
    return lambda *units, **options: library(tmp_path / "libtest.so", *units, **options)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-PIE -no-pie"])
def test_segment_layouts(profile, tmp_path, linker, flags):
    require(f"ld.{linker}")
    binary = compile_binary(tmp_path / "greet", WORKLOADS / "greet.c", f"-fuse-ld={linker}", *flags.split())
    names = ["main", "greet", "puts@plt", "getppid@plt"]
    db = profile(binary, *(binary[name] + offset for name in names for offset in (0, 5)))
    assert db.functions() == [name for name in names for _ in range(2)]


@pytest.mark.skipif(platform.machine() != "x86_64", reason="x86-64 has these kinds of PLT")
def test_plt_with_branch_protection(profile, tmp_path):
    binary = compile_binary(tmp_path / "greet", WORKLOADS / "greet.c", "-fcf-protection", "-Wl,-z,ibtplt")
    names = ["puts@plt", "getppid@plt", "__cxa_finalize@plt"]
    assert profile(binary, *(binary[name] + 4 for name in names)).functions() == names


def test_a_stripped_library_keeps_its_exported_names(profile, build):
    binary = build(function("exported") + function("internal", binding="local"))
    run("strip", binary.path)
    assert profile(binary, binary["exported"], binary["internal"]).functions() == ["exported", "[unknown]"]


def test_a_symbol_ends_at_its_size_or_else_at_the_next(profile, build):
    binary = build(function("sized") + ".fill 16\n" + function("bare", 64, sized=False) + function("last"))
    db = profile(binary, binary["sized"] + 15, binary["sized"] + 16, binary["bare"] + 63, binary["last"])
    assert db.functions() == ["sized", "[unknown]", "bare", "last"]
    assert db.column("SELECT name FROM stack_profile_frame ORDER BY rel_pc") == ["sized", None, "bare", "last"]


def test_a_symbol_without_a_size_does_not_take_in_stripped_functions(profile, build):
    binary = build(*(function(name, binding=binding, sized=False).replace(".fill 16", ".cfi_startproc; .fill 16")
                     + ".cfi_endproc\n" for name, binding in [("bare", "globl"), ("internal", "local")]))
    run("strip", binary.path)
    assert profile(binary, binary["bare"] + 15, binary["internal"]).functions() == ["bare", "[unknown]"]


@pytest.mark.parametrize("preferred, other", [
    (("a", "globl"), ("longer", "weak")), (("a", "globl"), ("longer", "local")),
    (("read", "globl"), ("__read", "globl")), (("longer", "globl"), ("a", "globl"))])
def test_aliases_are_chosen_as_by_perf(profile, build, preferred, other):
    binary = build("".join(function(name, 0, binding, sized=False) + f".size {name}, 16\n"
                           for name, binding in (other, preferred)) + ".fill 16\n")
    assert profile(binary, binary[preferred[0]]).functions() == [preferred[0]]


def test_a_return_address_belongs_to_the_call(profile, build):
    binary = build(functions("ends_in_call", "follows"))
    db = profile(binary, [binary["follows"], binary["follows"]])
    assert db.value("SELECT stack FROM perf_script") == "ends_in_call;follows"
    before, at = db.column("SELECT rel_pc FROM stack_profile_frame ORDER BY rel_pc")
    assert at - before == 1


def test_the_user_address_under_a_kernel_stack_is_no_return_address(load, build):
    binary = build(functions("before", "interrupted"))
    recording = Recording()
    binary.map(recording)
    recording.sample([binary["interrupted"]], kernel=[2**64 - 0x10000])
    assert load(recording).value("SELECT user_function FROM perf_script") == "interrupted"


def test_demangling(profile, build):
    names = {
        "_ZN4shop4Cart3addEi": "shop::Cart::add",
        "_ZN4shop4Cart3addEd": "shop::Cart::add",
        "_ZNK4shop4CartclEv": "shop::Cart::operator()",
        "_ZN4shop3maxIiEET_S1_S1_": "shop::max<int>",
        "_ZN12_GLOBAL__N_14scanEPKc": "(anonymous namespace)::scan",
        "_ZN4shop4cart3add17h0123456789abcdefE": "shop::cart::add",
        "_ZN41_$LT$shop..Cart$u20$as$u20$core..Drop$GT$4drop17h0123456789abcdefE": "<shop::Cart as core::Drop>::drop",
        "_RNvNtCs1234_4shop4cart6remove": "shop::cart::remove",
        "_Znot_mangled": "_Znot_mangled",
        "i": "i",
    }
    binary = build(functions(*names))
    db = profile(binary, *(binary[symbol] for symbol in names))
    assert sorted(db.rows("SELECT symbol, function FROM perf_report")) == sorted(names.items())


def test_a_symbol_version_is_dropped(profile, build, tmp_path):
    (tmp_path / "versions").write_text("V1 { global: lookup; };")
    binary = build(function("old") + ".symver old, lookup@V1, remove\n",
                   flags=[f"-Wl,--version-script={tmp_path / 'versions'}"])
    assert profile(binary, binary["lookup@V1"]).functions() == ["lookup"]


def test_static_functions_of_one_name_are_two_rows(profile, build):
    binary = build(*(f'.file "{name}.c"\n' + function("helper", binding="local") + function(name) for name in "ab"))
    first, second = binary.addresses("helper")
    db = profile(binary, first, second, second + 1, binary["a"])
    assert db.rows("SELECT function, file, self_samples FROM perf_report ORDER BY 1, 2") == [
        ("a", None, 1), ("helper", "a.c", 1), ("helper", "b.c", 2)]


def test_a_semicolon_in_a_name_does_not_split_the_stack(profile, build):
    binary = build(functions("outer", "a;b"))
    db = profile(binary, [binary["a;b"], binary["outer"] + 4])
    assert db.rows("SELECT function, stack FROM perf_script") == [("a;b", "outer;a:b")]


def test_unresolved_frames_show_their_module(load):
    recording = Recording()
    recording.mmap("/missing/libgone.so", 0x1000, 0x1000)
    recording.mmap("[uprobes]", 0x2000, 0x1000)
    recording.sample([0x1010, 0x2010, 0x9010])
    db = load(recording)
    assert db.value("SELECT stack FROM perf_script") == "[unknown];[uprobes];[libgone.so]"
    assert db.rows("SELECT function, module FROM perf_frame JOIN perf_sample USING (callsite_id) ORDER BY depth") == [
        ("[unknown]", module) for module in ("[unknown]", "[uprobes]", "libgone.so")]
