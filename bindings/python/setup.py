"""Builds the package from this folder or from the repository's root, with the extension and the command in it."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

import setuptools
from setuptools.command.build_py import build_py

try:
    from setuptools.command.bdist_wheel import bdist_wheel
except ImportError:  # It moved there in setuptools 70.1.
    from wheel.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parents[2]
# licenses/README.md says which part is under which licence.
LICENSE = "MIT AND LGPL-2.1-or-later AND LGPL-3.0-or-later AND BSD-2-Clause AND BSD-3-Clause AND Zlib AND bzip2-1.0.6"
LICENSE_FIELD = "license_expression" if int(setuptools.__version__.split(".")[0]) >= 77 else "license"


class BuildWithExtension(build_py):
    platform_tag = None

    def run(self) -> None:
        package = Path(self.build_lib, "perfsql")
        shutil.rmtree(package, ignore_errors=True)
        super().run()
        if subprocess.call([ROOT / "tools/stage.sh", package]):
            sys.exit(1)
        printed = subprocess.check_output([sys.executable, ROOT / "tools/bundle.py", package], text=True)
        self.platform_tag = printed.strip()


class BinaryDistribution(setuptools.Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", self.get_finalized_command("build_py").platform_tag or super().get_tag()[2]


setuptools.setup(
    name="perfsql",
    version=(ROOT / "VERSION").read_text().strip(),
    description="Query Linux perf.data files with SQLite",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    python_requires=">=3.9",
    extras_require={"pandas": ["pandas"]},
    packages=["perfsql"],
    package_dir={"perfsql": os.path.relpath(ROOT / "bindings/python/perfsql")},
    package_data={"perfsql": ["py.typed"]},
    entry_points={"console_scripts": ["perfsql = perfsql.__main__:main"]},
    distclass=BinaryDistribution,
    cmdclass={"build_py": BuildWithExtension, "bdist_wheel": WheelForAnyPython},
    **{LICENSE_FIELD: LICENSE})
