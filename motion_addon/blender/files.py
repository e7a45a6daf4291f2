"""Write a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..core.errors import MotionError

_ANY_WRITE_PERMISSION = stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH
_RETRY_SECONDS = 0.05, 0.2, 0.75
_MAY_BE_LOCKED = "If another program has it open, close that. Otherwise, check its permissions."


def require_writable(path: Path) -> None:
    """Find out by trying, since a folder's mode says little: Windows gives the Desktop 0o555.

    A file that is marked read-only is respected even by a user who could override that.
    """
    with _explaining_errors(path):
        target = Path(os.path.realpath(path))
        if not target.parent.is_dir():
            raise MotionError(f'The folder "{target.parent}" does not exist. Make it first.')
        if target.is_dir():
            raise MotionError(f'"{path}" is a folder. Give the name of a file.')
        if target.exists():
            if not target.is_file():
                raise MotionError(f'"{path}" is a device or a pipe. Give the name of a file.')
            if not target.stat().st_mode & _ANY_WRITE_PERMISSION:
                raise MotionError(f'"{path}" is read-only. Make it writable first.')
            target.open("rb+").close()
        # Not `tempfile`, which on Windows tries name after name in a folder that refuses them all.
        probe = _scratch_beside(target)
        try:
            probe.touch(exist_ok=False)
        except PermissionError as error:
            raise MotionError(
                f'The folder "{target.parent}" is read-only: {error.strerror}. '
                "Make it writable, or use another."
            ) from None
        discard(probe)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that atomically replaces `path` on success.

    It lies beside the file itself, past any link, since a rename cannot cross drives.
    """
    target = Path(os.path.realpath(path))
    scratch = _scratch_beside(target)
    try:
        with _explaining_errors(path):
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            # Network shares and FAT drives may have no modes to set.
            with suppress(OSError):
                shutil.copymode(target, scratch)
            _rename_patiently(scratch, target)
    finally:
        discard(scratch)


def discard(scratch: Path) -> None:
    """A failure to tidy up must not hide the outcome of the work."""
    with suppress(OSError):
        scratch.unlink()


def _scratch_beside(path: Path) -> Path:
    return path.with_name(f".motion-{uuid.uuid4().hex[:8]}{path.suffix.lower()}")


def _rename_patiently(source: Path, target: Path) -> None:
    """Windows cannot rename an open file, and virus scanners open each new one for a moment."""
    for seconds in _RETRY_SECONDS:
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(seconds)
    source.replace(target)


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except PermissionError as error:
        raise MotionError(f'Cannot write "{path}": {error.strerror}. {_MAY_BE_LOCKED}') from None
    except (OSError, UnicodeEncodeError) as error:
        reason = getattr(error, "strerror", None) or error
        raise MotionError(f'Cannot write "{path}": {reason}.') from None
