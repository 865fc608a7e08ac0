"""Includes follow the layout of docs/architecture.md, and the tests' folders mirror the source's."""
import functools
import graphlib
import posixpath
import re

import pytest

from support import ROOT, TESTS

# What each part may include, beside itself and base. A name stands for its subfolders too.
ANALYSED = ["vtab/model", "vtab/binary"]
MAY_INCLUDE = {
    "vtab/base": [],
    "vtab/engine": [],
    "vtab/model": [],
    "vtab/binary": [],
    "vtab/import": ANALYSED,
    "vtab/analysis": ANALYSED,
    "vtab/profile": [*ANALYSED, "vtab/import", "vtab/analysis"],
    "vtab/tables": [*ANALYSED, "vtab/engine", "vtab/analysis", "vtab/profile"],
    "ext/core": ["vtab"],
}
# The command speaks only SQL to the extension, so it includes not even base.
COMMAND_MAY_INCLUDE = {
    "cli": ["cli"],
    "cli/common": [],
    "cli/display": ["cli/common"],
    "cli/help": ["cli/common", "cli/display"],
    "cli/record": ["cli/common", "cli/help"],
    "cli/shell": ["cli/common", "cli/help"],
    "cli/report": ["cli/common", "cli/display", "cli/help"],
}
ENTRY_POINT = ["ext/init.c", "ext/features.h"]
WITHOUT_PROFILES = ["ext/graph", "ext/interval"]
GLUE = [f"ext/core/{name}.h" for name in ("connection", "function", "packed", "sql_text")]


def within(path, *places):
    return any(path == place or path.startswith(place + "/") for place in places)


def part_of(path, depth=2):
    return "/".join(posixpath.dirname(path).split("/")[:depth])


def may_include(path, header):
    part = part_of(path)
    if within(path, "cli") or within(header, "cli"):
        return part in COMMAND_MAY_INCLUDE and within(header, part, *COMMAND_MAY_INCLUDE[part])
    if path in ENTRY_POINT or within(header, "vtab/base"):
        return True
    if within(header, "vtab/model/builder"):
        return within(path, "vtab/model/builder", "vtab/import", "vtab/profile")
    if part == part_of(header) == "vtab/import":  # importers share only the files beside their folders
        return part_of(header, 3) in (part, part_of(path, 3))
    if part not in MAY_INCLUDE:
        return part.startswith("ext/") and within(header, part, "ext/core", "vtab")
    return within(header, part, *MAY_INCLUDE[part])


def reached(includes, path):
    seen, waiting = set(), [path]
    while waiting:
        new = set(includes.get(waiting.pop(), ())) - seen
        seen |= new
        waiting += new
    return seen


def folder_cycle(includes):
    folders = {}
    for path, headers in includes.items():
        folders.setdefault(posixpath.dirname(path), set()).update(map(posixpath.dirname, headers))
    try:
        graphlib.TopologicalSorter({folder: others - {folder} for folder, others in folders.items()}).prepare()
    except graphlib.CycleError as error:
        return error.args[1]


def faults(includes):
    """`includes` maps each file to the headers that it names."""
    for path, headers in includes.items():
        for header in headers:
            if header not in includes:
                yield f"{path} must name {header} by its path from the root"
            elif not may_include(path, header):
                yield f"{path} may not include {header}"
        if within(path, *WITHOUT_PROFILES):
            yield from (f"{path} sees {header}" for header in reached(includes, path)
                        if not within(header, part_of(path), "vtab/base", "vtab/engine", *GLUE))
    if cycle := folder_cycle(includes):
        yield f"a cycle of folders: {', '.join(cycle)}"


def included_by(text):
    """The compiler finds the project's headers between angle brackets too."""
    return [quoted or bracketed for quoted, bracketed
            in re.findall(r'^\s*#\s*include\s*(?:"(.+?)"|<((?:cli|ext|vtab)/.+?)>)', text, re.M)]


@functools.cache
def source_includes():
    return {str(path.relative_to(ROOT)): included_by(path.read_text())
            for top in ("cli", "ext", "vtab") for path in (ROOT / top).rglob("*.[ch]")}


def test_includes_follow_the_layout():
    assert "vtab/base/job.h" in source_includes()["vtab/base/job.c"]
    assert list(faults(source_includes())) == []


@pytest.mark.parametrize("path, line, fault", [
    ("vtab/base/job.c", '#include "vtab/model/model.h"', "may not include"),
    ("vtab/engine/rows.c", "# include <vtab/model/model.h>", "may not include"),
    ("vtab/profile/profile.c", '#include "vtab/engine/table.h"', "may not include"),
    ("vtab/tables/catalog.c", '#include "vtab/import/options.h"', "may not include"),
    ("vtab/analysis/report.c", '#include "vtab/model/builder/builder.h"', "may not include"),
    ("ext/save/save.c", '#include "vtab/model/builder/builder.h"', "may not include"),
    ("vtab/import/saved/scan.c", '#include "vtab/import/perf/load.h"', "may not include"),
    ("ext/save/save.c", '#include "ext/graph/graph.h"', "may not include"),
    ("ext/core/function.c", '#include "ext/features.h"', "may not include"),
    ("cli/main.c", '#include "vtab/base/job.h"', "may not include"),
    ("cli/common/fail.c", '#include "cli/shell/shell.h"', "may not include"),
    ("ext/init.c", '#include "cli/common/fail.h"', "may not include"),
    ("vtab/new/new.c", '#include "vtab/model/model.h"', "may not include"),
    ("vtab/engine/rows.c", '#include "../model/model.h"', "from the root"),
    ("vtab/analysis/report.c", '#include "vtab/analysis/sched/threads.h"', "a cycle"),
    ("ext/core/function.h", '#include "vtab/model/model.h"', "ext/graph/graph_functions.c sees vtab/model/model.h"),
    ("ext/interval/sweep.c", '#include "ext/core/profiles.h"', "sees vtab/profile/profile.h")])
def test_a_wrong_include_is_found(path, line, fault):
    includes = {**source_includes(), path: source_includes().get(path, []) + included_by(line)}
    assert fault in "\n".join(faults(includes))


def test_the_tests_mirror_the_source():
    folders = {path.parent.relative_to(TESTS) for top in ("ext", "vtab") for path in (TESTS / top).rglob("*.py")}
    assert len(folders) > 10 and [folder for folder in folders if not (ROOT / folder).is_dir()] == []
