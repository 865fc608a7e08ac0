"""Profiles from other projects, which are kept outside the repository.

An environment variable names each folder of them, which holds manifest.json and files/. If the variable is not set,
the manifest is empty, and so the tests that take their cases from it are skipped.
"""
import json
import os
from pathlib import Path

import pytest


class Collection:
    def __init__(self, variable):
        self.folder = os.environ.get(variable)
        self.manifest = json.loads(Path(self.folder, "manifest.json").read_text()) if self.folder else []
        self.required = pytest.mark.skipif(not self.folder, reason=f"{variable} is not set")

    def path(self, name):
        return Path(self.folder, "files", name)

    def each_entry(self, is_wanted):
        """A mark that runs a test once for each wanted entry of the manifest, which it takes as `entry`."""
        return pytest.mark.parametrize("entry", [pytest.param(entry, id=entry["file"])
                                                 for entry in self.manifest if is_wanted(entry)])

    def each_of_kind(self, kind):
        return self.each_entry(lambda entry: entry.get("kind") == kind)


CORPUS = Collection("PERFSQL_CORPUS")
SAMPLES = Collection("PERFSQL_SAMPLES")
