"""perf_script.fields decodes by the file's own formats, and is JSON whatever the bytes."""
import json
import random
import re

import pytest

from support import RECORDINGS
from support.programs import run
from support.tracepoints import Tracepoint, traced

LAYOUT = [("s8 small", "b"), ("u16 port", "H"), ("long delta", "q"), ("char name[8]", "8s"), ("u16 pair[2]", "2H"),
          ("__data_loc char[] path", "I"), ("__rel_loc char[] tail", "I")]
FIXED_SIZE = 39


def fields(db):
    assert db.value("SELECT min(json_valid(fields)) FROM perf_script")
    return [json.loads(text) for text in db.column("SELECT fields FROM perf_script")]


@pytest.mark.parametrize("order", ["little", "big"])
def test_each_kind_of_field(load, order):
    event = Tracepoint("shop:order", 99, LAYOUT)
    recording = traced(event, order=order)
    recording.sample(raw=event.payload(recording.out, -3, 65535, -2**63, b'a"\\\n\xff', 1, 2, 3 << 16 | FIXED_SIZE,
                                       2 << 16 | 3) + b"/x\0z\0")
    row, = fields(load(recording))
    assert {name: value for name, value in row.items() if not name.startswith("common_")} == {
        "small": -3, "port": 65535, "delta": -2**63, "name": 'a"\\\n\ufffd', "pair": [1, 2], "path": "/x", "tail": "z"}


def test_any_bytes_give_json(load):
    rng, recording = random.Random(1), traced(Tracepoint("shop:order", 99, LAYOUT))
    for size in range(200):
        recording.sample(raw=bytes(rng.choice([0, 1, 34, 92, rng.randrange(256)]) for _ in range(size)))
    assert all("path" in row for row in fields(load(recording)))


def test_fields_are_what_perf_prints(pipeline):
    text = run("perf", "script", "-i", RECORDINGS / "sched-pipeline.data", "-f", "-F", "trace:trace", "-F", "sw:event")
    assert pipeline.rows("""SELECT fields->>'prev_comm', '' || (fields->>'prev_pid'), fields->>'next_comm'
                            FROM perf_script WHERE event = 'sched:sched_switch'""") == re.findall(
        r"prev_comm=(\S+) prev_pid=(\d+) .* next_comm=(\S+)", text)
    assert pipeline.value("SELECT count(fields) FROM perf_script WHERE event = 'cpu-clock'") == 0
