"""Choose the frames to sample, so that keys play a motion beyond the scene's range as well."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any, TypeVar

from bpy.types import Scene

from ...core.animation.extrapolation import Continuation, Cycle, continuation
from ...core.animation.track import Track
from ...core.jobs import Job, subrange
from ...core.remarks import remark
from ..data.timeline import MAX_FRAMES, check_range, scene_range
from ..evaluation.dependencies import Trace
from . import drivers
from .keys import TRANSFORM_GROUP, Channel, all_played_curves, frames_in_use, strips_of
from .object_layers import layers_on

T = TypeVar("T")

# Margins, in frames. The least shows whether a motion rests or runs straight.
_MIN_MARGIN = 24
# Motion that keys cannot continue is covered for the scene's length on both sides, within these.
_MIN_COVER, _MAX_COVER = 250, 2500
# The longest period that is looked for as a common multiple of the cycles' own.
_MAX_COMMON_PERIOD = 1000


@dataclass
class Horizon:
    """The frames to sample, and the way from what was sampled to keys."""

    frames: tuple[int, int]
    keyed: tuple[int, int]
    """The frames beyond which all that is read only continues. They lie within `frames`."""
    cycles: list[Cycle] = field(default_factory=list)
    is_exact: bool = True
    """Whether all the channels that were made so far are right at every frame."""

    def channel(self, path: str, index: int, track: Track, column: int, group: str) -> Channel:
        found = None
        if self.frames != self.keyed:
            alone = track.part(slice(column, column + 1))
            found = continuation(alone, self.keyed, self.frames, self.cycles)
            self.is_exact &= found is not None
        found = found or Continuation(track.keys(column))
        return Channel(
            path, index, found.keys, group, found.cycle, extrapolation=found.extrapolation
        )

    def channels(
        self, path: str, track: Track, columns: slice, group: str = TRANSFORM_GROUP
    ) -> list[Channel]:
        """The channels of one vector property, from consecutive columns of a track."""
        return [
            self.channel(path, index, track, column, group)
            for index, column in enumerate(range(columns.start, columns.stop))
        ]


def for_all_frames(
    scene: Scene, trace: Trace, owners: Sequence[Any], plan: Callable[[Horizon], Job[T]]
) -> Job[T]:
    """Run `plan` on a horizon for the traced motion, and on a wider one if that falls short.

    All the keys of the `owners` are covered, however far they reach.
    """
    survey = _Survey(scene, trace, owners)
    if survey.is_cut_short:
        _remark_on_cover(*survey.keyed)
    if not (survey.is_endless or survey.is_irregular):
        return (yield from plan(Horizon(survey.keyed, survey.keyed)))
    cycles = survey.possible_cycles()
    margin = math.ceil(max([_MIN_MARGIN, *(cycle.period for cycle in cycles)]))
    start, end = survey.keyed[0] - margin, survey.keyed[1] + margin
    first, last = scene_range(scene)
    cover = min(max(last - first, _MIN_COVER), _MAX_COVER)
    near = Horizon((start, end), survey.keyed, cycles)
    far = replace(near, frames=(min(start, first - cover), max(end, last + cover)))
    progress = 0.0
    if not survey.is_irregular and near.frames != far.frames:
        progress = 0.5
        result = yield from subrange(plan(near), 0.0, progress)
        if near.is_exact:
            return result
    result = yield from subrange(plan(far), progress, 1.0)
    if not far.is_exact:
        _remark_on_cover(*far.frames)
    return result


def _remark_on_cover(start: int, end: int) -> None:
    remark(
        "Some of the motion goes on without repeating exactly, so the keys match it only from "
        f"frame {start} to {end}.",
        topic="horizon",
        severity=start - end,
    )


class _Survey:
    """What the curves and drivers of the traced data do beyond their keys."""

    def __init__(self, scene: Scene, trace: Trace, owners: Sequence[Any]) -> None:
        self.is_endless = False
        self.is_irregular = False
        """Whether something may change at any frame, so that a short margin proves nothing."""
        self._cycles: set[Cycle] = set()
        first, last = frames_in_use(scene_range(scene), *owners)
        check_range(first, last)
        read = [data for data in {d for d, _ in trace.reads} if hasattr(data, "animation_data")]
        self._frames: list[float] = [*frames_in_use((first, last), *read)]
        for owner in read:
            self._add_owner(owner)
        start, end = math.floor(min(self._frames)), math.ceil(max(self._frames))
        # A simulation would have to be stepped through every frame that is added.
        reach = 0 if trace.simulated else _MAX_COVER
        self.is_cut_short = start < first - reach or end > last + reach
        if trace.simulated:
            self.is_cut_short |= self.is_endless or self.is_irregular
            self.is_endless = self.is_irregular = False
        # One more frame, since a layer may switch off just past its last key.
        self.keyed = max(start, first - reach) - 1, min(end, last + reach) + 1

    def possible_cycles(self) -> list[Cycle]:
        """Shortest first. A quaternion that makes one full turn repeats after two periods."""
        starts = {period: start for start, period in sorted(self._cycles, reverse=True)}
        common = _common_multiple(starts)
        if common <= _MAX_COMMON_PERIOD and starts:
            starts.setdefault(common, min(starts.values()))
        doubled = {2 * period: start for period, start in starts.items()}
        return [Cycle(start, period) for period, start in sorted((doubled | starts).items())]

    def _add_owner(self, owner: Any) -> None:
        animation = owner.animation_data
        if animation is None:
            return
        for curve in all_played_curves(owner):
            if not curve.mute:
                self._add_curve(curve)
        self.is_irregular |= any(strip.modifiers for strip in strips_of(animation))
        layers = layers_on(owner) if hasattr(owner, "constraints") else []
        windows = {layer.path_from_id("influence") for layer in layers}
        for curve in drivers.all_on(owner):
            if not curve.mute and curve.data_path not in windows:
                self.is_irregular |= _reads_time(curve.driver)

    def _add_curve(self, curve: Any) -> None:
        start, end = curve.range()
        self.is_endless |= curve.extrapolation == "LINEAR"
        for modifier in curve.modifiers:
            if modifier.mute or modifier.type == "LIMITS":
                continue
            if modifier.use_restricted_range:
                self._frames += modifier.frame_start, modifier.frame_end
            elif modifier.type != "CYCLES":
                self.is_irregular = True
            elif end > start:
                self._add_repeats(modifier.mode_before, modifier.cycles_before, start, end, -1)
                self._add_repeats(modifier.mode_after, modifier.cycles_after, start, end, 1)

    def _add_repeats(self, mode: str, count: int, start: float, end: float, sign: int) -> None:
        """A count of 0 repeats for ever."""
        period = end - start
        if mode == "NONE":
            return
        if count:
            self._frames += [frame + sign * count * period for frame in (start, end)]
        else:
            self.is_endless = True
            self._cycles.add(Cycle(start, period * (2 if mode == "MIRROR" else 1)))


def _reads_time(driver: Any) -> bool:
    paths = [target.data_path for variable in driver.variables for target in variable.targets]
    expression = driver.expression if driver.type == "SCRIPTED" else ""
    return any("frame" in text for text in (expression, *paths))


def _common_multiple(periods: Iterable[float]) -> float:
    fractions = [Fraction(period).limit_denominator(100) for period in periods]
    numerator = math.lcm(*(fraction.numerator for fraction in fractions))
    denominator = math.gcd(*(fraction.denominator for fraction in fractions)) or 1
    return float(min(Fraction(numerator, denominator), Fraction(MAX_FRAMES)))
