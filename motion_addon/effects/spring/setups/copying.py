"""Copy a rig's springs to the bones that stand for theirs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from bpy.types import Object, Scene

from ....blender.body import placing
from ....blender.data.membership import in_scene
from ....blender.data.objects import evaluate, require_editable, require_not_in_edit_mode
from ....blender.transaction import Transaction
from ....core.errors import MotionError
from ....core.jobs import Job, nth_of
from ....framework import lifecycle, ordering, staleness
from ....framework.declarations.sizes import scaled_sizes
from ....framework.handle import Effect
from ....framework.libraries.keyed_settings import animated_names
from ....framework.notes import listed_names
from ....framework.protocols import is_muted
from ....framework.storage import record
from ..settings import SpringSettings
from ..state import SpringData
from .colliders import ColliderCopies
from .matching import Matching, Side, side_of

_OPPOSITE = {"POSITIVE": "NEGATIVE", "NEGATIVE": "POSITIVE"}
# The cosine of the angle by which a copied hinge may be off without a note.
_SAME_AXIS = 0.94


class CopiedSprings(NamedTuple):
    effects: list[Effect]
    """The springs that were added or changed."""
    colliders: list[Object]
    """Those that were made."""
    unmatched: list[str]
    """The bones with a spring or a collider that no bone stands for."""
    scale: float
    """What sizes were multiplied by."""
    notes: list[str]


def copy_springs(
    tx: Transaction, scene: Scene, source: Any, target: Any, bone_names: Mapping[str, str]
) -> Job[CopiedSprings]:
    _require_rig(scene, source)
    _require_rig(scene, target)
    if source == target:
        raise MotionError(f'"{source.name}" cannot get its own springs. Choose another rig.')
    springs = _springs_of(scene, source)
    matching = Matching.by_name(source, target, bone_names)
    copier = _Copier(tx, scene, matching)
    for index, spring in enumerate(springs):
        yield from nth_of(copier.copy(spring, spring.settings.bones), index, len(springs))
    return copier.result(f'"{target.name}" has no bone for')


def mirror_springs(
    tx: Transaction, scene: Scene, rig: Any, side: Side | None
) -> Job[CopiedSprings]:
    """From that side, or for None to wherever the twin bones have no spring yet."""
    _require_rig(scene, rig)
    if side not in ("LEFT", "RIGHT", None):
        raise MotionError(f"side must be LEFT, RIGHT or None, not {side!r}.")
    springs = [spring for spring in _springs_of(scene, rig) if spring.settings.bones]
    sprung = {name for spring in springs for name in spring.settings.bones}
    colliders = {obj for spring in springs for obj in spring.settings.colliders if obj}
    carriers = {b.name for c in colliders if c.parent == rig and (b := placing.bone_of(c))}
    known = sprung.intersection(rig.data.bones.keys())
    matching = Matching.by_twins(rig, sorted(known | carriers))
    sides = {name: side_of(rig.data.bones[name]) for name in known}
    copier = _Copier(tx, scene, matching)
    for index, spring in enumerate(springs):
        own = spring.settings.bones
        taken = set(own) if side else sprung
        sided = [name for name in own if sides.get(name) and side in (None, sides[name])]
        if wanted := [name for name in sided if matching.names.get(name) not in taken]:
            # Bones that hang together, or share a spring with the middle, stay in one spring.
            joins = len(wanted) < len(own) or spring.settings.use_links
            yield from nth_of(copier.copy(spring, wanted, joins=joins), index, len(springs))
    return copier.result("The other side has no twin for")


@dataclass
class _Copier:
    tx: Transaction
    scene: Scene
    matching: Matching
    done: list[SpringData] = field(default_factory=list)
    unmatched: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        require_editable(self.matching.target)
        self._colliders = ColliderCopies(self.tx, self.scene, self.matching)
        self._earlier = _springs_on(self.scene, self.matching.target)

    def copy(self, spring: SpringData, bones: Sequence[str], *, joins: bool = False) -> Job[None]:
        """If it `joins`, the spring itself takes the other bones too."""
        matched = [name for name in bones if name in self.matching.names]
        self.unmatched += [name for name in bones if name not in self.matching.names]
        if bones and not matched:
            return
        try:
            record.require_known_format(spring.host)
            staleness.require_inputs(spring)
            with self._colliders.savepoint():
                values = self._values(spring, matched)
                copy = yield from (self._join if joins else self._write)(spring, values)
        except MotionError as error:
            self.notes.append(f'"{spring.host.name}" was not copied. {error}')
        else:
            self.done.append(copy)

    def result(self, no_match: str) -> CopiedSprings:
        """If nothing was copied, this raises the notes as an error."""
        unmatched = list(dict.fromkeys(self.unmatched + self._colliders.unmatched))
        notes = [f"{no_match} {listed_names(unmatched)}."] * bool(unmatched) + self.notes
        if left_out := self._colliders.left_out:
            notes.append(f"The copies go without {listed_names(left_out)}, as that is on no bone.")
        if not self.done:
            raise MotionError(" ".join(notes) or "No spring is on that side alone. Add one first.")
        evaluate(self.scene)
        handles = [Effect(effect, self.scene) for effect in self.done]
        return CopiedSprings(handles, self._colliders.made, unmatched, self.matching.scale, notes)

    def _values(self, spring: SpringData, bones: list[str]) -> dict[str, Any]:
        settings, matching = spring.settings, self.matching
        values = {**settings, **scaled_sizes(settings, matching.scale), "obj": matching.target}
        values["colliders"] = self._colliders.of(settings.colliders)
        values["bones"] = [matching.names[name] for name in bones]
        if bones and settings.hinge != "NONE":
            values |= self._hinge(spring, bones)
        if not bones:
            del values["bones"]
        for name in animated_names(spring.host) & values.keys():
            values[name] = getattr(SpringSettings, name)
            label = settings.specs()[name].label
            self.notes.append(f'The keys or drivers on {label} stay with "{spring.host.name}".')
        return values

    def _hinge(self, spring: SpringData, bones: list[str]) -> dict[str, str]:
        """The same hinge in space, which the other bones may have as another of their axes."""
        old, side = "XYZ".index(spring.settings.hinge), spring.settings.hinge_side
        axes = np.array([self.matching.rotation_axis(name, old) for name in bones])
        sums = (np.abs(axes) if side == "BOTH" else axes).sum(axis=0)
        new = int(np.abs(sums).argmax())
        cosines = np.abs(axes[:, new]) if side == "BOTH" else axes[:, new] * np.sign(sums[new])
        if cosines.min() < _SAME_AXIS:
            self.notes.append(
                f'The bones that got the hinge of "{spring.host.name}" are rolled differently. '
                "Check its axis."
            )
        return {"hinge": "XYZ"[new], "hinge_side": _OPPOSITE[side] if sums[new] < 0 else side}

    def _join(self, spring: SpringData, values: dict[str, Any]) -> Job[SpringData]:
        settings = spring.settings
        if (values["hinge"], values["hinge_side"]) != (settings.hinge, settings.hinge_side):
            self.notes.append(
                f'The hinge of "{spring.host.name}" is not mirrored, as one spring has both sides.'
            )
        lists = ("bones", "colliders")
        changes = {name: list(dict.fromkeys([*settings[name], *values[name]])) for name in lists}
        yield from lifecycle.rebake(self.tx, spring, changes)
        return spring

    def _write(self, spring: SpringData, values: dict[str, Any]) -> Job[SpringData]:
        """A spring that is on just these bones already takes the settings."""
        place = set(values.get("bones", ())), values["data_path"]
        for other in self._earlier:
            if (set(other.settings.bones), other.settings.data_path) == place:
                yield from lifecycle.rebake(self.tx, other, values)
                return other
        kind = record.kind_of(spring.host)
        copy = yield from lifecycle.add(self.tx, kind, self.scene, values)
        if is_muted(spring):
            lifecycle.set_muted(copy, True)
        return copy


def _require_rig(scene: Scene, rig: Any) -> None:
    if not isinstance(rig, Object) or rig.type != "ARMATURE":
        name = f'"{rig.name}"' if isinstance(rig, Object) else repr(rig)
        raise MotionError(f"{name} is no armature object. Choose a character's rig.")
    if not in_scene(scene, [rig]):
        raise MotionError(f'"{rig.name}" is not in the scene "{scene.name}". Link it there first.')
    require_not_in_edit_mode(rig)


def _springs_on(scene: Scene, rig: Object) -> list[SpringData]:
    return [
        effect
        for effect in lifecycle.in_scene(scene)
        if isinstance(effect.settings, SpringSettings) and effect.settings.obj == rig
    ]


def _springs_of(scene: Scene, rig: Object) -> list[SpringData]:
    """In the order in which they must be baked. There is at least one."""
    springs = _springs_on(scene, rig)
    if not springs:
        advice = "Make a library override of it first." if rig.library else "Add some first."
        raise MotionError(f'"{rig.name}" has no springs. {advice}')
    ordered, cycles = ordering.in_dependency_order(springs)
    if cycles:
        raise MotionError(next(iter(cycles.values())))
    return ordered
