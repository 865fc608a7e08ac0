"""Builds the extension with the project's Makefile, and puts it in the package."""
import os
import shutil
import subprocess
from pathlib import Path

from setuptools import Distribution, setup
from setuptools.command.build_py import build_py
from wheel.bdist_wheel import bdist_wheel

ROOT = Path(__file__).resolve().parents[2]


class BuildWithExtension(build_py):
    def run(self) -> None:
        super().run()
        subprocess.check_call(["make", "-s", f"-j{os.cpu_count() or 1}", "-C", ROOT])
        for file in "build/perfsql.so", "LICENSE":
            shutil.copy(ROOT / file, Path(self.build_lib, "perfsql"))


class BinaryDistribution(Distribution):
    def has_ext_modules(self) -> bool:
        return True


class WheelForAnyPython(bdist_wheel):
    def get_tag(self) -> tuple[str, str, str]:
        return "py3", "none", super().get_tag()[2]


setup(version=(ROOT / "VERSION").read_text().strip(), distclass=BinaryDistribution,
      cmdclass={"build_py": BuildWithExtension, "bdist_wheel": WheelForAnyPython})
