"""The shatter effect."""

from __future__ import annotations

import functools
import math
import zlib
from dataclasses import replace
from typing import Any

import numpy as np
from bpy.types import ID, Object, Scene

from ...blender import compat
from ...blender.animation.keys import Channel, replace_curves
from ...blender.data.objects import (
    SURFACE_TYPES,
    collections_beside,
    delete_objects,
    dissolve_collection,
    longest_side,
    new_empty,
    require_editable,
    require_not_in_edit_mode,
)
from ...blender.data.timeline import frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.geometry.caveats import caveats
from ...blender.transaction import Transaction, delete_unused
from ...core.animation.transforms import transform_points
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job, subrange
from ...core.remarks import remark
from ...core.shatter.bodies import Bodies
from ...core.shatter.release import NEVER
from ...framework.base import Event, Kind, Part
from ...framework.declarations.specs import LAST_FRAME, MAX_DISTANCE
from ...framework.input_empties import empty_at
from ...framework.notes import listed_names
from ...framework.pieces import (
    handover,
    hiding,
    mesh_edits,
    piece_collection,
    solid_cells,
    source_mesh,
)
from ...framework.pieces.source_mesh import CutMesh
from ...framework.protocols import EmitsEvents, LeavesTraces, Leftover
from ...framework.results import marks
from ...framework.results.muting import MutableByHiding
from . import keying, pieces, planning, reading, solving
from .pieces import PIECE
from .planning import Plan
from .reading import Inputs
from .settings import MAX_PIECES, ShatterSettings
from .solving import Solution
from .state import ShatterData, ShatterState

_BROKEN = "motion_broken"
_BROKEN_PATH = f'["{_BROKEN}"]'
# In seconds: how long a title stands whole after it has assembled, and how long a rebuild gets.
_PAUSE, _REBUILD = 0.5, 4.0
# As a fraction of the source's longest side.
_REACH = 0.12
# Seconds for a source one unit long. The time to fall grows with the root of the size.
_FALL = 7.0


class Shatter(
    Kind[ShatterSettings, ShatterState],
    MutableByHiding[ShatterSettings, ShatterState],
    EmitsEvents[ShatterSettings, ShatterState],
    LeavesTraces,
    handover.StandsIn,
):
    name = "SHATTER"
    icon = "RIGID_BODY"
    settings_type = ShatterSettings
    apart = _BROKEN

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        source, (first, last) = given["obj"], scene_range(scene)
        start = given.get("frame_start", first_whole_frame(source, scene, first))
        rebuilt = min(start + round(_REBUILD * frames_per_second(scene)), LAST_FRAME)
        has_impact = given.get("impact") is not None
        return {
            "frame_start": start,
            "frame_end": last if has_impact or start < last < rebuilt else rebuilt,
            "reach": min(_REACH * longest_side(source), MAX_DISTANCE),
            "duration": round(min(max(_FALL * math.sqrt(longest_side(source)), 10.0), 120.0)),
            "crowding": 0.5 * (has_impact or given.get("centre") is not None),
            # What stood of a character would be frozen in its stride.
            "breaks": "ALL" if _is_posed(scene, source) else "REACHED",
        }

    def new_host(self, tx: Transaction, scene: Scene, settings: ShatterSettings) -> Object:
        source = settings.obj
        size = min(float(np.nan_to_num(np.ptp(source.bound_box, axis=0).max())), 1e3) or 1.0
        collections = collections_beside(scene, source)
        host = new_empty(tx, f"{source.name} Shatter", collections, "PLAIN_AXES", size)
        host.parent = source
        return host

    def trace(self, effect: ShatterData) -> Trace:
        return reading.trace(effect)

    def bake(self, tx: Transaction, effect: ShatterData) -> Job[None]:
        """All is solved before the first write, so that Auto Update can pause until then."""
        settings, fps = effect.settings, frames_per_second(effect.scene)
        _require_usable(effect)
        inputs = yield from subrange(reading.read(effect), 0.0, 0.05)
        focus = _focus(inputs)
        cut, bodies, breaks = yield from subrange(_cut(settings, inputs, focus), 0.05, 0.1)
        planned = planning.plan(settings, inputs, bodies, breaks, focus, fps)
        plan = yield from subrange(planned, 0.1, 0.15)
        cut_key = f"{cut.partition} {zlib.crc32(cut.fragments.tagged.polygons.corners.tobytes())}"
        present = pieces.present(effect, cut_key, len(bodies))
        solved = solving.solve(settings, plan, present)
        solution = yield from subrange(solved, 0.15, 0.85)
        hidden = keying.switch(settings, inputs, while_apart=False)
        keyed = yield from subrange(keying.channels(plan, solution, hidden), 0.85, 0.9)
        _describe(effect, inputs, plan, solution)

        effect.settings = replace(
            settings,
            inner_material=settings.inner_material or solid_cells.new_inner_material(tx, cut),
            centre=empty_at(tx, effect, settings.centre, "Centre", "SPHERE", bodies.radii.mean()),
        )
        update = pieces.Update(tx, effect, cut, bodies.centres, plan.carrier.mirror)
        yield from subrange(update.run(cut_key, present, keyed), 0.9, 1.0)
        if not isinstance(effect.host.get(_BROKEN), float):
            tx.set_custom(effect.host, _BROKEN, 0.0)
        broken = Channel(_BROKEN_PATH, 0, keying.switch(settings, inputs, while_apart=True), "")
        replace_curves(tx, effect.host, _BROKEN_PATH.__eq__, [broken])
        hiding.hide_only(tx, effect, [settings.obj], while_apart=True)
        handover.update(tx, effect)
        for caveat in caveats(settings.obj, cut.shading.materials, "OBJECTS"):
            remark(caveat)

    def notes(self, effect: ShatterData) -> list[str]:
        source, frame = effect.settings.obj, effect.report.get("break_frame")
        if source is None or frame is None:
            return []
        until = handover.apart_until(source, effect.scene, frame, effect.host)
        if until is None:
            return []
        return [f'"{source.name}" is not whole until frame {until:g}, so it jumps. Break it later.']

    def cued_pieces(self, effect: ShatterData) -> list[Part]:
        """Its pieces have keys on their visibility."""
        return []

    def shown_objects(self, effect: ShatterData) -> list[Object]:
        return effect.made(PIECE)

    def events(self, effect: ShatterData) -> list[Event]:
        objects = [part.data for part in effect.parts if part.role == PIECE]
        subjects = dict(enumerate(objects)) | {-1: effect.settings.obj}
        return [
            Event.from_row(row, subjects.get(round(piece)), "LANDING" if piece >= 0 else "")
            for *row, piece in effect.state.get("events", ())
        ]

    def event_size(self, effect: ShatterData) -> float | None:
        return effect.state.get("piece_size")

    def is_intact(self, effect: ShatterData) -> bool:
        has_switch = isinstance(effect.host.get(_BROKEN), float)
        return has_switch and pieces.are_intact(effect) and handover.is_intact(effect)

    def seal(self, effect: ShatterData, seal: Seal) -> None:
        seal.keys(effect.host, _BROKEN_PATH.__eq__)
        for piece in filter(None, pieces.by_number(effect)):
            seal.keys(piece, keying.KEYED_PATHS.__contains__)
            seal.add((piece.rotation_mode, piece.scale.x < 0))

    def outputs(self, effect: ShatterData) -> set[tuple[ID, Aspect]]:
        aspects: tuple[Aspect, ...] = ("transform", "geometry")
        moved = {(piece, aspect) for piece in effect.made(PIECE) for aspect in aspects}
        return {*moved, (effect.host, "events")}

    def leftovers(self, scene: Scene) -> list[Leftover]:
        return handover.leftovers(scene)

    def to_keyframes(self, tx: Transaction, effect: ShatterData) -> Job[None]:
        """The pieces have plain keys already. The source gets keys on its visibility."""
        yield 1.0
        curves = compat.played_curves(effect.host.animation_data)
        (switch,) = (curve for curve in curves if curve.data_path == _BROKEN_PATH)
        frames, values = np.array([key.co for key in switch.keyframe_points]).T
        handover.to_keyframes(tx, effect, frames, values == 0)
        for piece in effect.made(PIECE):
            marks.release(tx, piece)
            tx.set_custom(piece.data, mesh_edits.BUILT, None)
        piece_collection.release(tx, effect)
        tx.on_commit(functools.partial(delete_objects, [effect.host]))

    def remove(self, effect: ShatterData, keep: set[Object]) -> None:
        collections = effect.made(piece_collection.COLLECTION)
        handover.end(effect)
        super().remove(effect, keep)
        for collection in collections:
            dissolve_collection(collection)
        delete_unused([effect.settings.inner_material])


def first_whole_frame(source: Object, scene: Scene, frame: int) -> int:
    """This frame, or a later one if another effect is still putting the source together."""
    until = handover.apart_until(source, scene, frame, None)
    return frame if until is None else math.ceil(until + _PAUSE * frames_per_second(scene))


def _is_posed(scene: Scene, source: Any) -> bool:
    """Geometry Nodes count as deforming, but seldom are."""
    is_plain = all(modifier.type == "NODES" for modifier in source.modifiers)
    has_keys = bool(getattr(source.data, "shape_keys", None))
    return (has_keys or not is_plain) and source_mesh.deforms(scene, source)


def _require_usable(effect: ShatterData) -> None:
    settings, made = effect.settings, set(effect.created)
    require_editable(settings.obj)
    require_not_in_edit_mode(settings.obj)
    for obj in made.intersection([settings.impact, *settings.colliders]):
        raise MotionError(f'"{obj.name}" is a part of this shatter. Choose another collider.')


def _focus(inputs: Inputs) -> Array:
    """In the source's space."""
    positions = inputs.whole.tagged.polygons.positions
    if inputs.centre is not None:
        return transform_points(np.linalg.inv(inputs.whole.rigid_matrix), inputs.centre)
    if inputs.touch:
        (matrix,) = planning.Carrier.at(inputs, np.array([inputs.touch.frame])).matrices
        return transform_points(np.linalg.pinv(matrix), inputs.touch.point)
    return np.asarray((positions.min(axis=0) + positions.max(axis=0)) / 2)


def _cut(
    settings: ShatterSettings, inputs: Inputs, focus: Array
) -> Job[tuple[CutMesh, Bodies, Array]]:
    name = settings.obj.name
    source_mesh.require_chosen_faces(name, [inputs.whole], settings.reader)
    mesh, cells, breaks = yield from solid_cells.into_cells(
        inputs.whole, settings, settings.cells, focus
    )
    if len(cells.site) > MAX_PIECES:
        raise MotionError(
            f'"{name}" would make {len(cells.site):,} pieces, and the limit is {MAX_PIECES:,}. '
            "Use fewer cells, or a source with fewer loose parts."
        )
    cut = source_mesh.cut_apart(mesh, mesh.tagged)
    tagged, starts = cut.fragments.tagged, cut.fragments.bounds["POINT"]
    return cut, Bodies(tagged.polygons, tagged.piece, starts, cells.site), breaks


def _describe(effect: ShatterData, inputs: Inputs, plan: Plan, solution: Solution) -> None:
    settings, state = effect.settings, effect.state
    is_missed = bool(settings.impact) and not inputs.touch
    standing = int(np.count_nonzero(plan.release == NEVER))
    state["events"] = keying.events(settings, inputs, plan, solution)
    state["paths"] = keying.paths(plan, solution)
    state["piece_size"] = 2 * float(np.median(plan.bodies.radii))
    state["report"] = {
        "pieces": len(plan.bodies),
        "standing": standing,
        "break_frame": None if is_missed else inputs.frame,
        "rest_frame": keying.rest_frame(plan, solution),
        "floor_height": plan.floor,
    }
    name, end = settings.obj.name, plan.frames[len(solution.poses) - 1]
    first, last = scene_range(effect.scene)
    if is_missed:
        remark(f'"{settings.impact.name}" never touches "{name}", which stays whole.')
    elif standing == len(plan.bodies):
        remark(f'All of "{name}" stays standing. Lower the Stump, or let more of its faces break.')
    elif len(solution.poses) > planning.step_limit(plan.bodies):
        remark(f"The pieces stop at frame {end:.0f}, where their keys run out. Use fewer cells.")
    elif not solution.is_at_rest and first < end < last:
        remark(f"Pieces still move as the solve ends at frame {end:.0f}. Raise Longest Fall.")
    children = [child for child in settings.obj.children if child.type in SURFACE_TYPES]
    if names := [child.name for child in children if not marks.rides_on_its_parent(child)]:
        remark(f"The source's children do not fall: {listed_names(names)}. Parent them to pieces.")
    if inputs.flow is not None and (plan.release > plan.release.min()).any():
        remark(f'What stands of "{name}" keeps the pose of frame {inputs.frame}.')
