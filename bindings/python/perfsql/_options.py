"""Encodes keyword arguments as the extension's options, in the form name=value&name=value."""
from __future__ import annotations

import os
from collections.abc import Mapping
from urllib.parse import quote


def encode(options: Mapping[str, str | int | os.PathLike[str] | None]) -> str:
    return "&".join(f"{name}={int(value) if isinstance(value, int) else quote(os.fsencode(value))}"
                    for name, value in options.items() if value is not None)
