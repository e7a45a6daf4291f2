"""Send Blender's log to stderr, since the commands keep stdout for their results."""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress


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
