"""Compare the stand-ins with what renders, and name each object that differs.

Both sides are read from Blender's own evaluation, so the check does not rely on how an object was
judged or rebuilt.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from bpy.types import Depsgraph, Object

from ...core.geometry.vectors import Array
from ..data.bulk import read
from . import roles
from .instances import RenderedInstances
from .motion import Timeline
from .shapes import materials_of

# Uneven fractions of a clip, so that a cycle is not always caught in the same pose.
_CHECKED = (0.0, 0.19, 0.43, 0.71, 1.0)
_MAX_POINTS = 20_000
# As fractions of an object's size, and of its distance from the origin.
_TOLERANCE = 2e-3
_ROUNDING = 1e-5
_DIRECTIONS = np.array([[2, 3, 6], [6, 2, -3], [3, -6, 2]]) / 7

UNEXPORTED = {
    "CURVES": "hair curves",
    "POINTCLOUD": "points",
    "VOLUME": "volume",
    "GPENCIL": "strokes",
    "GREASEPENCIL": "strokes",
}
"""By object type, what renders although no clip can hold it."""
_UNEXPORTED_INSTANCES = UNEXPORTED | {"LIGHT": "instanced lights"}


@dataclass
class Look:
    """What one object shows at one sample, together with its instances."""

    parts: list[Array] = field(default_factory=list)
    """Evenly chosen vertices of each mesh, in world space."""
    faces: Counter[Any] = field(default_factory=Counter)
    """How many faces have each material."""
    others: set[str] = field(default_factory=set)
    """What it shows besides meshes."""


Sight: TypeAlias = dict[Object, Look]


class _Surface(NamedTuple):
    points: Array
    faces: dict[Any, int]


class RigidSurfaces:
    """Reads only once a mesh that has nothing on it that could deform it."""

    def __init__(self) -> None:
        self._known: dict[Object, _Surface] = {}

    def surface(self, evaluated: Any) -> _Surface:
        obj = evaluated.original
        if obj in self._known:
            return self._known[obj]
        found, mesh = _surface(evaluated), obj.data
        is_plain = obj.type == "MESH" and not (mesh.shape_keys or mesh.animation_data)
        if is_plain and not (obj.modifiers or roles.deforming_parent(obj)):
            self._known[obj] = found
        return found


def checked_samples(count: int) -> set[int]:
    return {round(fraction * (count - 1)) for fraction in _CHECKED}


def rendered(graph: Depsgraph, objects: Sequence[Object], rigid: RigidSurfaces) -> Sight:
    sight: Sight = {}
    surfaces: dict[Any, _Surface] = {}
    for obj in filter(roles.has_surface, objects):
        evaluated = obj.evaluated_get(graph)
        if not evaluated.hide_render:
            _add(sight.setdefault(obj, Look()), rigid.surface(evaluated), evaluated.matrix_world)
    for owner, item in RenderedInstances(list(filter(roles.has_instances, objects))).at(graph):
        look, obj = sight.setdefault(owner, Look()), item.object
        if obj.type == "MESH":
            identity = obj.data.as_pointer(), obj.original
            surfaces[identity] = surfaces.get(identity) or _surface(obj)
            _add(look, surfaces[identity], item.matrix_world)
        elif obj.type in _UNEXPORTED_INSTANCES:
            look.others.add(_UNEXPORTED_INSTANCES[obj.type])
    return sight


def rebuilt(
    graph: Depsgraph, shown: Iterable[tuple[Object, Object]], rigid: RigidSurfaces
) -> Sight:
    """From pairs of a stand-in mesh that is not hidden and the user's object that it belongs to."""
    sight: Sight = {}
    for stand_in, owner in shown:
        evaluated = stand_in.evaluated_get(graph)
        _add(sight.setdefault(owner, Look()), rigid.surface(evaluated), evaluated.matrix_world)
    return sight


def differences(
    wanted: Mapping[int, Sight], got: Mapping[int, Sight], timeline: Timeline, tolerance: float
) -> list[str]:
    """A note for each object that differs, on its worst sample. Both sides go by sample."""
    worst: dict[Object, tuple[float, str]] = {}
    for sample, sight in wanted.items():
        for obj in sight | got[sample]:
            gap, fault = _compare(sight.get(obj, Look()), got[sample].get(obj, Look()), tolerance)
            if gap > worst.get(obj, (0.0, ""))[0]:
                place = timeline.describe(sample)
                worst[obj] = gap, f'"{obj.name}" differs from the render at {place}: {fault}.'
    return [note for _, note in worst.values()]


def _compare(wanted: Look, got: Look, tolerance: float) -> tuple[float, str]:
    """How bad the difference is, or 0 if there is none, and what it is."""
    if wanted.others:
        return np.inf, f"the clip lacks its {' and '.join(sorted(wanted.others))}"
    if bool(wanted.parts) != bool(got.parts):
        return np.inf, "it is missing" if wanted.parts else "it shows, but should be hidden"
    if not wanted.parts:
        return 0.0, ""
    ours, theirs = np.concatenate(wanted.parts), np.concatenate(got.parts)
    if wanted.faces.total() != got.faces.total() or len(ours) != len(theirs):
        return np.inf, "it has other faces"
    if wanted.faces != got.faces:
        return np.inf, "it has other materials"
    size = float(np.ptp(ours, axis=0).max())
    allowed = max(_TOLERANCE * size, tolerance) + _ROUNDING * float(np.abs(ours).max())
    if len(wanted.parts) > 1:
        # Instances come in no fixed order. Sorted projections never overstate a distance.
        ours, theirs = (np.sort(points @ _DIRECTIONS.T, axis=0) for points in (ours, theirs))
    gap = float(np.abs(ours - theirs).max())
    return (gap, f"it is up to {gap:.2g} units off") if gap > allowed else (0.0, "")


def _surface(evaluated: Any) -> _Surface:
    mesh = evaluated.data if evaluated.type == "MESH" else evaluated.to_mesh()
    faces: Counter[Any] = Counter()
    points = np.empty((0, 3), np.float32)
    if mesh and mesh.polygons:
        materials = materials_of(evaluated) or [None]
        indices = read(mesh.polygons, "material_index", 1, np.int32).clip(0, len(materials) - 1)
        for material, count in zip(materials, np.bincount(indices).tolist(), strict=False):
            faces[material] += count
        points = read(mesh.vertices, "co", 3)[:: 1 + len(mesh.vertices) // _MAX_POINTS]
    if evaluated.type != "MESH":
        evaluated.to_mesh_clear()
    return _Surface(points, faces)


def _add(look: Look, surface: _Surface, world: Any) -> None:
    if surface.faces:
        matrix = np.array([row[:] for row in world], dtype=np.float32)
        look.parts.append(surface.points @ matrix[:3, :3].T + matrix[:3, 3])
        look.faces.update(surface.faces)
