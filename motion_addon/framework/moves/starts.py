"""When each object of a move starts: by its place in a queue, by distance, or by a trigger.

Finding positions takes sampling. So each bake notes what it found, and that holds until the next.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypedDict

import numpy as np
from bpy.types import Object, Scene

from ...blender.data.objects import Place, object_and_bone, world_matrix
from ...blender.data.timeline import check_range, scene_range
from ...blender.evaluation.dependencies import Trace
from ...blender.evaluation.sampling import Sampler
from ...core.animation import stagger, triggering
from ...core.geometry.vectors import Array
from ...core.jobs import Job, finish, subrange
from ...core.remarks import remark
from .. import triggers
from ..declarations.specs import MAX_DISTANCE, object_of
from .sampled_boxes import boxes_at, can_move
from .settings import WAVES, MoveSettings, Span

BY_POSITION = ("POSITION", "DISTANCE", *WAVES)

# The default reach is this much more than the least that reaches every object.
_REACH_MARGIN = 1.05


class StartsState(TypedDict, total=False):
    """Each list has an entry for every object that the move could move. A bake notes only one."""

    ranks: list[int]
    """For an order that makes a queue by position."""
    steps: list[float]
    """For an order that goes by true distance."""
    contacts: list[float | None]
    """The frame at which the trigger reaches it, if ever."""


class Timetable(NamedTuple):
    objects: list[Object]
    """Those that move, in the order of the settings' list, as are the ranks and the starts."""
    ranks: Array
    """0 for the object that starts first."""
    starts: Array
    frames: float
    """How many frames each object's move takes."""


def timetable(
    settings: MoveSettings, noted: StartsState, objects: list[Object], fps: float
) -> Timetable:
    if settings.is_triggered:
        contacts = np.array(noted.get("contacts", ()), dtype=float)
        if len(contacts) != len(objects):
            contacts = np.full(len(objects), settings.frame_start)
        reached = np.flatnonzero(np.isfinite(contacts))
        starts = contacts[reached]
        moving = [objects[index] for index in reached.tolist()]
        return Timetable(moving, stagger.ranks_of(starts), starts, settings.duration * fps)
    steps = _steps(settings, noted, objects)
    last = steps.max(initial=0)
    if settings.reverse_order:
        steps = last - steps
    duration, delay = settings.duration_and_delay(last + 1)
    starts = settings.frame_start + stagger.paced(steps, settings.stagger_ease) * (delay * fps)
    return Timetable(objects, stagger.ranks_of(steps), starts, float(duration * fps))


def count(settings: MoveSettings, noted: StartsState, object_count: int) -> float:
    """The length of the queue that takes as long as the move's order does."""
    steps = noted.get("steps", ()) if settings.order in WAVES else ()
    return max(steps) + 1 if steps and len(steps) == object_count else object_count


def span(settings: MoveSettings, noted: Any, queued: float, fps: float) -> Span:
    """The move's first and last frame. `queued` is the result of `count`."""
    if settings.timing != "TRIGGER" or "contacts" not in noted:
        return settings.span(queued, fps)
    first = settings.frame_start
    last = max([first, *(frame for frame in noted["contacts"] if frame is not None)])
    return Span(first, replace(settings, frame_start=last).span(1, fps).end)


def positions_found(
    sampler: Sampler, settings: MoveSettings, objects: list[Object]
) -> Job[StartsState]:
    """For an order in `BY_POSITION`, by the middles of the objects as the move starts."""
    centres = (yield from boxes_at(sampler, objects, settings.frame_start)).centres
    axis = "XYZ".index(settings.order_axis)
    if settings.order == "POSITION":
        return {"ranks": stagger.ranks_along(centres, axis).tolist()}
    if settings.order == "DISTANCE":
        return {"ranks": stagger.ranks_outward(centres).tolist()}
    distances = centres[:, axis]
    if settings.order == "EDGES":
        distances = stagger.distances_inward(centres)
    elif settings.order == "ORIGIN":
        origin = settings.origin or (centres.min(axis=0) + centres.max(axis=0)) / 2
        if object_of(settings.origin):
            sampler.clear()
            yield from sampler.run_up(settings.frame_start)
            origin = triggers.path_of(sampler, settings.origin).at(settings.frame_start)
        distances = stagger.distances_from(centres, np.array(origin))
    return {"steps": stagger.steps_by_distance(distances, centres).round(7).tolist()}


def contacts_found(
    scene: Scene, settings: MoveSettings, objects: list[Object], ignored: Collection[Any]
) -> Job[StartsState]:
    """The trigger is watched from the move's start to the scene's end."""
    first, last = _watched_frames(scene, settings.frame_start)
    legs = yield from subrange(
        triggers.legs_of(scene, settings.trigger, first, last, ignored), 0.0, 0.3
    )
    trace = Trace(scene, ignored)
    # Most objects need no look at all, since nothing but their own channels places them.
    for obj in objects:
        if obj.parent or obj.animation_data or obj.rigid_body or _is_constrained(obj, ignored):
            trace.place(obj)
    with Sampler(scene, trace) as sampler:
        if trace.animated and any(can_move(scene, obj, ignored, first) for obj in objects):
            positions = _moving_origins(sampler, objects)
            yield from subrange(sampler.run_up(first), 0.3, 0.3)
            finding = triggering.first_contacts(legs, positions, len(objects), settings.reach)
        else:
            reading = boxes_at(sampler, objects, first, with_geometry=False)
            standing = yield from subrange(reading, 0.3, 0.5)
            finding = triggering.contacts_at_rest(legs, standing.origins, settings.reach)
        contacts = yield from subrange(finding, 0.5, 1.0)
    if settings.is_packet:
        contacts[:] = contacts.min()
    _remark_on_unreached(settings, int(np.isinf(contacts).sum()), len(objects), (first, last))
    return {"contacts": [round(f, 5) if f < math.inf else None for f in contacts.tolist()]}


def reach_for_all(scene: Scene, trigger: Place, objects: Sequence[Object], start: float) -> float:
    """A reach at which the trigger sets off every one of the objects, where they are now."""
    legs = finish(triggers.legs_of(scene, trigger, *_watched_frames(scene, start)))
    origins = np.nan_to_num([world_matrix(obj)[:3, 3] for obj in objects])
    farthest = float(triggering.closest_approaches(legs, origins).max())
    return min(_REACH_MARGIN * farthest, MAX_DISTANCE)


def _steps(settings: MoveSettings, noted: StartsState, objects: list[Object]) -> Array:
    if settings.order == "NAME":
        return stagger.ranks_by_name([obj.name for obj in objects])
    if settings.order == "RANDOM":
        return stagger.ranks_at_random(len(objects), settings.seed)
    known = noted.get("steps", ()) if settings.order in WAVES else noted.get("ranks", ())
    if settings.order != "LIST" and len(known) == len(objects):
        return np.array(known, dtype=float)
    return np.arange(len(objects))


def _watched_frames(scene: Scene, start: float) -> tuple[float, float]:
    last = max(float(scene_range(scene)[1]), start)
    check_range(start, last)
    return start, last


def _is_constrained(obj: Object, ignored: Collection[Any]) -> bool:
    return any(constraint not in ignored for constraint in obj.constraints[:])


def _moving_origins(sampler: Sampler, objects: list[Object]) -> Callable[[Array], Array]:
    """As `first_contacts` takes them. They are read at whole frames, and blended in between."""
    sampler.need(objects, with_geometry=False)

    @functools.lru_cache(maxsize=2)
    def read(frame: int) -> Array:
        graph = sampler.at(frame)
        return np.array([obj.evaluated_get(graph).matrix_world.translation[:] for obj in objects])

    def positions(frames: Array) -> Array:
        whole = np.floor(frames).astype(int)
        low = int(whole.min())
        known = np.array([read(frame) for frame in range(low, int(whole.max()) + 2)])
        before, after = known[whole - low], known[whole - low + 1]
        return np.asarray(before + (frames - whole)[..., None, None] * (after - before))

    return positions


def _remark_on_unreached(
    settings: MoveSettings, missed: int, total: int, frames: tuple[float, float]
) -> None:
    if missed:
        name = object_and_bone(settings.trigger)[0].name
        remark(
            f'From frame {frames[0]:g} to {frames[1]:g}, "{name}" never comes within reach of '
            f"{missed:,} of the {total:,} objects, so those stay. To move them too, raise Reach."
        )
