"""Read from a rig's constraints and drivers how each sprung bone is moved by those above it."""

from __future__ import annotations

from typing import Any, Literal, TypeAlias

import numpy as np
from bpy.types import Object

from ....blender.animation import drivers, object_layers
from ....blender.animation.keys import all_played_curves
from ....blender.data import bones, references
from ....blender.evaluation.dependencies import Trace
from ....blender.evaluation.pose_sampling import bones_with_animated_settings
from ....core.spring.carriage import Carriage, Curl, Joint
from ..state import SpringData

_Follows: TypeAlias = Literal["WHOLE", "HEAD", "NOTHING"] | None
"""As in `Carriage`, or None if that cannot be predicted."""

# Turning and moving a bone makes no difference to these, in any space.
_ON_SCALE = {"COPY_SCALE", "LIMIT_SCALE", "MAINTAIN_VOLUME"}
_FIXED_SPACES = {"WORLD", "POSE"}
_POSED_PROPERTIES = ("matrix", "head", "tail")


class Rigging:
    def __init__(self, effect: SpringData, sprung: list[Any], anchors: list[Any]) -> None:
        """A `Joint` counts through `sprung`, and then through `anchors`."""
        self._effect, self._rig = effect, effect.settings.obj
        self._sprung = set(sprung)
        self._places = {bone: place for place, bone in reversed([*enumerate(sprung + anchors)])}
        self._switched = bones_with_animated_settings(self._rig)
        curves = [*all_played_curves(self._rig), *drivers.all_on(self._rig)]
        self._animated = {curve.data_path for curve in curves}
        self._reads_rig: dict[Object, bool] = {}
        self._moved: set[str] = set()
        """The bones that the spring moves in any way."""
        self._fed_back: set[str] = set()
        """Those with a driver that reads one of them."""
        self._find_moved()

    def carriage(self, bone: Any, above: Any) -> Carriage | None:
        """`above` is its nearest sprung ancestor, if any. None if the rig is too intricate."""
        path = [bone]
        while above and path[-1].parent != above:
            path.append(path[-1].parent)
        curl = self._curl(bone)
        follows: _Follows = "WHOLE" if above else "NOTHING"
        is_bare = True
        for link in reversed(path):
            constraints = self._constraints(link)[: -1 if curl and link == bone else None]
            # Whatever its constraints say, a connected bone's head stays on its parent's tail.
            is_held = link != bone and link.bone.use_connect and follows != "NOTHING"
            follows = self._passed_on(follows, link, constraints)
            follows = None if is_held and follows == "NOTHING" else follows
            is_bare &= not constraints and link.bone.inherit_scale == "FULL"
        if follows is None or (curl and follows != ("WHOLE" if above else "NOTHING")):
            return None
        return Carriage(follows, is_bare and follows == "WHOLE" and not curl, curl)

    def _passed_on(self, follows: _Follows, bone: Any, constraints: list[Any]) -> _Follows:
        """How the bone follows, given how its parent does."""
        if bone.name in self._fed_back or any(map(self._reads_moved, constraints)):
            return None
        if follows == "HEAD" or (follows == "WHOLE" and bone.name in self._switched):
            follows = None
        elif follows == "WHOLE" and not bone.bone.use_inherit_rotation:
            follows = "HEAD"
        is_local_space_fixed = follows == "NOTHING"
        for constraint in constraints:
            is_fixed = constraint.owner_space in _FIXED_SPACES
            if follows == "NOTHING":
                follows = follows if is_fixed or is_local_space_fixed else None
            elif is_fixed and self._replaces(constraint, "COPY_TRANSFORMS"):
                follows = "NOTHING"
            elif follows and is_fixed and self._replaces(constraint, "COPY_ROTATION"):
                follows = "HEAD" if _copied_axes(constraint).all() else None
            elif constraint.type not in _ON_SCALE:
                is_unaffected = constraint.owner_space == "LOCAL" and follows == "WHOLE"
                follows = follows if is_unaffected else None
        return follows

    def _constraints(self, bone: Any) -> list[Any]:
        """Those that can act on the bone, before any layer of this spring's."""
        found = []
        for constraint in bone.constraints:
            if getattr(constraint, "target", None) == self._effect.host:
                break
            is_off = not (constraint.enabled and constraint.influence)
            is_dead = object_layers.has_lost_its_helper(constraint)
            if not (is_dead or (is_off and not self._is_switched(constraint))):
                found.append(constraint)
        return found

    def _is_switched(self, constraint: Any) -> bool:
        names = "influence", "enabled", "mute"
        return any(constraint.path_from_id(name) in self._animated for name in names)

    def _is_whole(self, constraint: Any, kind: str) -> bool:
        is_on = constraint.influence == 1 and not self._is_switched(constraint)
        return bool(constraint.type == kind and constraint.target and is_on)

    def _replaces(self, constraint: Any, kind: str) -> bool:
        return self._is_whole(constraint, kind) and constraint.mix_mode == "REPLACE"

    def _curl(self, bone: Any) -> Curl | None:
        """The bone's last constraint, if it copies the local rotation of a sprung bone."""
        copy = next(reversed(self._constraints(bone)), None)
        if not (copy and self._is_whole(copy, "COPY_ROTATION") and copy.target == self._rig):
            return None
        target = self._rig.pose.bones.get(copy.subtarget)
        is_local = copy.owner_space == copy.target_space == "LOCAL"
        if not (is_local and target in self._sprung and copy.mix_mode in {"BEFORE", "AFTER"}):
            return None
        owner, source = self._joint(bone), self._joint(target)
        order = bone.rotation_mode if copy.euler_order == "AUTO" else copy.euler_order
        signs = [-1.0 if getattr(copy, f"invert_{axis}") else 1.0 for axis in "xyz"]
        factors = tuple((_copied_axes(copy) * signs).tolist())
        order = order if len(order) == len("XYZ") else "XYZ"
        return owner and source and Curl(owner, source, order, factors, copy.mix_mode == "BEFORE")

    def _joint(self, bone: Any) -> Joint | None:
        is_known = not bone.parent or bone.parent in self._places
        if not (is_known and bone.bone.use_inherit_rotation) or bone.name in self._switched:
            return None
        rest = np.array(bone.bone.matrix_local)[:3, :3]
        if bone.parent:
            rest = np.array(bone.parent.bone.matrix_local)[:3, :3].T @ rest
        return Joint(self._places[bone], self._places.get(bone.parent), rest)

    def _reads_moved(self, constraint: Any) -> bool:
        aims = [
            (getattr(item, pointer, None), getattr(item, name, ""))
            for item in (constraint, *getattr(constraint, "targets", ()))
            for pointer, name in (("target", "subtarget"), ("space_object", "space_subtarget"))
        ]
        others = set(references.targets_of(constraint)) - {self._rig}
        return any(self._is_moved(*aim) for aim in aims) or any(map(self._follows_rig, others))

    def _is_moved(self, obj: Any, bone: str) -> bool:
        if obj == self._rig:
            return bone in self._moved
        return isinstance(obj, Object) and self._follows_rig(obj)

    def _follows_rig(self, obj: Object) -> bool:
        """Whether another object depends on any of the rig's bones."""
        if obj not in self._reads_rig:
            trace = Trace(self._effect.scene)
            trace.follow(obj, "transform")
            trace.follow(obj, "pose" if obj.pose else "geometry")
            self._reads_rig[obj] = (self._rig, "pose") in trace.reads
        return self._reads_rig[obj]

    def _find_moved(self) -> None:
        """Through parents and constraints, and then through IK and drivers, until nothing's new."""
        solved = bones.solved_bones(self._rig)
        driving = [c for c in drivers.all_on(self._rig) if c.data_path.startswith("pose.bones[")]
        new = set(self._sprung)
        while new:
            self._moved |= bones.carried_by(self._rig, new)
            reading = [curve.data_path for curve in driving if self._driver_reads_moved(curve)]
            fed = [b for b in self._rig.pose.bones if reading and _has_any(b, reading)]
            fed += [
                member
                for member, solvers in solved.items()
                if any(self._reads_moved(constraint) for _, constraint in solvers)
            ]
            self._fed_back |= {bone.name for bone in fed}
            new = {bone for bone in fed if bone.name not in self._moved}

    def _driver_reads_moved(self, curve: Any) -> bool:
        for variable in curve.driver.variables:
            for target in variable.targets:
                if variable.type in {"SINGLE_PROP", "CONTEXT_PROP"}:
                    name = target.data_path.rpartition(".")[2]
                    if name.startswith(_POSED_PROPERTIES):
                        return True
                elif self._is_moved(target.id, target.bone_target):
                    return True
        return bool(curve.driver.use_self)


def _has_any(bone: Any, paths: list[str]) -> bool:
    prefix = bone.path_from_id()
    return any(path.startswith(prefix) for path in paths)


def _copied_axes(constraint: Any) -> Any:
    return np.array([getattr(constraint, f"use_{axis}") for axis in "xyz"])
