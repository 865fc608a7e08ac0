"""docs/library.md is what the doc comments and their examples give."""
import runpy

from support import ROOT
from support.database import EXTENSION


def test_the_examples_run_and_the_page_is_current():
    tool = runpy.run_path(str(ROOT / "tools/library_reference.py"))
    assert tool["render"](EXTENSION).splitlines() == tool["PAGE"].read_text().splitlines(), "make library-reference"
