"""Sentences for the user from code that is deep inside a job, such as the key fitter.

They work like warnings: any function may call `remark`, and whoever runs the job collects them.
"""

from __future__ import annotations

import contextvars
from contextlib import closing
from typing import TypeVar, cast

from .jobs import Job

T = TypeVar("T")

_collector: contextvars.ContextVar[dict[str, tuple[float, str]]] = contextvars.ContextVar("remarks")


def remark(sentence: str, *, topic: str = "", severity: float = 0.0) -> None:
    """Of the remarks on one topic, only the most severe is kept."""
    by_topic = _collector.get({})
    key = topic or sentence
    by_topic[key] = max(by_topic.get(key, (severity, sentence)), (severity, sentence))


def collecting(job: Job[T]) -> Job[tuple[T, list[str]]]:
    """The job's result and its remarks. Code that runs between its steps adds none."""
    by_topic: dict[str, tuple[float, str]] = {}
    with closing(job):
        while True:
            token = _collector.set(by_topic)
            try:
                fraction = next(job)
            except StopIteration as done:
                return cast("T", done.value), [sentence for _, sentence in by_topic.values()]
            finally:
                _collector.reset(token)
            yield fraction
