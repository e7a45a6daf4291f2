"""A spring that a hand pulls, live, and the record of that performance."""

from __future__ import annotations

import numpy as np

from ..geometry.vectors import Array
from .oscillator import DampedSpring


class Pluck:
    """The clock starts at the first pull. Rows are as `pull.pull_track` takes them."""

    def __init__(
        self, spring: DampedSpring, first_frame: float, last_frame: float, fps: float
    ) -> None:
        self._spring, self._first, self._last, self._fps = spring, first_frame, last_frame, fps
        self._grip: Array | None = None
        self._rest, self._speed = np.zeros(3), np.zeros(3)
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
        self._grip = point
        self._note()

    def drag(self, point: Array) -> None:
        if self._grip is not None:
            self._rest = point - self._grip

    def release(self) -> None:
        if self._grip is not None:
            self._note()
            self._grip, self._rest = None, np.zeros(3)
            self._note()

    def toggle_recording(self) -> None:
        """Either way, the take begins anew."""
        self.recording, self._rows, self.frame = not self.recording, [], self._first

    def advance(self, seconds: float) -> None:
        gap, self._speed = self._spring.advance(self.offset - self._rest, self._speed, seconds)
        self.offset = self._rest + gap
        if self._grip is not None:
            self._note()
        if self._rows:
            self.frame = min(self.frame + seconds * self._fps, self._last)

    def _note(self) -> None:
        if self.recording and not self.is_full:
            self._rows.append((self.frame, *self._rest.tolist()))
