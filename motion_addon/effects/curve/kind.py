"""The curve effect."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Object, Scene

from ...blender.animation.transfer import retarget_drivers
from ...blender.data.bulk import read
from ...blender.data.objects import (
    collections_beside,
    evaluate,
    finite_world_matrix,
    new_empty,
    new_object,
    world_matrix,
)
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, mark_generated
from ...core.animation.transforms import transform_points
from ...core.bezier import even_tangents
from ...core.errors import MotionError
from ...core.geometry.vectors import Array
from ...core.jobs import Job
from ...framework.base import INPUT, Kind
from ...framework.declarations.specs import as_position, object_of
from ...framework.protocols import TranslatesSettings
from ...framework.results.muting import MutableByHiding
from ...framework.storage import record
from ...framework.storage.migrations import Migrates, Stored
from . import edits, point_drivers, splines
from .settings import CurveSettings
from .state import CurveData, CurveState
from .to_keyframes import key_points

_RESOLUTION = 32


class Curve(
    Kind[CurveSettings, CurveState],
    MutableByHiding[CurveSettings, CurveState],
    TranslatesSettings[CurveSettings, CurveState],
    Migrates,
):
    name = "CURVE"
    icon = "CURVE_BEZCURVE"
    settings_type = CurveSettings

    def migrate(self, stored: Stored) -> None:
        # Format 1 does not say what was baked. Its settings stand in, so that edits are found.
        if stored.version == 1:
            points = edits.control_points(CurveSettings(**stored.settings), np.eye(3))
            stored.state["baked"] = edits.as_state(points)

    def new_host(self, tx: Transaction, scene: Scene, settings: CurveSettings) -> Object:
        curve = mark_generated(tx.new(bpy.data.curves.new("Curve", "CURVE")))
        curve.dimensions = "3D"
        curve.resolution_u = _RESOLUTION
        # With a path, the curve's children would ride along it.
        curve.use_path = False
        neighbour = next(filter(None, map(object_of, settings.points)), None)
        return new_object(tx, "Curve", curve, collections_beside(scene, neighbour))

    def trace(self, effect: CurveData) -> Trace:
        # The drivers follow the points, so nothing in the scene is baked in.
        trace = Trace(effect.scene)
        trace.add([link[1] for link in effect.settings.points if isinstance(link, tuple)])
        return trace

    def bake(self, tx: Transaction, effect: CurveData) -> Job[None]:
        host: Any = effect.host
        _require_a_curve(host)
        found = _take_in_edits(tx, effect)
        if any(object_of(link) == host for link in effect.settings.points):
            raise MotionError("A curve cannot be one of its own points. Choose another object.")
        matrix = finite_world_matrix(host)
        world = _world_points(effect.settings, matrix)
        if not np.isfinite(world).all():
            raise MotionError("A point's position is not a finite number. Check its transform.")
        if len(effect.settings.tangents) != len(world):
            # Only Hermite curves use tangents. These are ready in case the user switches to one.
            tangents = _transformed_tangents(
                effect.settings, even_tangents(world), np.linalg.pinv(matrix)
            )
            effect.settings = replace(effect.settings, tangents=tangents)
        if effect.settings.controls:
            _make_controls(tx, effect, world, matrix)
        settings = effect.settings
        inverse = np.linalg.pinv(matrix)
        local = transform_points(inverse, world)
        local_tangents = np.array(settings.tangents)
        for index, link in enumerate(settings.points):
            if object_of(link):
                local_tangents[index] = inverse[:3, :3] @ local_tangents[index]
            else:
                local[index] = link
        yield 0.5
        baked = edits.control_points(
            settings, np.eye(3) if settings.follows_objects else found.metric
        )
        is_fixed = np.isfinite(baked.vectors())
        vectors = replace(baked, points=local, tangents=local_tangents).vectors()
        curve: Any = tx.new(host.data.copy())
        point_drivers.clear(curve)
        splines.write_spline(
            tx,
            host,
            mark_generated(curve),
            vectors,
            cyclic=settings.cyclic,
            is_fixed=is_fixed,
            has_spline=found.has_spline,
        )
        if settings.follows_objects:
            point_drivers.DriverBuilder(host, curve, settings).build(tx, local, is_fixed)
        effect.state["baked"] = edits.as_state(baked)
        retarget_drivers(tx, host.data, curve)
        tx.replace_data(host, curve)

    def shown_objects(self, effect: CurveData) -> list[Object]:
        return [effect.host]

    def is_intact(self, effect: CurveData) -> bool:
        _require_a_curve(effect.host)
        objects = list(filter(None, map(object_of, effect.settings.points)))
        curve: Any = effect.host.data
        # A linked duplicate would show its original's points in the wrong space.
        shared = bool(objects) and point_drivers.space_object(curve) != effect.host
        return bool(curve.splines) and point_drivers.followed(curve) == objects and not shared

    def seal(self, effect: CurveData, seal: Seal) -> None:
        curve: Any = effect.host.data
        spline = curve.splines[0]
        # Adding 0 makes a negative zero positive.
        vectors = np.where(splines.animated_vectors(curve), 0, splines.read_vectors(spline)) + 0.0
        seal.add(spline.type, spline.use_cyclic_u, vectors.astype(np.float32))
        for name in splines.HANDLE_TYPES:
            seal.add(read(spline.bezier_points, name, 1, np.int32))
        point_drivers.seal_drivers(curve, seal)

    def notes(self, effect: CurveData) -> list[str]:
        if effect.settings.follows_objects and getattr(effect.host.data, "shape_keys", None):
            return ["Its shape keys keep it from following its objects. Delete them, or use hooks."]
        return []

    def remove(self, effect: CurveData, keep: set[Object]) -> None:
        if effect.host.type == "CURVE":
            super().remove(effect, keep)
        else:
            super().remove(effect, {*keep, effect.host})
            record.erase(effect.host)

    def outputs(self, effect: CurveData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "geometry")}

    def to_keyframes(self, tx: Transaction, effect: CurveData) -> Job[None]:
        yield from key_points(tx, effect.scene, effect.host)
        tx.on_commit(lambda: record.erase(effect.host))

    def public_settings(self, effect: CurveData) -> CurveSettings:
        evaluate(effect.scene)
        is_readable = effect.host.type == "CURVE" and effect.host.mode != "EDIT"
        settings = edits.find(effect).settings if is_readable else effect.settings
        return _transformed(settings, finite_world_matrix(effect.host))

    def stored_changes(self, effect: CurveData, changes: dict[str, Any]) -> dict[str, Any]:
        if not changes.keys() & {"points", "tangents"}:
            return changes
        matrix = finite_world_matrix(effect.host)
        if np.linalg.matrix_rank(matrix) < 4:
            raise MotionError(f'"{effect.host.name}" has a scale of 0. Give it some size first.')
        public = replace(self.public_settings(effect), **changes)
        stored = _transformed(public, np.linalg.inv(matrix))
        effect.state["points_are_given"] = True
        return {
            **changes,
            "points": stored.points,
            "tangents": stored.tangents,
            "cyclic": stored.cyclic,
        }


def _require_a_curve(host: Object) -> None:
    if host.type != "CURVE":
        raise MotionError(
            f'"{host.name}" has been converted, and is no longer a curve. Undo that, or remove '
            "the effect, which leaves the object as it is."
        )


def _take_in_edits(tx: Transaction, effect: CurveData) -> edits.Edits:
    found = edits.find(effect)
    effect.state.pop("points_are_given", None)
    if not found.is_complete:
        tx.discard(f'those of your edits of "{effect.host.name}" that its settings cannot describe')
    curve: Any = effect.host.data
    if curve.splines and not found.has_spline:
        # Separate in Edit Mode leaves such a curve too, and nobody wants the spline back on that.
        tx.discard(f'your removal of the effect\'s own spline from "{effect.host.name}"')
    if found.settings is not effect.settings:
        effect.settings = replace(found.settings, **found.settings.clean(found.settings))
        effect.settings.check()
    return found


def _world_points(settings: Any, matrix: Array) -> Array:
    return np.array(
        [
            world_matrix(link)[:3, 3]
            if object_of(link)
            else transform_points(matrix, np.array(link))
            for link in settings.points
        ]
    )


def _transformed_tangents(settings: CurveSettings, tangents: Any, matrix: Array) -> tuple[Any, ...]:
    """Transform the tangents of plain positions. Those of objects stay in world space."""
    return tuple(
        as_position(tangent if object_of(link) else matrix[:3, :3] @ tangent)
        for link, tangent in zip(settings.points, tangents, strict=True)
    )


def _transformed(settings: CurveSettings, matrix: Array) -> CurveSettings:
    points = tuple(
        link
        if link is None or object_of(link)
        else as_position(transform_points(matrix, np.array(link)))
        for link in settings.points
    )
    paired = len(settings.tangents) == len(points)
    tangents = (
        _transformed_tangents(settings, settings.tangents, matrix) if paired else settings.tangents
    )
    return replace(settings, points=points, tangents=tangents)


def _make_controls(tx: Transaction, effect: CurveData, world: Array, matrix: Array) -> None:
    collections = collections_beside(effect.scene, effect.host)
    size = float(np.ptp(world, axis=0).max()) / 30 or 0.1
    public = _transformed(effect.settings, matrix)
    points = list(public.points)
    made = []
    for index, link in enumerate(points):
        if object_of(link) is None:
            empty = new_empty(
                tx, f"{effect.host.name} Point {index + 1}", collections, "SPHERE", size
            )
            empty.location = world[index].tolist()
            points[index] = empty
            made.append(empty)
    effect.set_made(INPUT, [*effect.made(INPUT), *made])
    effect.settings = replace(public, points=tuple(points))
