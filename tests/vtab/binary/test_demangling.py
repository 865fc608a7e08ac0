"""The names of Java, OCaml and D. C++ and Rust are in test_symbols.py."""
from support import jit
from support.binaries import functions, library
from support.lines import recording_of
from support.perfdata import PID, Recording
from support.perffile import file_bytes
from support.programs import run

JAVA = {
    "Ljava/lang/String;hashCode()I": "java.lang.String.hashCode()",
    "Ljava/lang/Object;<init>()V": "java.lang.Object<init>()",
    "LShop$Cart;add([BLjava/util/List;JZ)[I": "Shop$Cart.add(byte[], java.util.List, long, boolean)",
    "Lshop/Cart;::total([[D)F": "shop.Cart::total(double[][])",
}
OCAML = {
    "camlStdlib__array__map_154": "Stdlib.array.map_154",
    "camlStdlib__bytes__$2b$2b_2205": "Stdlib.bytes.++_2205",
    "camlShop.total_271": "Shop.total_271",
}
D = {
    "_D4shop4Cart3addMFiZv": "shop.Cart.add",
    "_D4shop4Cart5totalMxFNaNbZi": "shop.Cart.total",
    "_D4shop4Cart4sizeMyFZi": "shop.Cart.size",
    "_D4shop__T3maxTiZQhFNaNbNiNfiiZi": "shop.max!(int).max",
    "_Dmain": "D main",
}
NOT_MANGLED = ["caml_alloc", "camlInit", "camlInit.part.0", "camlp4__main", "Load", "Lookup(int)", "La;b(Q)V",
               "La;b(I)", "_Delete", "_D3DCompile", "_D1"]


def names_of(load, tmp_path, symbols):
    binary = library(tmp_path / "libnames.so", functions(*symbols))
    recording = recording_of(binary, [binary[symbol] - binary.base for symbol in symbols])
    return recording, dict(load(recording).rows("SELECT symbol, function FROM perf_report"))


def test_names_in_a_binary(load, tmp_path):
    names = {**JAVA, **OCAML, **D, **{name: name for name in NOT_MANGLED}}
    assert names_of(load, tmp_path, names)[1] == names


def test_java_and_ocaml_equal_perf(load, tmp_path):
    recording, names = names_of(load, tmp_path, [*JAVA, *OCAML])
    (tmp_path / "names.data").write_bytes(file_bytes(recording))
    printed = run("perf", "script", "-F", "ip,sym", "-i", tmp_path / "names.data")
    assert sorted(line.split(None, 1)[1] for line in printed.splitlines() if line.strip()) == sorted(names.values())


def test_of_a_runtimes_names_only_java_is_demangled(load, tmp_path):
    names = {**JAVA, **{name: name for name in [*OCAML, "_Dmain", "LazyCompile:*f a.js:1", "Lshop/Cart;::total"]}}
    by_address = dict(zip(range(0x10000, 0x11000, 16), names))
    recording = Recording()
    recording.mmap("//anon", 0x10000, 0x1000)
    for address in by_address:
        recording.sample([address])
    jit.write_map(tmp_path, by_address)
    assert load(recording, symfs=tmp_path).functions() == list(names.values())
    (tmp_path / f"perf-{PID}.map").unlink()
    recording.mmap(f"/jit-{PID}.dump", 0x9000, 0x1000, time=0)
    (tmp_path / f"jit-{PID}.dump").write_bytes(jit.dump(*(jit.load(0, at, at, by_address[at]) for at in by_address)))
    assert load(recording, symfs=tmp_path).functions() == list(names.values())


def test_a_d_name_that_stands_for_an_endless_one_stays_mangled(load, tmp_path):
    """Each parameter is a map whose key and value have the type of the parameter before, so the text doubles."""
    symbol = "_D1a1bFHiiHQeQg" + "HQgQi" * 60 + "Zv"
    short = "_D1a1bFHiiHQeQgHQgQiZv"
    assert names_of(load, tmp_path, [symbol, short])[1] == {symbol: symbol, short: "a.b"}
