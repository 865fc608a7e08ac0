"""Lets pip install from the repository's root, and from an sdist."""
import runpy

runpy.run_path("bindings/python/setup.py")
