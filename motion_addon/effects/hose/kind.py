"""The hose effect."""

from __future__ import annotations

import functools
from collections.abc import Container
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...blender.data import armatures
from ...blender.data.objects import collections_beside, new_object, world_matrix
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, mark_generated, unmark_generated
from ...core.errors import MotionError
from ...core.jobs import Job, finish, subrange
from ...framework.base import Kind
from ...framework.declarations.settings import scene_range_defaults
from ...framework.declarations.specs import object_of
from ...framework.protocols import (
    FollowsClips,
    LeavesTraces,
    Leftover,
    Previews,
    SolvedTogether,
    TranslatesSettings,
)
from ...framework.results.muting import MutableByHiding
from ...framework.storage import record
from . import arc, ends, keyed_length, keying, live, load, partners, rig, simulated
from .inputs import motion_trace, trace_start
from .reports import notes_on
from .settings import HoseSettings
from .skins import link_mesh, profile, skin
from .state import HoseData, HoseState

_SEGMENTS = {"CHAIN": 16, "ROPE": 32, "TRAIL": 32}
_LENGTH_PER_RADIUS = {"CHAIN": 40, "ROPE": 100, "TRAIL": 40}


class Hose(
    Kind[HoseSettings, HoseState],
    MutableByHiding[HoseSettings, HoseState],
    FollowsClips[HoseSettings, HoseState],
    Previews[HoseSettings, HoseState],
    SolvedTogether[HoseSettings, HoseState],
    TranslatesSettings[HoseSettings, HoseState],
    LeavesTraces,
):
    name = "HOSE"
    icon = "LINK_BLEND"
    settings_type = HoseSettings

    def defaults(self, scene: Scene, given: dict[str, Any]) -> dict[str, Any]:
        mode = given.get("mode", "CHAIN")
        values: dict[str, Any] = scene_range_defaults(scene) | {"segments": _SEGMENTS[mode]}
        settings = HoseSettings(**values | given).resolved(scene)
        if (line := ends.drawn_line(scene, settings)) is not None:
            values |= _ends_of(line, settings)
            settings = HoseSettings(**values | given).resolved(scene)
        settings.check_ends()
        length = given.get("length")
        if not length and settings.in_use().load is not None and line is None:
            length = load.drop(ends.route(settings.in_use()), settings.load)
        length = length or finish(ends.fitted_length(scene, settings)) or 1.0
        return {
            **values,
            "length_from": "LENGTH",
            "length": length,
            "radius": length / _LENGTH_PER_RADIUS[mode],
        }

    def initial_state(self, settings: HoseSettings, given: Container[str]) -> HoseState:
        return {"serial": len(bpy.data.objects)}

    def stored_changes(self, effect: HoseData, changes: dict[str, Any]) -> dict[str, Any]:
        length = changes.get("length", effect.settings.length)
        if length != effect.settings.length and keyed_length.is_keyed(effect):
            raise MotionError(
                f'The length of "{effect.host.name}" is animated. Change its keys instead.'
            )
        return changes

    def partners(self, effect: HoseData) -> list[HoseData]:
        return [member for member in partners.group_of(effect) if member is not effect]

    def new_host(self, tx: Transaction, scene: Scene, settings: HoseSettings) -> Object:
        first = ends.route(settings)[0]
        armature = mark_generated(tx.new(bpy.data.armatures.new("Hose")))
        armature.display_type = "STICK"
        host = new_object(tx, "Hose", armature, collections_beside(scene, object_of(first)))
        start = world_matrix(first)[:3, 3] if object_of(first) else first
        host.location = np.nan_to_num(start, posinf=0.0, neginf=0.0).tolist()
        return host

    def trace(self, effect: HoseData) -> Trace:
        trace, settings = motion_trace(effect), effect.settings.in_use()
        trace_start(trace, effect)
        if settings.link:
            link_mesh.trace_link(trace, settings.link)
        if settings.profile:
            profile.trace_profile(trace, settings.profile)
        return trace

    def bake(self, tx: Transaction, effect: HoseData) -> Job[None]:
        ends.make_ends(tx, effect)
        group = partners.group_of(effect)
        _require_no_cycle(group, self.trace(effect))
        load.require_free(effect)
        applied = rig.adopt_applied_transform(effect)
        whole = yield from subrange(ends.with_whole_length(effect), 0.0, 0.0)
        if effect.settings.in_use().is_plain_arc:
            motion = yield from arc.bake(whole, motion_trace(effect))
        else:
            motion = yield from simulated.bake(whole)
        keying.apply(tx, whole, motion, applied)
        load.hang(tx, whole)
        effect.parts = whole.parts
        if not keyed_length.is_keyed(effect):
            effect.settings = whole.settings
        live.forget_drag(effect)

    def set_muted(self, effect: HoseData, muted: bool) -> None:
        super().set_muted(effect, muted)
        for constraint in load.constraints(effect):
            constraint.enabled = not muted

    def leftovers(self, scene: Scene) -> list[Leftover]:
        return load.leftovers(scene)

    def shown_objects(self, effect: HoseData) -> list[Object]:
        return effect.made(skin.SKIN)

    def preview(self, effect: HoseData, graph: Depsgraph) -> None:
        live.preview(effect, graph)

    def notes(self, effect: HoseData) -> list[str]:
        return notes_on(effect)

    def is_intact(self, effect: HoseData) -> bool:
        return rig.is_whole(effect) and keying.has_baked_pose(effect) and load.is_hung(effect)

    def seal(self, effect: HoseData, seal: Seal) -> None:
        """A drag changes the pose without a bake, so `is_intact` checks the unkeyed channels."""
        seal.keys(effect.host, keying.baked_paths(effect))
        seal.add([bone.rotation_mode for bone in armatures.chain_bones(effect.host)])

    def outputs(self, effect: HoseData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "pose")}

    def remove(self, effect: HoseData, keep: set[Object]) -> None:
        live.forget_drag(effect)
        load.release(effect)
        super().remove(effect, keep)

    def to_keyframes(self, tx: Transaction, effect: HoseData) -> Job[None]:
        """The bones already hold plain keys, so they only have to be handed over."""
        yield 1.0
        animation = effect.host.animation_data
        if animation and animation.action:
            tx.on_commit(functools.partial(unmark_generated, animation.action))
        keyed_length.forget(tx, effect)
        load.hand_over(tx, effect)
        tx.on_commit(lambda: record.erase(effect.host))


def _require_no_cycle(group: list[HoseData], trace: Trace) -> None:
    for member in group:
        if (member.host, "pose") in trace.reads:
            raise MotionError(
                f'An input of "{member.host.name}" follows the hose itself, which is a cycle. '
                "Clear that parent or constraint, or choose another."
                if len(group) == 1
                else f'"{member.host.name}" is solved together with a rope that follows it, which '
                "is a cycle. Clear that input, or let only one of them collide with the other."
            )
        carried = member.settings.in_use().load
        if carried is not None and (carried, "transform") in trace.reads:
            raise MotionError(
                f'"{member.host.name}" depends on its own load "{carried.name}", which is a '
                "cycle. Do not use the load as an end or a collider, or as the parent of one."
            )


def _ends_of(line: Any, settings: HoseSettings) -> dict[str, Any]:
    """The ends that the mode requires, taken from the ends of the starting shape."""
    optional = {"TRAIL": "anchor", "ROPE": "target"}.get(settings.mode)
    places = {"anchor": tuple(line[0].tolist()), "target": tuple(line[-1].tolist())}
    return {name: place for name, place in places.items() if name != optional}
