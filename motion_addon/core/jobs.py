"""Long work as generators, so that a caller can show progress and cancel by closing them."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from typing import TypeAlias, TypeVar, cast

T = TypeVar("T")

Job: TypeAlias = Generator[float, None, T]
"""Yields the fraction done, from 0 to 1, and returns its result."""

_unpausable_parts: list[object] = []


@contextmanager
def unpausable() -> Iterator[None]:
    """Mark a part of a job during which the user's data is half changed.

    Its yields still report progress, and the job can still be closed there. But whoever steps the
    job must not let the user edit, save or undo until `can_pause` is true again.
    """
    part = object()
    _unpausable_parts.append(part)
    try:
        yield
    finally:
        _unpausable_parts.remove(part)


def can_pause() -> bool:
    return not _unpausable_parts


def finish(job: Job[T]) -> T:
    with closing(job):
        try:
            while True:
                next(job)
        except StopIteration as done:
            return cast("T", done.value)


def subrange(job: Job[T], start: float, end: float) -> Job[T]:
    """The same job, reporting its progress as the span `start` to `end` of a larger one."""
    with closing(job):
        try:
            while True:
                yield start + (end - start) * next(job)
        except StopIteration as done:
            return cast("T", done.value)


def nth_of(job: Job[T], index: int, count: int) -> Job[T]:
    """One of `count` equal parts of a larger job."""
    return subrange(job, index / count, (index + 1) / count)
