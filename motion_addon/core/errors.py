"""The errors that users see."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager

_log = logging.getLogger(__name__)


class MotionError(Exception):
    """Bad input. The message says what to do, and nothing has been changed."""


class BrokenEffect(MotionError):
    """An effect's record or result is in a state that its code cannot work with."""


class WouldLoseWork(MotionError):
    """A bake that nobody asked for would discard something of the user's."""


@contextmanager
def contained(name: str, *, is_expected: bool = False) -> Iterator[None]:
    """Turn a fault in the effect of this name into a `BrokenEffect`, so that it stops no other.

    Users can change anything in a file, so no list of checks covers every state. This is the one
    place that catches what they miss. The traceback goes to the log, at the level DEBUG, unless
    the caller expects faults because it is looking at what may be damaged.
    """
    try:
        yield
    except (MotionError, MemoryError):
        raise
    except Exception as error:
        if not is_expected:
            _log.debug("The effect %r is broken", name, exc_info=True)
        raise BrokenEffect(
            f'"{name}" is damaged, and cannot be baked. Undo the last change to it, or remove it. '
            f"({type(error).__name__}: {error})"
        ) from error
