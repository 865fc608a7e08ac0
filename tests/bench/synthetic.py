"""Recordings of any shape, written by synthetic.c."""
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple


class Shape(NamedTuple):
    samples: int = 1_000_000
    stacks: int = 100_000
    threads: int = 100
    mappings: int = 100
    forks: int = 1000
    cpus: int = 8

    def times_ten(self, *names: str) -> "Shape":
        return self._replace(**{name: 10 * getattr(self, name) for name in names})


@contextmanager
def recording(folder: Path, shape: Shape) -> Iterator[Path]:
    subprocess.check_call(["cc", "-O2", Path(__file__).with_name("synthetic.c"), "-o", folder / "synthetic"])
    with NamedTemporaryFile(dir=folder) as file:
        subprocess.check_call([str(word) for word in (folder / "synthetic", *shape)], stdout=file)
        yield Path(file.name)
