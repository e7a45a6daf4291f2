"""A walk that is steered live. It keeps the inputs, on the steps at which they came."""

from __future__ import annotations

import math

import numpy as np

from .camera import Gaze
from .controller import STEP, STEPS_PER_SECOND, Walker
from .inputs import Entry

# Mouse events come in bursts, so each turn is spread over the steps that follow it.
_TURN_STEPS = 6
# In seconds: how fast the preview's eye catches up after a stair.
_STAIR_LAG = 0.07


class Recorder:
    """Times are in seconds, on any clock. The take begins with the first key."""

    def __init__(self, walker: Walker, gaze: Gaze, pitch_limit: float, most_seconds: float) -> None:
        self.walker, self._gaze, self._pitches = walker, gaze, gaze.pitch_range(pitch_limit)
        self._most_steps = math.floor(most_seconds * STEPS_PER_SECOND)
        self._began: float | None = None
        self._held: set[str] = set()
        self._keys: dict[int, Entry] = {0: {}}
        self._jumps: set[int] = set()
        self._looks = [(0, 0.0, 0.0)]
        self._steps, self._last_keys = 0, 0
        self.stair_lag = 0.0
        """How far the preview's eye is from its true height."""

    @property
    def has_begun(self) -> bool:
        return self._began is not None

    @property
    def is_full(self) -> bool:
        return self._steps >= self._most_steps

    @property
    def seconds(self) -> float:
        return self._steps * STEP

    @property
    def look(self) -> tuple[float, float]:
        """Where the mouse has turned it to, which the walker reaches a moment later."""
        return self._looks[-1][1:]

    @property
    def entries(self) -> list[Entry]:
        looks = {step: {"yaw": yaw, "pitch": pitch} for step, yaw, pitch in self._looks}
        entries, keys = [], self._keys[0]
        for step in sorted({*self._keys, *self._jumps, *looks}):
            keys = self._keys.get(step, keys)
            jump = {"jump": True} if step in self._jumps else {}
            entries.append({"time": round(step * STEP, 6), **keys, **jump, **looks.get(step, {})})
        return entries

    def begin(self, now: float) -> None:
        self._began = now if self._began is None else self._began
        self.advance(now)

    def hold(self, now: float, key: str, *, is_down: bool) -> None:
        """The keys are FORWARD, BACK, LEFT, RIGHT and RUN."""
        if is_down == (key in self._held):
            return
        (self.advance if key == "RUN" else self.begin)(now)
        held = self._held = self._held ^ {key}
        state = {
            "forward": float(("FORWARD" in held) - ("BACK" in held)),
            "right": float(("RIGHT" in held) - ("LEFT" in held)),
            "run": "RUN" in held,
        }
        self._last_keys = self._steps
        self._keys[self._steps] = {name: value for name, value in state.items() if value}

    def jump(self, now: float) -> None:
        self.begin(now)
        self._jumps.add(self._steps)

    def turn(self, now: float, left: float, up: float) -> None:
        self.advance(now)
        yaw, pitch = self.look
        goal = round(yaw + left, 5), round(float(np.clip(pitch + up, *self._pitches)), 5)
        if not self.has_begun:
            self._looks = [(0, *goal)]
            return
        yaw, pitch = self._look_now()
        while self._looks and self._looks[-1][0] >= self._steps:
            self._looks.pop()
        self._looks += [(self._steps, round(yaw, 7), round(pitch, 7))]
        self._looks += [(self._steps + _TURN_STEPS, *goal)]

    def advance(self, now: float) -> None:
        if self._began is None:
            return
        due = math.floor((now - self._began) * STEPS_PER_SECOND + 1e-6)
        walker, keys = self.walker, self._keys[self._last_keys]
        while self._steps < min(due, self._most_steps):
            heading = self._gaze.heading + self._look_now()[0]
            moves = keys.get("forward", 0.0), keys.get("right", 0.0)
            wish = walker.gait.wish(*moves, heading, run=keys.get("run", False))
            before, was_grounded = walker.position[2], walker.ground
            outcome = walker.step(wish, jump=self._steps in self._jumps)
            if was_grounded and walker.ground and not outcome.has_respawned:
                self.stair_lag += before - walker.position[2]
            self.stair_lag *= math.exp(-STEP / _STAIR_LAG)
            self._steps += 1

    def _look_now(self) -> tuple[float, float]:
        end, yaw, pitch = self._looks[-1]
        if end <= self._steps:
            return yaw, pitch
        start, first_yaw, first_pitch = self._looks[-2]
        share = (self._steps - start) / (end - start)
        return first_yaw + share * (yaw - first_yaw), first_pitch + share * (pitch - first_pitch)
