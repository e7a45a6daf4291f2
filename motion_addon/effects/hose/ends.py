"""Where a hose's ends and clips are, and the length that follows from that."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Depsgraph, Scene

from ...blender.data.curves import centre_line, require_curve
from ...blender.data.objects import object_and_bone, world_matrix
from ...blender.data.timeline import check_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...blender.transaction import Transaction
from ...core.animation.transforms import as_matrices
from ...core.errors import MotionError
from ...core.geometry.polyline import distances, link_lengths, resample
from ...core.geometry.vectors import Array, norm, unit
from ...core.hose import winch
from ...core.hose.bone_pose import Fittings
from ...core.hose.routes import coiled
from ...core.jobs import Job, subrange
from ...core.physics.timesteps import Steps
from ...framework.declarations.specs import MAX_DISTANCE, as_stored, object_of
from ...framework.input_empties import empty_at
from . import keyed_length
from .settings import HoseSettings
from .state import HoseData

# The default length of a snake without an anchor, as a fraction of its head's path.
_BODY_PER_TRAIL = 1 / 3


def route(settings: HoseSettings) -> list[Any]:
    """The anchor, the clips and the target, in order, without those that are not set."""
    return [p for p in (settings.anchor, *settings.clips, settings.target) if p is not None]


@dataclass(frozen=True)
class Ends:
    """The world matrices of the armature and of the route, at each step."""

    settings: HoseSettings
    """As `HoseSettings.in_use` gives them."""
    host: Array
    """(steps, 4, 4)."""
    places: Array
    """(steps, places on the route, 4, 4)."""
    paid_out: Array | None = None
    """With a winch or pulleys, the length that is out. The settings then have the whole length."""

    def during(self, steps: slice) -> Ends:
        paid_out = None if self.paid_out is None else self.paid_out[steps]
        return Ends(self.settings, self.host[steps], self.places[steps], paid_out)

    def with_clips_at(self, offsets: Array) -> Ends:
        """Each clip holds the rope at an offset in its own space."""
        places = self.places.copy()
        clips = places[:, 1 : 1 + len(offsets)]
        clips[..., :3, 3] += (clips[..., :3, :3] @ offsets.reshape(-1, 3, 1))[..., 0]
        return replace(self, places=places)

    @property
    def positions(self) -> Array:
        return self.places[..., :3, 3]

    @property
    def scale(self) -> float:
        """A scaled armature scales the hose."""
        return float(np.cbrt(abs(np.linalg.det(self.host[0]))))

    def pins(self, link: float) -> Array:
        """The positions of the held joints at each step. An end with a fitting holds two."""
        pins = self.positions[:, -1:] if self.settings.mode == "TRAIL" else self.positions
        first = self._fitting_pins(pins, 0, link)
        last = self._fitting_pins(pins, -1, link)
        if self.settings.target is None or self.settings.mode == "TRAIL":
            pins = np.concatenate([pins[:, :1], first, pins[:, 1:]], axis=1)
        else:
            pins = np.concatenate([pins[:, :1], first, pins[:, 1:-1], last, pins[:, -1:]], axis=1)
        if self.paid_out is None:
            return pins
        return winch.with_length(pins, self.scale * (self.settings.length - self.paid_out))

    def sides(self) -> Fittings:
        first, last = self._axes(0), self._axes(-1)
        return first and self.local_vectors(first[1]), last and self.local_vectors(last[1])

    def local_vectors(self, vectors: Array) -> Array:
        """Transform directions or offsets, given for each step, into the armature's space."""
        flat = vectors.reshape(len(vectors), -1, 3)
        inverses = np.linalg.inv(self.host[:, :3, :3])
        return np.asarray((flat @ inverses.swapaxes(1, 2)).reshape(vectors.shape))

    def local_points(self, points: Array) -> Array:
        return self.local_vectors(points - self.host[:, None, :3, 3])

    def _fitting_pins(self, pins: Array, end: int, link: float) -> Array:
        """The joint next to an end, (steps, 1, 3), or (steps, 0, 3) if the end has no fitting."""
        axes = self._axes(end)
        if axes is None:
            return pins[:, :0]
        leaving, _ = axes
        return np.asarray(pins[:, end] + link * leaving)[:, None]

    def _axes(self, end: int) -> tuple[Array, Array] | None:
        """The direction in which the hose leaves a fitting, and a perpendicular one."""
        name = (self.settings.anchor_axis, self.settings.target_axis)[end]
        if name == "NONE":
            return None
        axis, matrices = "XYZ".index(name[-1]), self.places[:, end, :3]
        leaving, side = (unit(matrices[..., i], np.eye(3)[i]) for i in (axis, (axis + 2) % 3))
        return -leaving if name.startswith("NEG") else leaving, side


def sample_ends(sampler: Sampler, effect: HoseData, steps: Steps) -> Job[Ends]:
    """The settings must have the whole length already."""
    settings = effect.settings.in_use()
    source = sampler.places([effect.host, *route(settings)])
    rows = yield from sampler.at_steps(source, steps, _every_step)
    matrices = as_matrices(rows.reshape(-1, 12)).reshape(len(rows), -1, 4, 4)
    broken = ~_usable(matrices)
    if broken.any():
        raise MotionError(
            f"The motion is not a finite number at frame {steps.frames[broken][0]:g}, or the "
            "hose has a scale of 0. Check the transforms, keys and drivers of the inputs."
        )
    paid_out = np.full(len(rows), settings.length) if settings.has_pulleys else None
    if keyed_length.is_winch(effect):
        paid_out = yield from subrange(keyed_length.sample(sampler, effect, steps.frames), 1.0, 1.0)
    return Ends(settings, matrices[:, 0], matrices[:, 1:], paid_out)


def current_ends(effect: HoseData, graph: Depsgraph) -> Ends | None:
    """The ends as they are evaluated now, as one step. None if any is missing or not finite."""
    settings = effect.settings.in_use()
    places = [effect.host, *route(settings)]
    if not all(map(_exists, places)):
        return None
    pairs = map(object_and_bone, places)
    matrices = np.array([[world_matrix((obj.evaluated_get(graph), bone)) for obj, bone in pairs]])
    if not _usable(matrices)[0]:
        return None
    paid_out = np.array([settings.length]) if settings.has_pulleys else None
    ends = Ends(settings, matrices[:, 0], matrices[:, 1:], paid_out)
    if keyed_length.is_keyed(effect):
        _, whole = effect.state["bones"]
        now = np.array([keyed_length.evaluated(effect, graph)]) if settings.mode == "ROPE" else None
        ends = replace(ends, settings=replace(settings, length=whole), paid_out=now)
    offsets = effect.state.get("clip_offsets", [])
    return (
        ends.with_clips_at(np.array(offsets)) if 0 < len(offsets) == len(settings.clips) else ends
    )


def make_ends(tx: Transaction, effect: HoseData) -> None:
    settings, size = effect.settings, 3 * effect.settings.radius
    effect.settings = replace(
        settings,
        anchor=empty_at(tx, effect, settings.anchor, "Anchor", "CUBE", size),
        target=empty_at(tx, effect, settings.target, "Target", "SPHERE", size),
        clips=tuple(empty_at(tx, effect, clip, "Clip", "CIRCLE", size) for clip in settings.clips),
    )


def drawn_line(scene: Scene, settings: HoseSettings, ends: Array | None = None) -> Array | None:
    """The starting shape at the first frame, reversed if that fits the positions `ends` better."""
    if settings.shape is None:
        return None
    require_curve(settings.shape)
    trace = Trace(scene)
    trace.place(settings.shape)
    trace.follow(settings.shape, "geometry")
    with Sampler(scene, trace) as sampler:
        sampler.need_geometry(settings.shape)
        line = centre_line(settings.shape, sampler.at(settings.frame_start))
    if ends is None:
        return line
    given = np.array([settings.anchor is not None, settings.target is not None])
    misses = [norm(way[[0, -1]] - ends[[0, -1]])[given].sum() for way in (line, line[::-1])]
    return line[::-1] if misses[1] < misses[0] else line


def starting_line(scene: Scene, ends: Ends) -> Array | None:
    """The drawn shape, or else the coil, if there is either."""
    settings = ends.settings
    if settings.shape is not None or not settings.coil_radius:
        return drawn_line(scene, settings, ends.positions[0])
    length = settings.length if ends.paid_out is None else ends.paid_out[0]
    sizes = ends.scale * np.array([length, settings.radius, settings.coil_radius])
    return coiled(ends.positions[0], ends.places[0, 0, :3, 0], *sizes)


def with_whole_length(effect: HoseData) -> Job[HoseData]:
    """A copy of the effect with the length that its slack, its shape or its longest key gives."""
    settings, length = effect.settings, None
    if keyed_length.is_keyed(effect):
        length = yield from keyed_length.longest(effect)
    elif has_fitted_length(settings):
        scale = float(np.cbrt(abs(np.linalg.det(np.nan_to_num(world_matrix(effect.host)))))) or 1.0
        length = yield from fitted_length(effect.scene, settings, scale)
    return replace(effect, settings=replace(settings, length=length or settings.length))


def has_fitted_length(settings: HoseSettings) -> bool:
    source = settings.length_from
    return source == "SLACK" or (source == "SHAPE" and settings.shape is not None)


def fitted_length(scene: Scene, settings: HoseSettings, scale: float = 1.0) -> Job[float | None]:
    """The length that the slack or the shape gives, or None if that is zero."""
    settings = settings.in_use()
    line = drawn_line(scene, settings) if settings.length_from == "SHAPE" else None
    if line is not None:
        length = distances(resample(line, settings.segments))[-1]
    else:
        positions = yield from _route_positions(scene, settings)
        if settings.mode != "TRAIL":
            length = (1 + settings.slack) * link_lengths(positions).max(axis=0, initial=0).sum()
        elif settings.anchor is not None:
            length = link_lengths(positions[:1]).sum()
        else:
            length = _BODY_PER_TRAIL * link_lengths(positions[:, -1]).sum()
    return as_stored(np.clip(length / scale, 1e-3, MAX_DISTANCE)) if length > 1e-6 else None


def _route_positions(scene: Scene, settings: HoseSettings) -> Job[Array]:
    """The route's positions, (frames, places, 3), on up to 256 frames of the range."""
    check_range(settings.frame_start, settings.frame_end)
    places, trace = route(settings), Trace(scene)
    objects = list(filter(object_of, places))
    for place in objects:
        trace.place(place)
    frames = np.unique(np.linspace(settings.frame_start, settings.frame_end, 256).round())
    rows = []
    with Sampler(scene, trace) as sampler:
        source = sampler.places(objects)
        for frame in frames.tolist() if trace.animated else frames[:1].tolist():
            found = iter(source.at(frame).reshape(-1, 3, 4)[..., 3])
            rows.append([next(found) if object_of(place) else place for place in places])
            yield len(rows) / len(frames)
    positions = np.array(rows)
    return np.asarray(positions[np.isfinite(positions).all(axis=(1, 2))])


def _every_step(rows: Array) -> Array:
    """A tolerance that nothing meets, so that the ends are sampled and never interpolated."""
    return np.full(rows.shape[1], -1.0)


def _usable(matrices: Array) -> Array:
    finite = np.asarray(np.isfinite(matrices).all(axis=(1, 2, 3)))
    hosts = np.where(finite[:, None, None], matrices[:, 0], 0.0)
    return np.asarray(np.abs(np.linalg.det(hosts)) > 1e-30)


def _exists(place: Any) -> bool:
    if object_of(place) is None:
        return False
    obj, bone = object_and_bone(place)
    return not bone or bool(obj.pose and bone in obj.pose.bones)
