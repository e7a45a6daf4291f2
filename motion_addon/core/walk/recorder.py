"""Record a walk that is steered live, as input entries on the steps at which they came."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .camera import Gaze
from .controller import STEP, STEPS_PER_SECOND, Walker
from .inputs import Entry, wish_of

# Mouse events come in bursts, so each turn is spread over the steps that follow it.
_TURN_STEPS = 6
# In seconds: how fast the preview's eye catches up after a stair.
_STAIR_LAG = 0.07


class _LookKey(NamedTuple):
    step: int
    yaw: float
    pitch: float


class Recorder:
    """Times are in seconds, on any clock. The take begins with the first key."""

    def __init__(
        self,
        walker: Walker,
        gaze: Gaze,
        pitch_limit: float,
        max_seconds: float,
        prepare: Callable[[float], None] = lambda seconds: None,
    ) -> None:
        """`prepare` makes the level ready up to a time, before the walker gets there."""
        self.walker = walker
        self._prepare = prepare
        self._gaze = gaze
        self._pitch_range = gaze.pitch_range(pitch_limit)
        self._max_steps = math.floor(max_seconds * STEPS_PER_SECOND)
        self._start_time: float | None = None
        self._held: set[str] = set()
        self._keys: dict[int, Entry] = {0: {}}
        self._jumps: set[int] = set()
        self._looks = [_LookKey(0, 0.0, 0.0)]
        self._steps = 0
        self._last_key_step = 0
        self.stair_lag = 0.0
        """How far the preview's eye is from its true height."""

    @property
    def has_begun(self) -> bool:
        return self._start_time is not None

    @property
    def is_full(self) -> bool:
        return self._steps >= self._max_steps

    @property
    def seconds(self) -> float:
        return self._steps * STEP

    @property
    def look(self) -> tuple[float, float]:
        """The yaw and pitch that the mouse asks for. The walker reaches them a moment later."""
        latest = self._looks[-1]
        return latest.yaw, latest.pitch

    @property
    def entries(self) -> list[Entry]:
        looks = {step: {"yaw": yaw, "pitch": pitch} for step, yaw, pitch in self._looks}
        entries = []
        keys = self._keys[0]
        for step in sorted({*self._keys, *self._jumps, *looks}):
            keys = self._keys.get(step, keys)
            jump = {"jump": True} if step in self._jumps else {}
            entries.append({"time": round(step * STEP, 6), **keys, **jump, **looks.get(step, {})})
        return entries

    def begin(self, now: float) -> None:
        if self._start_time is None:
            self._start_time = now
        self.advance(now)

    def hold(self, now: float, key: str, *, is_down: bool) -> None:
        """Press or release a key: FORWARD, BACK, LEFT, RIGHT or RUN."""
        if is_down == (key in self._held):
            return
        # The run key alone moves nothing, so it does not begin the take.
        if key == "RUN":
            self.advance(now)
        else:
            self.begin(now)
        self._held ^= {key}
        held = self._held
        state = {
            "forward": float(("FORWARD" in held) - ("BACK" in held)),
            "right": float(("RIGHT" in held) - ("LEFT" in held)),
            "run": "RUN" in held,
        }
        self._last_key_step = self._steps
        self._keys[self._steps] = {name: value for name, value in state.items() if value}

    def jump(self, now: float) -> None:
        self.begin(now)
        self._jumps.add(self._steps)

    def turn(self, now: float, left: float, up: float) -> None:
        self.advance(now)
        yaw, pitch = self.look
        goal_yaw = round(yaw + left, 5)
        goal_pitch = round(float(np.clip(pitch + up, *self._pitch_range)), 5)
        if not self.has_begun:
            self._looks = [_LookKey(0, goal_yaw, goal_pitch)]
            return
        yaw, pitch = self._look_now()
        while self._looks and self._looks[-1].step >= self._steps:
            self._looks.pop()
        self._looks.append(_LookKey(self._steps, round(yaw, 7), round(pitch, 7)))
        self._looks.append(_LookKey(self._steps + _TURN_STEPS, goal_yaw, goal_pitch))

    def advance(self, now: float) -> None:
        """Take all the steps that are due by now."""
        if self._start_time is None:
            return
        due = math.floor((now - self._start_time) * STEPS_PER_SECOND + 1e-6)
        due = min(due, self._max_steps)
        self._prepare(due * STEP)
        walker = self.walker
        keys = self._keys[self._last_key_step]
        while self._steps < due:
            yaw, _ = self._look_now()
            wish = wish_of(keys, walker.params, self._gaze.heading + yaw + walker.turned)
            height_before = walker.position[2]
            was_grounded = bool(walker.ground)
            result = walker.step(wish, jump=self._steps in self._jumps)
            if was_grounded and walker.ground and not result.has_respawned:
                lifted = result.carried[2] if result.carried else 0.0
                self.stair_lag += height_before + lifted - walker.position[2]
            self.stair_lag *= math.exp(-STEP / _STAIR_LAG)
            self._steps += 1

    def _look_now(self) -> tuple[float, float]:
        end = self._looks[-1]
        if end.step <= self._steps:
            return end.yaw, end.pitch
        start = self._looks[-2]
        fraction = (self._steps - start.step) / (end.step - start.step)
        yaw = start.yaw + fraction * (end.yaw - start.yaw)
        pitch = start.pitch + fraction * (end.pitch - start.pitch)
        return yaw, pitch
