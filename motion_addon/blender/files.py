"""Write a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..core.errors import MotionError

_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH


def require_writable(path: Path) -> None:
    """A file that is marked read-only is respected even by a user who could override that."""
    try:
        if not path.parent.is_dir():
            raise MotionError(f'The folder "{path.parent}" does not exist. Make it first.')
        if path.is_dir():
            raise MotionError(f'"{path}" is a folder. Give the name of a file.')
        for item in (path, path.parent) if path.exists() else (path.parent,):
            if not (os.access(item, os.W_OK) and item.stat().st_mode & _ANY_WRITE_PERMISSION):
                raise MotionError(f'"{item}" is read-only. Make it writable first.')
    except (OSError, ValueError) as error:
        raise MotionError(f'Cannot write "{path}": {getattr(error, "strerror", error)}.') from None


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path in the same folder, which atomically replaces `path` on success."""
    path = path.resolve()
    scratch = path.with_name(f".motion-{uuid.uuid4().hex[:8]}{path.suffix.lower()}")
    try:
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            shutil.copymode(path, scratch)
        scratch.replace(path)
    except OSError as error:
        raise MotionError(f'Cannot write "{path}": {error.strerror}.') from None
    finally:
        scratch.unlink(missing_ok=True)
