"""What the demo prints: a progress bar in place of Blender's render log."""

from __future__ import annotations

import os
import re
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, redirect_stdout
from typing import TypeVar, cast

from ..batch.chatter import chatter_to_stderr
from ..core.jobs import Job

T = TypeVar("T")

_BAR_WIDTH, _LABEL_WIDTH = 30, 28
# Where a line cannot be redrawn, as in a CI log, the bar gets a new line at these intervals.
_PERCENT_PER_LINE = 25
_PROBLEM = re.compile("error|warning|fail|cycle detected", re.IGNORECASE)


def run_with_progress(label: str, job: Job[T]) -> T:
    """Runs the job to its end, with a progress bar on the standard error."""
    bar = _ProgressBar(label)
    with closing(job), closing(bar):
        bar.show(0.0)
        try:
            while True:
                bar.show(next(job))
        except StopIteration as done:
            bar.show(1.0)
            return cast("T", done.value)


class _ProgressBar:
    def __init__(self, label: str) -> None:
        self._label = label
        self._is_terminal = sys.stderr.isatty()
        self._shown_percent: int | None = None

    def show(self, fraction: float) -> None:
        percent = int(100 * fraction)
        if not self._is_terminal:
            percent -= percent % _PERCENT_PER_LINE
        if percent == self._shown_percent:
            return
        self._shown_percent = percent
        filled = "#" * (_BAR_WIDTH * percent // 100)
        line = f"{self._label:<{_LABEL_WIDTH}} [{filled:<{_BAR_WIDTH}}] {percent:3}%"
        if self._is_terminal:
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
        else:
            print(line, file=sys.stderr, flush=True)

    def close(self) -> None:
        """Ends the bar's line, so that a traceback starts on a line of its own."""
        if self._is_terminal:
            print(file=sys.stderr)


@contextmanager
def hidden_log() -> Iterator[None]:
    """Hides the standard output, where Blender logs, and leaves the standard error alone.

    Blender logs some of its warnings and errors there too. Those lines are printed afterwards.
    """
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as log:
        try:
            # `chatter_to_stderr` flushes C's buffer and restores descriptor 1 on the way out.
            with chatter_to_stderr(), redirect_stdout(log):
                os.dup2(log.fileno(), 1)
                yield
        finally:
            log.seek(0)
            sys.stderr.writelines(line for line in log if _PROBLEM.search(line))
