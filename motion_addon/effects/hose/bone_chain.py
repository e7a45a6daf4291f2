"""Rebuild a hose's bones in place, keeping the user's own bones and what they set on any bone.

The work is done on a copy of the armature data, so a rollback only has to swap the old data back.
"""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from mathutils import Matrix

from ...blender.animation import drivers, object_layers
from ...blender.data import armatures
from ...blender.data.bone_settings import BoneSettings, read_settings, write_settings
from ...blender.transaction import Transaction
from ...core.hose.segment_map import SegmentMap
from ...framework.notes import listed_names
from .bone_names import replace_data
from .state import HoseData


class OldBone(NamedTuple):
    name: str
    rest: Matrix
    length: float
    is_pinned: bool
    """Whether attachments stay with it, even if another new bone is nearer to their place."""


class Spot(NamedTuple):
    """Where on the new chain something goes."""

    bone: str
    fraction: float
    """From the bone's head to its tail. It can be outside 0 to 1 for a pinned bone."""
    shift: float
    """What to add to a distance along the old bone, to get the one along the new bone."""
    rest_shift: float
    """The same for a distance along the whole chain at rest."""


@dataclass
class ChainChange:
    """How the old chain maps to the new one. Only its own bones' names may be asked about."""

    old: list[OldBone]
    old_link: float
    """The length that each old bone should have had, whatever the user has done to it since."""
    names: list[str]
    link: float
    riders: dict[str, float] = field(default_factory=dict)
    """The user's bones that hang from the chain, and how far each moved along it at rest."""

    def __post_init__(self) -> None:
        self.segments = SegmentMap(len(self.old), len(self.names))
        self.indices = {bone.name: index for index, bone in enumerate(self.old)}

    def __contains__(self, name: str) -> bool:
        return name in self.indices

    def counterpart(self, name: str) -> str:
        return self.names[self.segments.counterpart(self.indices[name])]

    def renames(self) -> dict[str, str]:
        """The counterpart of each old bone. Of those that fold into one, the nearest is first."""
        pairs = zip(self.names, self.segments.predecessors(), strict=True)
        return {self.old[index].name: name for name, olds in pairs for index in olds}

    def at_head(self, name: str) -> str:
        """The bone for something that reads a bone's head and has no offset."""
        index = self.indices[name]
        if self.old[index].is_pinned:
            return self.counterpart(name)
        return self.names[self.segments.nearest_start(index)]

    def at_fraction(self, name: str, fraction: float) -> Spot:
        """What lies beyond either end of the old bone keeps its distance from that end."""
        index, segments = self.indices[name], self.segments
        old = self.old[index]
        fraction = min(max(fraction, 0.0), 1.0)
        new = segments.counterpart(index) if old.is_pinned else segments.containing(index, fraction)
        position = segments.position(index, fraction)
        return Spot(
            self.names[new],
            position - new,
            (position - new) * self.link - fraction * old.length,
            position * self.link - (index + fraction) * self.old_link,
        )

    def at_distance(self, name: str, distance: float) -> Spot:
        """For something at this distance along the old bone, from its head."""
        return self.at_fraction(name, distance / self.length_of(name))

    def at_rest(self, name: str, distance: float) -> Spot:
        """For something at this distance along the whole chain at rest."""
        return self.at_fraction(name, distance / self.old_link - self.indices[name])

    def length_of(self, name: str) -> float:
        return self.old[self.indices[name]].length


def along_y(distance: float) -> Matrix:
    return Matrix.Translation((0.0, distance, 0.0))


def plan(effect: HoseData, applied_scale: float) -> ChainChange:
    settings = effect.settings
    count, length = effect.state.get("bones", (0, 0.0))
    old_link = applied_scale * length / max(count, 1)
    old = _old_bones(effect.host, count, old_link)
    armature: Any = effect.host.data
    taken = set(armature.bones.keys()) - {bone.name for bone in old}
    names = _new_names(old, settings.segments, taken)
    return ChainChange(old, old_link, names, settings.length / settings.segments)


def rebuild(tx: Transaction, effect: HoseData, change: ChainChange, *, stretchy: bool) -> None:
    host: Any = effect.host
    is_renumbered = [bone.name for bone in change.old] != change.names
    moving = change.indices if is_renumbered else {}
    armature = tx.new(host.data.copy())
    with _left_alone(armature), armatures.edit_bones(armature) as bones:
        riders = _detach_riders(bones, change)
        old_settings = _settings_of(bones, moving)
        _replace_bones(bones, change)
        _write_all(bones, _inherited(change, old_settings))
        armatures.lay_out_chain(bones, change.names, effect.settings.length, stretchy=stretchy)
        for attach in riders:
            attach()
    old_pose = _settings_of(host.pose.bones, moving) if moving else {}
    pose = {}
    if moving:
        _report_losses(tx, change, old_settings, old_pose)
        pose = _inherited(change, _with_one_layer_each(host, change, old_pose))
    # Blender matches pose bones to the new data by name, and frees those whose names are gone.
    with _drivers_set_aside(tx, host):
        if old_pose:
            tx.on_rollback(lambda: _write_all(host.pose.bones, old_pose))
        replace_data(tx, host, armature)
        _write_all(host.pose.bones, pose)


@contextmanager
def _left_alone(armature: Any) -> Iterator[None]:
    """No edit is mirrored, and no driver is marked as broken while its bone is missing."""
    with Transaction(is_trial=True) as switches:
        switches.set(armature, "use_mirror_x", False)
        for curve in drivers.all_on(armature):
            switches.set(curve, "mute", True)
        yield


@contextmanager
def _drivers_set_aside(tx: Transaction, host: Any) -> Iterator[None]:
    """Blender deletes a pose bone's or a constraint's drivers with it, so they point elsewhere.

    The same holds while a rollback undoes what was done in this block.
    """
    paths = [(curve, curve.data_path) for curve in drivers.all_on(host)]

    def point(*, away: bool) -> None:
        for curve, path in paths:
            curve.data_path = '["motion_unused"]' if away else path

    tx.on_rollback(lambda: point(away=False))
    point(away=True)
    yield
    point(away=False)
    tx.on_rollback(lambda: point(away=True))


def _old_bones(host: Any, count: int, link: float) -> list[OldBone]:
    """A deleted bone is listed as it was made, since other data may still name it."""
    present = armatures.bones_by_segment(host)
    in_chain = {bone.name for index, bone in present.items() if index < count}
    old = []
    for index in range(count):
        name = present[index].name if index in present else armatures.segment_name(index)
        if index not in present and name in in_chain:
            name += ".001"
        bone = host.data.bones.get(name)
        is_pinned = index in {0, count - 1} or not armatures.has_default_name(name, index)
        if bone:
            is_pinned |= bone.use_relative_parent
            old.append(OldBone(name, bone.matrix_local.copy(), bone.length, is_pinned))
        else:
            old.append(OldBone(name, along_y(index * link), link, is_pinned))
    return old


def _given_names(old: list[OldBone], indices: list[int]) -> list[str]:
    return [old[i].name for i in indices if not armatures.has_default_name(old[i].name, i)]


def _new_names(old: list[OldBone], count: int, taken: set[str]) -> list[str]:
    """The user's names stay. The default names are numbered again."""
    if len(old) == count:
        return [bone.name for bone in old]
    predecessors = SegmentMap(len(old), count).predecessors() if old else [[]] * count
    given = [_given_names(old, indices)[:1] for indices in predecessors]
    taken = taken.union(*given)
    names = []
    for index, own in enumerate(given):
        default = armatures.segment_name(index)
        numbered = (f"{default}.{number:03}" for number in itertools.count(1))
        free = (name for name in itertools.chain([default], numbered) if name not in taken)
        names.append(own[0] if own else next(free))
    return names


def _detach_riders(bones: Any, change: ChainChange) -> list[Callable[[], None]]:
    """Take the user's bones off the chain. The returned functions put them on the new one."""
    children: dict[str, list[Any]] = {}
    for bone in bones:
        if bone.parent and bone.name not in change:
            children.setdefault(bone.parent.name, []).append(bone)

    def attach(family: list[Any], spot: Spot, move: Matrix, was_connected: bool) -> None:
        wanted = [(bone.use_connect, move @ bone.matrix) for bone in family]
        for bone in family:
            bone.use_connect = False
        for bone, (_, matrix) in zip(family, wanted, strict=True):
            bone.matrix = matrix
        family[0].parent = bones[spot.bone]
        for bone, (is_connected, _) in zip(family, wanted, strict=True):
            bone.use_connect = is_connected
        family[0].use_connect = was_connected and bool(np.isclose(spot.fraction, 1.0, atol=1e-4))

    attachers: list[Callable[[], None]] = []
    for old in change.old:
        for rider in children.get(old.name, ()):
            family = [rider]
            for member in family:
                family += children.get(member.name, ())
            to_bone = old.rest.inverted()
            spot = change.at_distance(old.name, (to_bone @ rider.head).y)
            head = change.names.index(spot.bone) * change.link
            move = along_y(head + spot.shift) @ to_bone
            attachers.append(functools.partial(attach, family, spot, move, rider.use_connect))
            change.riders |= {member.name: spot.rest_shift for member in family}
            rider.use_connect = False
            rider.parent = None
    return attachers


def _replace_bones(bones: Any, change: ChainChange) -> None:
    """Add and delete bones until the new names are there. A name that stays keeps its bone."""
    old_root = bones.get(change.old[0].name) if change.old else None
    above = old_root.parent if old_root else None
    if above and above.name in change:
        above = None
    kept = set(change.names)
    for bone in [bone for bone in bones if bone.name in change and bone.name not in kept]:
        bones.remove(bone)
    present = set(bones.keys())
    for name in change.names:
        if name not in present:
            bones.new(name).tail = (0.0, change.link, 0.0)
    root = bones[change.names[0]]
    root.use_connect = False
    root.parent = above


def _settings_of(bones: Any, names: Iterable[str]) -> dict[str, BoneSettings]:
    wanted = set(names)
    return {bone.name: read_settings(bone) for bone in bones if bone.name in wanted}


def _write_all(bones: Any, settings: dict[str, BoneSettings]) -> None:
    for bone in bones:
        if bone.name in settings and read_settings(bone) != settings[bone.name]:
            write_settings(bone, settings[bone.name], bones)


def _inherited(change: ChainChange, old: dict[str, BoneSettings]) -> dict[str, BoneSettings]:
    """By new name. A bone that succeeds none looks like the one that was in its place."""
    if not old:
        return {}
    inherited = {}
    for index, olds in enumerate(change.segments.predecessors()):
        merging = [old[change.old[i].name] for i in olds if change.old[i].name in old]
        origin = old.get(change.old[change.segments.origin(index)].name)
        if merging:
            inherited[change.names[index]] = functools.reduce(BoneSettings.merged, merging)
        elif origin:
            plain = origin.appearance()
            if "location" in origin.values:
                # The name may have been another bone's, whose pose would otherwise stay.
                plain.values.update(location=(0.0, 0.0, 0.0), scale=(1.0, 1.0, 1.0))
            inherited[change.names[index]] = plain
    return inherited


def _with_one_layer_each(
    host: Any, change: ChainChange, pose: dict[str, BoneSettings]
) -> dict[str, BoneSettings]:
    """A bone takes only one effect's layer, so of the bones that fold into one, the first wins."""
    result = dict(pose)
    layered = set()
    for name, counterpart in change.renames().items():
        bone = host.pose.bones[name] if name in pose and pose[name].constraints else None
        layers = {layer.name for layer in object_layers.layers_on(bone)} if bone else set()
        if layers and counterpart in layered:
            others = tuple(c for c in pose[name].constraints if c.name not in layers)
            result[name] = replace(pose[name], constraints=others)
        if layers:
            layered.add(counterpart)
    return result


def _report_losses(tx: Transaction, change: ChainChange, *levels: dict[str, BoneSettings]) -> None:
    """Bones that fold into one can only have one name, and one value for a custom property."""
    names, properties = [], set()
    for olds in change.segments.predecessors():
        names += _given_names(change.old, olds)[1:]
        for level in levels:
            folded = [level[change.old[i].name] for i in olds if change.old[i].name in level]
            for first, second in itertools.combinations([s for s in folded if s.custom], 2):
                properties.update(first.conflicts(second))
    properties.discard(armatures.SEGMENT)
    if names:
        tx.discard(f"your names for bones that are merged with others ({listed_names(names)})")
    if properties:
        tx.discard(f"values of {listed_names(sorted(properties))} on bones that are merged")
