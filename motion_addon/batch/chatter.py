"""Set up the console: stdout is kept for results, and no name is unprintable."""

from __future__ import annotations

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress


def escape_unprintable_names() -> None:
    """Redirected output on Windows is in a code page such as cp1252, which lacks most scripts."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


@contextmanager
def chatter_to_stderr() -> Iterator[None]:
    sys.stdout.flush()
    original_stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        sys.stdout.flush()
        # Blender prints through the C library, which has a buffer of its own.
        with suppress(OSError):
            ctypes.CDLL("ucrtbase" if os.name == "nt" else None).fflush(None)
        os.dup2(original_stdout, 1)
        os.close(original_stdout)
