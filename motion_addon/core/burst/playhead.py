"""Playback that a tool runs itself, so that it knows the frame of every click."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass
class Playhead:
    frame: float
    first: int
    last: int
    fps: float
    is_playing: bool = True

    @property
    def shown(self) -> int:
        return math.floor(self.frame)

    def advance(self, seconds: float) -> None:
        """Play on by this much real time. After the last frame, playback starts again."""
        self.skip(seconds * self.fps if self.is_playing else 0.0)

    def skip(self, frames: float) -> None:
        self.frame = self.first + (self.frame + frames - self.first) % (self.last + 1 - self.first)
