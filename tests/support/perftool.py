"""Records with the real perf, and parses what it says of a file."""
import functools
import re
import subprocess
from collections import namedtuple

import pytest

from .programs import TIMEOUT, exclusive, require, run

RECORD = ["perf", "record", "-q", "--no-buildid-cache", "--no-bpf-event"]
ReportRow = namedtuple("ReportRow", "total_pct self_samples self_period")
ScriptSample = namedtuple("ScriptSample", "pid tid ts period event frames")


def turn_to_record():
    """One perf record takes all the locked memory that the kernel sets aside for a user, so a second may be refused."""
    return exclusive(__file__)


@functools.cache
def _refusal():
    with turn_to_record():
        trial = subprocess.run([*RECORD, "-e", "cpu-clock", "-o", "-", "true"], capture_output=True, timeout=TIMEOUT)
    return f"exit status {trial.returncode} {trial.stderr.decode()}" if trial.returncode else None


def record_command(output, workload, *options):
    """The command that records `workload`, an argument list. Skips the test where perf may not record."""
    require("perf")
    if refusal := _refusal():
        pytest.skip(f"perf cannot record here: {refusal}")
    return [str(word) for word in (*RECORD, "-o", output, *options, "--", *workload)]


def record(output, workload, *options):
    command = record_command(output, workload, *options)
    with turn_to_record():
        run(*command)
    return output


def report(path, *options):
    """`perf report --children` as {(event, module, function): ReportRow}."""
    text = run("perf", "report", "-i", path, "--stdio", "--children", "-g", "none", "--sort", "dso,sym", "-n",
               "--show-total-period", "-t", "\t", *options)
    rows = {}
    for line in text.splitlines():
        if heading := re.match(r"# Samples: .* of event '(.*)'", line):
            event = heading[1]
        elif line.strip() and not line.startswith("#"):
            total, _, samples, period, module, symbol = (cell.strip() for cell in line.split("\t")[:6])
            rows[event, module, symbol[len("[.] "):]] = ReportRow(float(total.rstrip("%")), int(samples), int(period))
    return rows


def report_by(path, keys):
    """`perf report --sort` as {values: (samples, period)}, for a file with one event."""
    text = run("perf", "report", "-i", path, "--stdio", "-q", "--no-children", "-g", "none", "-t", "\t", "-w",
               "20,20,99,99", "-F", f"sample,period,{keys}", "--sort", keys)
    rows = [[int(cell) if cell.strip().isdigit() else cell.strip() for cell in line.split("\t")]
            for line in text.splitlines() if line.strip()]
    return {tuple(values): (samples, period) for samples, period, *values in rows}


def script(path, *options):
    """`perf script` as ScriptSamples, whose frames are (function, module path), leaf first."""
    text = run("perf", "script", "-i", path, "--ns", "--no-inline", "-F", "pid,tid,time,period,event,ip,sym,dso",
               *options)
    samples = []
    for line in text.splitlines():
        if head := re.match(r" *(-?\d+)/(-?\d+) +(\d+)\.(\d{9}): +(\d+) +(\S+): ", line):
            pid, tid, seconds, nanoseconds, period, event = head.groups()
            samples.append(ScriptSample(int(pid), int(tid), int(seconds + nanoseconds), int(period), event, []))
            line = line[head.end():]
        if frame := re.fullmatch(r"\s*[0-9a-f]+ (.*) \((.*)\)", line):
            samples[-1].frames.append(frame.groups())
    return samples


def branches(path):
    """`perf script -F brstack` as (from, to, mispredicted, cycles), with addresses in hex."""
    entries = re.findall(r"0x(\w+)/0x(\w+)/(.)/./.(?:/(\d+))?", run("perf", "script", "-i", path, "-F", "brstack"))
    return [(source, target, flag == "M", int(cycles or 0)) for source, target, flag, cycles in entries]


def require_readable(path):
    require("perf")
    if subprocess.run(["perf", "evlist", "-i", path], capture_output=True, timeout=TIMEOUT).returncode:
        pytest.skip("the installed perf cannot read this file")
