"""A path pilot that obeys cues, waits for a moving level, and rides along with a moving path."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Mapping

import numpy as np

from ..geometry.vectors import Array
from ..remarks import remark
from .controller import STEP, Walker
from .cues import Cue
from .look_ahead import free_distance
from .moving_level import turn_of
from .path_pilot import PathPilot
from .poses import Poses
from .rider import Rider, rotated
from .take import Command

_STOPS = {"PAUSE", "HOLD", "RIDE"}
_STEPS_PER_LOOK_AHEAD = 12
# In radii: how near to a stop the walker has reached it. It coasts the rest of the way.
_STOP_TOLERANCE = 0.1
# In seconds: how long the floor must have stood still for a ride to be over.
_REST_TIME = 0.1
# In radians.
_NOTICEABLE_TURN = 1e-3


class Director(PathPilot):
    def __init__(
        self,
        line: Array,
        walker: Walker,
        heading: float,
        cues: Mapping[int, Cue],
        *,
        standoff: float,
        path_motion: tuple[Poses, float] | None = None,
    ) -> None:
        """The cues are by their indices. `standoff` is how far from a shut door it waits.

        `path_motion` is the path's matrix, relative to that at the start, and the frame rate.
        """
        super().__init__(line, walker, heading)
        self._cues = deque(sorted(cues.items(), key=lambda item: item[1].distance))
        self._standoff = standoff
        self._path_motion = path_motion
        self._to_world = np.eye(4)
        self._path_turn = 0.0
        self._height = 0.0
        self._speed = walker.params.forward_speed
        self._seconds = 0.0
        self._looking_until = 0.0
        self._waiting_place = math.inf
        self._rest_time: float | None = None
        self._turn_at_stop = 0.0
        self._can_give_up = not isinstance(walker, Rider)
        self.is_waiting = False
        """Whether it stands and waits for a part of the level."""
        self.cue_times: dict[int, float] = {}
        """When each cue began."""

    @property
    def is_done(self) -> bool:
        is_over = self.has_arrived and not self._cues and self._seconds >= self._looking_until
        return is_over or (self.is_blocked and self._can_give_up)

    def command(self, index: int, walker: Walker) -> Command:
        """The steering is worked out where the path was at the start."""
        self._seconds = index * STEP
        x, y = self._follow_path_motion(walker)
        vx, vy = rotated(*walker.velocity[:2], -self._path_turn)
        speed, turned = math.hypot(vx, vy), walker.turned - self._path_turn
        self._update_progress(x, y, speed)
        is_cued = self._obey_cues(walker)
        if (
            isinstance(walker, Rider)
            and index % _STEPS_PER_LOOK_AHEAD == 0
            and not self.has_arrived
        ):
            self._look_ahead(walker)
        stops = (self._place_of(cue) for _, cue in self._cues if cue.action in _STOPS)
        room = min(next(stops, math.inf), self._waiting_place) - self._progress
        self.is_waiting = self._waiting_place - self._progress < _STOP_TOLERANCE * self._radius
        if is_cued or self.is_waiting or self.has_arrived:
            self._stall_time = 0.0
            # On a floor that turns it, or takes it off the path, it no longer watches the path.
            is_on_path = math.dist(self._point_at(self._progress), (x, y)) < 2 * self._radius
            is_steady = is_on_path and abs(turned - self._turn_at_stop) < _NOTICEABLE_TURN
            bearing = self._head_bearing(x, y, speed)
            is_near_end = self._length - self._progress < self._radius
            self._turn_head(bearing - turned if is_steady and not is_near_end else None)
            return Command((0.0, 0.0), jump=False)
        self._turn_at_stop = turned
        self.is_blocked = False
        self._check_for_stall(x, y, self._speed)
        wish = self._steer((x, y), (vx, vy), self._speed, walker.params.drag, room, turned)
        return Command(rotated(*wish, self._path_turn), jump=False)

    def _follow_path_motion(self, walker: Walker) -> tuple[float, float]:
        """Where the walker is, relative to the path."""
        if self._path_motion is None:
            return walker.position[:2]
        poses, fps = self._path_motion
        self._to_world = poses.at(self._seconds * fps)
        self._path_turn += math.remainder(turn_of(self._to_world) - self._path_turn, math.tau)
        x, y, self._height, _ = np.linalg.solve(self._to_world, (*walker.position, 1.0)).tolist()
        return x, y

    def _look_ahead(self, rider: Rider) -> None:
        def place(ahead: float) -> tuple[float, float]:
            x, y = self._point_at(self._progress + ahead)
            if self._path_motion:
                x, y, _, _ = (self._to_world @ (x, y, self._height, 1.0)).tolist()
            return x, y

        braking = self._speed / self._braking_rate(rider.params.drag)
        unseen = self._speed * _STEPS_PER_LOOK_AHEAD * STEP
        length = max(self._standoff, 3 * self._radius) + braking + unseen
        length = min(length, self._length - self._progress)
        self._waiting_place = self._progress + free_distance(rider, place, length, self._standoff)

    def _place_of(self, cue: Cue) -> float:
        return min(self._lead_in + cue.distance, self._length)

    def _obey_cues(self, walker: Walker) -> bool:
        """Act on the cues that it has reached, in turn. Returns whether one keeps it standing."""
        while self._cues:
            number, cue = self._cues[0]
            is_reached = self._place_of(cue) - self._progress < _STOP_TOLERANCE * self._radius
            if not (is_reached or self.has_arrived):
                break
            began = self.cue_times.setdefault(number, self._seconds)
            if cue.action == "SPEED":
                self._speed = cue.value
            elif cue.action == "LOOK":
                self._looking_until = max(self._looking_until, began + cue.value)
            elif cue.action == "RIDE":
                if self._is_riding(number, walker):
                    return True
            elif self._seconds < cue.value + (began if cue.action == "PAUSE" else 0.0):
                return True
            self._cues.popleft()
        return False

    def _is_riding(self, number: int, walker: Walker) -> bool:
        """Whether the floor under it has yet to move and come to rest."""
        if isinstance(walker, Rider) and walker.is_carried:
            self._rest_time = 0.0
            return True
        if self._rest_time is not None:
            self._rest_time = self._rest_time + STEP if self._rest_time < _REST_TIME else None
            return self._rest_time is not None
        if isinstance(walker, Rider) and walker.stands_on_what_will_move:
            return True
        remark(
            f"Cue {number + 1} has nothing to ride, since the floor there does not move after the "
            "walker arrives. Check its distance and the keys, and that Moving Level is on."
        )
        return False
