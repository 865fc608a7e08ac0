"""The stack tables and reports equal brute force, on random stacks with recursion."""
import ctypes
import random
from collections import Counter, namedtuple

import pytest

from support.binaries import BASE, functions, library
from support.perfdata import KERNEL_TEXT, Recording
from support.perfevent import Event

pytestmark = pytest.mark.usefixtures("either_source")

EVENTS = ["cycles", "instructions"]
Place = namedtuple("Place", "function module is_kernel address")
Sample = namedtuple("Sample", "event period stack")  # the stack is Places, outermost first

# The SQL for a selection, and the weight that it gives the sample (id, period); None leaves the sample out.
SELECTIONS = {
    "everything": ("", lambda id, period: period),
    "some": ("((SELECT perf_selection(id) FROM perf_sample WHERE id % 3 = 1))",
             lambda id, period: period if id % 3 == 1 else None),
    "repeated": ("((SELECT perf_selection(id) FROM (SELECT id / 4 AS id FROM perf_sample ORDER BY period)))",
                 lambda id, period: period if id < 100 else None),
    "weighted": ("((SELECT perf_selection(id / 2, id + 1) FROM perf_sample))",
                 lambda id, period: 4 * id + 3 if id < 200 else None),
    "one": ("((SELECT perf_selection(7)))", lambda id, period: period if id == 7 else None),
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """Two libraries that share a function name, a kallsyms file, and the places that a frame can be."""
    folder = tmp_path_factory.mktemp("program")
    libraries, places = [], []
    for index, names in enumerate([["main", "parse", "walk", "emit"], ["alloc", "parse"]]):
        binary = library(folder / f"lib{index}.so", functions(*names) + ".fill 64\n")
        binary.base = BASE + (index << 32)
        libraries.append(binary)
        places += [Place(name, binary.path.name, 0, binary[name]) for name in names]
        places += [Place("[unknown]", binary.path.name, 0, binary[names[-1]] + gap) for gap in (16, 32)]
    places.append(Place("[unknown]", "[unknown]", 0, 0x5000))
    kernel = {name: KERNEL_TEXT + 16 * index for index, name in enumerate(["_text", "syscall", "fault", "_etext"])}
    (folder / "kallsyms").write_text("".join(f"{address:x} T {name}\n" for name, address in kernel.items()))
    places += [Place(name, "[kernel.kallsyms]", 1, kernel[name]) for name in ("syscall", "fault")]
    return libraries, folder / "kallsyms", places


@pytest.fixture(params=range(2), ids="seed{}".format)
def profile(request, program, load):
    libraries, kallsyms, places = program
    chance = random.Random(request.param)
    recording = Recording(*(Event(name, config=config) for config, name in enumerate(EVENTS)))
    recording.kernel_mmap()
    for binary in libraries:
        binary.map(recording)
    recording.fork(pid=200)
    samples = []
    for _ in range(400):
        shared = chance.choice(samples).stack[:chance.randrange(12)] if samples else []
        stack = sorted(shared + chance.choices(places, k=chance.randrange(1, 4)), key=lambda place: place.is_kernel)
        samples.append(Sample(chance.randrange(len(EVENTS)), chance.randrange(1, 10**6), stack))
        user, kernel = ([place.address + chance.choice([1, 1, 1, 9]) for place in reversed(stack)
                         if place.is_kernel == side] for side in (0, 1))
        recording.sample(user, kernel, event=recording.events[samples[-1].event], period=samples[-1].period,
                         pid=chance.choice([100, 200]))
    return load(recording, kallsyms=kallsyms), samples


def tally(samples, weight_of, keys_of):
    """{(event, *key): (samples, period, percentage)}, a key counting once per sample."""
    counts, periods, totals = Counter(), Counter(), Counter()
    for id, sample in enumerate(samples):
        if (weight := weight_of(id, sample.period)) is not None:
            event = EVENTS[sample.event]
            totals[event] += weight
            for key in set(keys_of([place[:2] for place in sample.stack])):
                counts[event, *key] += 1
                periods[event, *key] += weight
    return {key: (counts[key], periods[key], pytest.approx(100 * periods[key] / totals[key[0]])) for key in counts}


def folded(stack):
    def step(place):
        name = place.function if place.function != "[unknown]" else f"[{place.module.strip('[]')}]"
        return name + "_[k]" * place.is_kernel

    return ";".join(map(step, stack))


def xxh3(text):
    digest = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
    digest.restype = ctypes.c_int64
    return digest(text.encode(), ctypes.c_size_t(len(text.encode())))


@pytest.mark.parametrize("selection", SELECTIONS)
def test_perf_report(profile, selection):
    (db, samples), (argument, weight_of) = profile, SELECTIONS[selection]
    own, total = tally(samples, weight_of, lambda stack: stack[-1:]), tally(samples, weight_of, lambda stack: stack)
    rows = db.rows("SELECT event, function, module, self_samples, self_period, self_pct, total_samples, total_period, "
                   f"total_pct FROM perf_report{argument}")
    assert sorted(rows) == [(*key, *own.get(key, (0, 0, 0)), *total[key]) for key in sorted(total)]
    order = db.rows(f"SELECT event_id, -self_period FROM perf_report{argument}")
    assert order == sorted(order)


@pytest.mark.parametrize("selection", SELECTIONS)
def test_perf_call(profile, selection):
    (db, samples), (argument, weight_of) = profile, SELECTIONS[selection]
    edges = tally(samples, weight_of, lambda stack: (caller + callee for caller, callee in zip(stack, stack[1:])))
    rows = db.rows("SELECT event, caller, caller_module, callee, callee_module, samples, period, pct "
                   f"FROM perf_call{argument}")
    assert sorted(rows) == [(*key, *edges[key]) for key in sorted(edges)]


@pytest.mark.parametrize("source", ["perf_script", "perf_sample JOIN perf_stack USING (callsite_id)"])
def test_stacks(profile, source):
    db, samples = profile
    expected = []
    for event, period, stack in samples:
        in_user = [None] + [place.function for place in stack if not place.is_kernel]
        expected.append((event, period, *stack[-1][:2], in_user[-1], folded(stack), xxh3(folded(stack))))
    assert db.rows("SELECT event_id, period, function, module, user_function, stack, stack_hash "
                   f"FROM {source} ORDER BY sample_id") == expected


def test_perf_frame(profile):
    db, samples = profile
    assert db.rows("SELECT id, depth, function, module, is_kernel FROM perf_sample JOIN perf_frame USING (callsite_id) "
                   "ORDER BY id, depth") == [(id, depth, *place[:3]) for id, sample in enumerate(samples)
                                             for depth, place in enumerate(sample.stack)]


@pytest.mark.parametrize("name", ["parse", "fault", "[unknown]", "absent"])
def test_perf_frame_by_function(profile, name):
    db, samples = profile
    assert db.rows("SELECT id, depth FROM perf_frame JOIN perf_sample USING (callsite_id) WHERE function = ? "
                   "ORDER BY id, depth", name) == [(id, depth) for id, sample in enumerate(samples)
                                                   for depth, place in enumerate(sample.stack)
                                                   if place.function == name]


def test_the_callsite_tree(profile):
    db, samples = profile
    tree = {id: node for id, *node in db.rows("""SELECT c.id, parent_id, depth, name FROM stack_profile_callsite c
                                                 JOIN stack_profile_frame f ON f.id = frame_id""")}
    for callsite, sample in zip(db.column("SELECT callsite_id FROM perf_sample"), samples, strict=True):
        for depth, place in reversed(list(enumerate(sample.stack))):
            callsite, *node = tree[callsite]
            assert node == [depth, None if place.function == "[unknown]" else place.function]
        assert callsite is None
    for table, key in ("stack_profile_callsite", "parent_id, frame_id"), ("stack_profile_frame", "mapping, rel_pc"):
        assert db.rows(f"SELECT {key} FROM {table} GROUP BY {key} HAVING count(*) > 1") == []
