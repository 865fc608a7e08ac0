"""perf_sample_field gives each number that a sample was recorded with."""
import re
import sqlite3

import pytest

from support import ROOT, layouts
from support.perfabi import Field
from support.perfdata import Recording
from support.perfevent import BASIC_FIELDS, Event

pytestmark = pytest.mark.usefixtures("either_source")

# The writer's name for each field that has a word of its own.
WORDS = {"period": "period", "addr": "addr", "mem_weight": "weight", "data_src": "data_src",
         "transaction_flags": "transaction", "phys_addr": "phys_addr", "cgroup_id": "cgroup",
         "data_page_size": "data_page_size", "code_page_size": "code_page_size"}
NAMES = re.findall(r'X\(\w+, "(\w+)"', (ROOT / "vtab/model/sample_fields.h").read_text())


def fields(db):
    """What each sample has, by name."""
    rows = db.rows(f"SELECT {', '.join(['perf_sample_field(id, ?)'] * len(NAMES))} FROM perf_sample", *NAMES)
    return [{name: value for name, value in zip(NAMES, row) if value is not None} for row in rows]


@pytest.mark.parametrize("order", ["little", "big"])
@pytest.mark.parametrize("weight", [Field.WEIGHT, Field.WEIGHT_STRUCT], ids=["weight", "three weights"])
def test_every_field(load, order, weight):
    recording = Recording(Event(fields=layouts.EVERY_FIELD & ~Field.WEIGHT | weight, **layouts.FULL_EVENT), order=order)
    expected = []
    for number in range(3):
        values = {name: 0x0102030405060700 + 16 * index + number for index, name in enumerate(WORDS)}
        recording.sample([0x1000], **{**layouts.FULL_SAMPLE, **{WORDS[name]: value for name, value in values.items()},
                                      "weight_struct": 0xf1f2_e1e2_d1d2d3d0 + number})
        if weight == Field.WEIGHT_STRUCT:
            values.update(mem_weight=0xd1d2d3d0 + number, instruction_weight=0xe1e2, pipeline_weight=0xf1f2)
        expected.append(values)
    assert fields(load(recording)) == expected
    assert weight == Field.WEIGHT or set(expected[0]) == set(NAMES) - {"sample_count"}


def test_a_field_that_its_event_lacks_is_null(load):
    events = {name: Event(name, config=index, fields=BASIC_FIELDS | Field[word.upper()])
              for index, (name, word) in enumerate(WORDS.items())}
    recording = Recording(*events.values())
    for value in 0, 9:
        for event in events.values():
            recording.sample([0x1000], event=event, **dict.fromkeys(WORDS.values(), value))
    expected = [{"period": value, name: value} for value in (0, 9) for name in WORDS]
    expected[list(WORDS).index("cgroup_id")].pop("cgroup_id")  # no cgroup has the id 0
    assert fields(load(recording)) == expected


def test_amounts_stay_positive_and_other_fields_keep_their_bits(load):
    recording = Recording(Event(fields=BASIC_FIELDS | Field.ADDR | Field.WEIGHT | Field.DATA_SRC))
    recording.sample([0x1000], period=2**63, weight=2**64 - 1, addr=2**64 - 3, data_src=2**63 + 1)
    assert fields(load(recording)) == [{"period": 2.0**63, "mem_weight": 2.0**64, "addr": -3, "data_src": 1 - 2**63}]


def test_arguments(load):
    recording = Recording()
    recording.sample(period=7)
    db = load(recording)
    assert db.rows("SELECT perf_sample_field(0, 'PERIOD', 'perf'), perf_sample_field(NULL, 'period')") == [(7, None)]
    for arguments, message in [("1, 'period'", "no sample with the id '1'"), ("-1, 'period'", "no sample"),
                               ("0.5, 'period'", "no sample"), ("0, 'cycles'", f"one of: {' '.join(NAMES)}$"),
                               ("0, NULL", "field's name"), ("0, 'period', 'other'", "other")]:
        with pytest.raises(sqlite3.Error, match=message):
            db.rows(f"SELECT perf_sample_field({arguments})")
