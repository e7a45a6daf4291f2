"""A spring that the user drags live, and the recording of that performance."""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array
from .oscillator import DampedSpring


class Pluck:
    """Frames start to count at the first press. The recording has the rows of `pull_track`."""

    def __init__(
        self, spring: DampedSpring, first_frame: float, last_frame: float, fps: float
    ) -> None:
        self._spring = spring
        self._first, self._last = first_frame, last_frame
        self._fps = fps
        self._press_point: Array | None = None
        self._goal = np.zeros(3)
        self._velocity = np.zeros(3)
        self._rows: list[tuple[float, ...]] = []
        self.offset = np.zeros(3)
        self.frame = first_frame
        self.recording = True

    @property
    def is_full(self) -> bool:
        return self.frame >= self._last

    @property
    def performance(self) -> Array:
        """Empty if nothing was pulled."""
        rows = np.reshape(self._rows, (-1, 4))
        return rows if rows[:, 1:].any() else rows[:0]

    def press(self, point: Array) -> None:
        self._press_point = point
        self._record_row()

    def drag(self, point: Array) -> None:
        if self._press_point is not None:
            self._goal = point - self._press_point

    def release(self) -> None:
        if self._press_point is not None:
            self._record_row()
            self._press_point = None
            self._goal = np.zeros(3)
            self._record_row()

    def toggle_recording(self) -> None:
        """Switching it on or off discards what was recorded, and returns to the first frame."""
        self.recording = not self.recording
        self.restart()

    def restart(self) -> None:
        self._rows = []
        self.frame = self._first

    def advance(self, seconds: float) -> None:
        displacement, self._velocity = self._spring.advance(
            self.offset - self._goal, self._velocity, seconds
        )
        self.offset = self._goal + displacement
        if self._press_point is not None:
            self._record_row()
        if self._rows:
            self.frame = min(self.frame + seconds * self._fps, self._last)

    def _record_row(self) -> None:
        if self.recording and not self.is_full:
            self._rows.append((self.frame, *self._goal.tolist()))
