"""Sort a level's objects into those that stand still and those that move, without evaluating."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from bpy.types import Object, Scene

from ...blender.data.bounds import is_plain_mesh
from ...blender.evaluation.dependencies import Trace
from ...core.remarks import remark
from ...framework.notes import listed_names
from .level import can_be_walked_on, has_keyed_visibility

_TIMED_NODES = {"GeometryNodeBake", "GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput"}
# Through these, an object's shape may depend on where it is.
_PLACED_NODES = {"GeometryNodeCollectionInfo", "GeometryNodeObjectInfo", "GeometryNodeSelfObject"}


class Placement(NamedTuple):
    """An object, as it is shown through these collection instances, the outermost first."""

    obj: Object
    instancers: tuple[Object, ...] = ()


@dataclass
class SortedLevel:
    still: list[Object] = field(default_factory=list)
    still_members: list[Placement] = field(default_factory=list)
    """Of the collection instances in which something else moves."""
    moving: list[Placement] = field(default_factory=list)
    deforming: set[Object] = field(default_factory=set)
    """Those of the moving objects whose geometry changes."""


class _MotionTrace(Trace):
    """A quick trace that only tells whether something can change with time.

    Geometry Nodes count only if they read the time or something that moves, as few in a level do.
    """

    def __init__(self, scene: Scene, ignored: Collection[Any]) -> None:
        super().__init__(scene, ignored)
        self._node_users: list[Object] = []

    def modifier(self, obj: Object, modifier: Any) -> None:
        if modifier.type == "PARTICLE_SYSTEM" and _is_still_hair(modifier.particle_system):
            return
        if modifier.type != "NODES":
            super().modifier(obj, modifier)
        elif modifier.node_group:
            self._node_users.append(obj)
            self._node_inputs(modifier)
            self.follow(modifier.node_group, "data")

    def _scene_inputs(self, node_type: str) -> None:
        self.animated |= node_type in _TIMED_NODES
        for obj in self._node_users if node_type in _PLACED_NODES else ():
            self.follow(obj, "transform")

    def _mesh(self, mesh: Any) -> None:
        self.animated |= bool(mesh.animation_data)
        if mesh.shape_keys:
            self.follow(mesh.shape_keys, "data")

    def _walk_weights(self, obj: Any) -> None:
        """Weights cannot be keyed."""


class _Sorter:
    def __init__(
        self,
        scene: Scene,
        ignored: Collection[Any],
        walkers: Sequence[Object],
        left_out: Collection[Object],
    ) -> None:
        self._scene = scene
        self._ignored = ignored
        self._walkers = {(obj, "transform") for obj in walkers}
        self._left_out = left_out
        self.result = SortedLevel()
        self.reacting: list[str] = []

    def add(self, obj: Object, instancers: tuple[Object, ...], *, is_carried: bool) -> None:
        place, shape = (_MotionTrace(self._scene, self._ignored) for _ in range(2))
        place.place(obj)
        if not self._walkers.isdisjoint(place.reads):
            self.reacting.append(obj.name)
            return
        shape.follow(obj, "geometry")
        moves, blinks = is_carried or place.animated, has_keyed_visibility(obj)
        is_instancer = obj.type == "EMPTY" and obj.instance_type == "COLLECTION"
        if shape.animated and is_instancer and not (blinks or obj.hide_viewport):
            # A linked building must not be read whole on every frame for the sake of one door.
            for member in dict.fromkeys(_shown_members(obj.instance_collection)):
                if can_be_walked_on(member) and member not in self._left_out:
                    self.add(member, (*instancers, obj), is_carried=moves)
        elif moves or blinks or shape.animated:
            self.result.moving.append(Placement(obj, instancers))
            self.result.deforming |= {obj} if shape.animated else set()
        elif instancers:
            self.result.still_members.append(Placement(obj, instancers))
        else:
            self.result.still.append(obj)


def sorted_level(
    scene: Scene,
    objects: Sequence[Object],
    ignored: Collection[Any],
    walkers: Sequence[Object],
    left_out: Collection[Object],
) -> SortedLevel:
    """`ignored` are the layers that are switched off. What `left_out` holds is never instanced."""
    sorter = _Sorter(scene, ignored, walkers, left_out)
    for obj in objects:
        if _is_plainly_still(obj):
            sorter.result.still.append(obj)
        else:
            sorter.add(obj, (), is_carried=False)
    if sorter.reacting:
        remark(
            f"What moves in response to the walker does not block it: "
            f"{listed_names(sorter.reacting)}."
        )
    return sorter.result


def _is_plainly_still(obj: Object) -> bool:
    """Most of a large level is, and needs no trace."""
    can_move = obj.parent or obj.animation_data or obj.constraints or obj.rigid_body
    return not can_move and obj.instance_type == "NONE" and is_plain_mesh(obj)


def _is_still_hair(system: Any) -> bool:
    """Such as a lawn or a carpet."""
    return bool(system.settings.type == "HAIR" and not system.use_hair_dynamics)


def _shown_members(collection: Any) -> Iterator[Object]:
    yield from (o for o in collection.objects if not o.hide_viewport or has_keyed_visibility(o))
    for child in collection.children:
        if not child.hide_viewport:
            yield from _shown_members(child)
