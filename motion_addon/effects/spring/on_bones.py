"""A spring on chains of bones."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import bpy
from bpy.types import ID, Object, Scene

from ...blender.animation import bone_layers, flatten, library_layers, object_layers
from ...blender.body import placing
from ...blender.data.membership import still_in_scenes
from ...blender.data.objects import delete_objects, require_editable, require_not_in_edit_mode
from ...blender.data.timeline import frames_per_second, scene_range
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction
from ...core.errors import MotionError
from ...core.jobs import Job
from ...framework.environment import trace_environment
from ...framework.protocols import DropsInputs, Duplicable, MutableByConstraints, ReadsNames
from ...framework.results import duplicates
from ...framework.storage import origin, record
from .base import SpringKind, trace_influence
from .bones import chains
from .bones.rods import default_sizes, trace_rods
from .inherited import InheritableSpring, remark_on_library_influence
from .settings import SpringSettings
from .state import SpringData, SpringState


class BoneSpring(
    SpringKind,
    InheritableSpring,
    MutableByConstraints[SpringSettings, SpringState],
    Duplicable[SpringSettings, SpringState],
    ReadsNames[SpringSettings, SpringState],
    DropsInputs[SpringSettings, SpringState],
):
    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        rig = given["obj"]
        sizes = default_sizes(rig, _pose_bones(rig, given["bones"]))
        return {**super().defaults(scene, given), **sizes, "use_flesh": False, "wind": 1.0}

    def new_host(self, tx: Transaction, scene: Scene, settings: SpringSettings) -> Object:
        _require_springable(settings.obj, _pose_bones(settings.obj, settings.bones), None)
        chains.check_size(settings)
        slots = bone_layers.new_slots(tx, f"{settings.obj.name} {self.label}", len(settings.bones))
        return object_layers.new_helper(tx, scene, settings.obj, self.label, slots)

    def with_current_names(self, effect: SpringData) -> SpringSettings:
        """Renamed bones are found by their constraints, each of which names its slot."""
        if origin.is_inherited(effect.host):
            return effect.settings
        names_by_slot: dict[str, list[str]] = {}
        for bone, layer in bone_layers.layers_reading(effect.settings.obj, effect.host):
            names_by_slot.setdefault(layer.subtarget, []).append(bone.name)
        # After Separate, the slots no longer go by a bone's place in the list.
        if set(effect.settings.bones) <= {n for names in names_by_slot.values() for n in names}:
            return effect.settings
        names = []
        for index, name in enumerate(effect.settings.bones):
            readers = names_by_slot.get(bone_layers.slot_name(index), [name])
            names.append(name if name in readers else readers[0])
        return replace(effect.settings, bones=tuple(dict.fromkeys(names)))

    def missing_names(self, effect: SpringData) -> dict[str, list[str]]:
        rig = effect.settings.obj
        known = set(rig.data.bones.keys())
        return {"bones": [f"{rig.name}: {n}" for n in effect.settings.bones if n not in known]}

    def without_missing(self, effect: SpringData) -> dict[str, Any]:
        rig = effect.settings.obj
        return {"bones": [n for n in effect.settings.bones if n in rig.data.bones]} if rig else {}

    def constraints(self, effect: SpringData) -> list[Any]:
        return [layer for _, layer in bone_layers.layers_reading(effect.settings.obj, effect.host)]

    def is_muted(self, effect: SpringData) -> bool:
        """One layer that is on settles it, without a search through a large rig."""
        pose = getattr(effect.settings.obj, "pose", None)
        first = pose and pose.bones.get(effect.settings.bones[0])
        layer = first and object_layers.layer_from(first, effect.host)
        return not (layer and layer.enabled) and super().is_muted(effect)

    def trace(self, effect: SpringData) -> Trace:
        """It ignores the spring's own layers, and other springs that its bones do not depend on.

        Two springs that both collide with the rig's skin would otherwise read each other.
        Constraints that the user has put after a layer are left out too, as they still apply.
        """
        rig = effect.settings.obj
        layers = [layer for _, layer in bone_layers.layered_bones(rig)]
        own = [layer for layer in layers if layer.target == effect.host]
        later = [other for layer in own for other in object_layers.constraints_after(layer)]
        trace = Trace(effect.scene, own + later + library_layers.switched_off(rig))
        for name in effect.settings.bones:
            trace.place((rig, name))
        trace.ignored.update(layer for layer in layers if (layer.target, "pose") not in trace.reads)
        trace.add(frames_per_second(effect.scene), scene_range(effect.scene))
        trace_rods(trace, effect)
        trace_environment(trace, effect.scene, effect.settings)
        trace_influence(trace, effect)
        return trace

    def bake(self, tx: Transaction, effect: SpringData) -> Job[None]:
        settings = effect.settings
        sprung = _pose_bones(settings.obj, settings.bones)
        _require_springable(settings.obj, sprung, effect.host)
        chains.check_size(settings)
        remark_on_library_influence(effect)
        planned = yield from chains.plan(effect, sprung, self.trace(effect))
        bone_layers.write_layers(tx, effect.host, planned, self.name, repeats=settings.loop)

    def is_intact(self, effect: SpringData) -> bool:
        attached = [
            bone for bone, _ in bone_layers.layers_reading(effect.settings.obj, effect.host)
        ]
        return (
            sorted(bone.name for bone in attached) == sorted(effect.settings.bones)
            and all(map(object_layers.is_in_order, attached))
            and bone_layers.has_slots(effect.host, len(attached))
        )

    def seal(self, effect: SpringData, seal: Seal) -> None:
        bone_layers.seal_layers(seal, effect.settings.obj, effect.host)

    def outputs(self, effect: SpringData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "pose")}

    def duplicate_settings(self, effect: SpringData, users: set[ID]) -> list[SpringSettings]:
        rig = effect.settings.obj
        readers = bone_layers.rigs_reading(effect.host, users - {rig})
        present = still_in_scenes([rig, *readers]) if readers else set()
        others = [reader for reader in readers if reader in present]
        if others and not (rig in present and _has_any_bone(rig, effect.settings.bones)):
            self._follow_bones(effect, others.pop(0))
        return [self._settings_on(effect, other) for other in others]

    def _follow_bones(self, effect: SpringData, rig: Object) -> None:
        """Join or Separate has moved all the bones to this rig, so the spring moves there too."""
        effect.settings = self._settings_on(effect, rig)
        record.save(effect)
        duplicates.notify_listeners()

    def _settings_on(self, effect: SpringData, rig: Object) -> SpringSettings:
        """For the bones of another rig that read the helper, which may be only some of them."""
        layers = bone_layers.layers_reading(rig, effect.host)
        layers.sort(key=lambda pair: (len(pair[1].subtarget), pair[1].subtarget))
        names = tuple(dict.fromkeys(bone.name for bone, _ in layers))
        colliders = placing.on_duplicate(effect.settings.colliders, effect.settings.obj, rig)
        return replace(effect.settings, obj=rig, bones=names, colliders=colliders)

    def rewire(self, copy: SpringData, old_host: Object) -> None:
        for _, layer in bone_layers.layers_reading(copy.settings.obj, old_host):
            layer.target = copy.host

    def remove(self, effect: SpringData, keep: set[Object]) -> None:
        users = bpy.data.user_map(subset=[effect.host])[effect.host]
        rigs = bone_layers.rigs_reading(effect.host, users)
        # Join leaves the rig that it has emptied in Edit Mode for good, and in no scene.
        for rig in still_in_scenes([effect.settings.obj, *rigs]):
            require_not_in_edit_mode(rig)
        if effect.settings.obj:
            require_editable(effect.settings.obj)
        for rig in rigs:
            bone_layers.remove_layers(rig, effect.host)
        delete_objects([effect.host])

    def to_keyframes(self, tx: Transaction, effect: SpringData) -> Job[None]:
        rig = effect.settings.obj
        sprung = _pose_bones(rig, effect.settings.bones)
        plans = yield from flatten.plan_bone_keys(effect.scene, rig, sprung, effect.host)
        flatten.write_keys(tx, rig, dict(zip(sprung, plans, strict=True)))
        tx.on_commit(lambda: self.remove(effect, set()))


def _has_any_bone(rig: Any, names: tuple[str, ...]) -> bool:
    return any(name in rig.data.bones for name in names)


def _pose_bones(rig: Any, names: tuple[str, ...]) -> list[Any]:
    if getattr(rig, "type", None) != "ARMATURE" or not isinstance(rig, Object):
        raise MotionError(f'"{rig.name}" is no armature object, so it has no bones to spring.')
    require_not_in_edit_mode(rig)
    pose: Any = rig.pose
    for name in names:
        if name not in pose.bones:
            raise MotionError(f'"{rig.name}" has no bone {name!r}. Choose another.')
    return [pose.bones[name] for name in names]


def _require_springable(rig: Object, sprung: list[Any], host: Object | None) -> None:
    require_editable(rig)
    for bone in sprung:
        if any(layer.target != host for layer in object_layers.layers_on(bone)):
            raise MotionError(
                f'The bone "{bone.name}" already has a spring. Edit or remove that one.'
            )
