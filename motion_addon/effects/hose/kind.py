"""The hose effect."""

from __future__ import annotations

import functools
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ...blender.data import armatures
from ...blender.data.objects import collections_beside, new_object, world_matrix
from ...blender.data.timeline import frames_per_second
from ...blender.evaluation.dependencies import Aspect, Trace
from ...blender.evaluation.seal import Seal
from ...blender.transaction import Transaction, mark_generated, unmark_generated
from ...core.errors import MotionError
from ...core.jobs import Job, finish, subrange
from ...framework.base import Kind
from ...framework.declarations.settings import scene_range_defaults
from ...framework.declarations.specs import object_of
from ...framework.environment import trace_environment
from ...framework.notes import listed_frames, seam_notes
from ...framework.protocols import Previews
from ...framework.results.muting import MutableByHiding
from ...framework.storage import record
from . import arc, ends, keying, link_mesh, live, rig, simulated, skin
from .settings import HoseSettings
from .state import HoseData, HoseState

_SEGMENTS = {"CHAIN": 16, "ROPE": 32, "TRAIL": 32}
_LENGTH_PER_RADIUS = {"CHAIN": 40, "ROPE": 100, "TRAIL": 40}


class Hose(
    Kind[HoseSettings, HoseState],
    MutableByHiding[HoseSettings, HoseState],
    Previews[HoseSettings, HoseState],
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
        length = given.get("length") or finish(ends.fitted_length(scene, settings)) or 1.0
        return {
            **values,
            "length_from": "LENGTH",
            "length": length,
            "radius": length / _LENGTH_PER_RADIUS[mode],
        }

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
        if settings.shape:
            trace.place(settings.shape)
            trace.follow(settings.shape, "geometry")
        if settings.link:
            link_mesh.trace_link(trace, settings.link)
        return trace

    def bake(self, tx: Transaction, effect: HoseData) -> Job[None]:
        ends.make_ends(tx, effect)
        host = effect.host
        if (host, "pose") in self.trace(effect).reads:
            raise MotionError(
                f'An input of "{host.name}" follows the hose itself, which is a cycle. '
                "Clear that parent or constraint, or choose another."
            )
        applied = rig.adopt_applied_transform(effect)
        source = effect.settings.length_from
        if source == "SLACK" or (source == "SHAPE" and effect.settings.shape):
            scale = float(np.cbrt(abs(np.linalg.det(np.nan_to_num(world_matrix(host)))))) or 1.0
            fitting = ends.fitted_length(effect.scene, effect.settings, scale)
            length = yield from subrange(fitting, 0.0, 0.0)
            effect.settings = replace(effect.settings, length=length or effect.settings.length)
        solve = arc.bake if effect.settings.in_use().is_plain_arc else simulated.bake
        motion = yield from solve(effect, motion_trace(effect))
        keying.apply(tx, effect, motion, applied)
        live.forget_drag(effect)

    def shown_objects(self, effect: HoseData) -> list[Object]:
        return effect.made(skin.SKIN)

    def preview(self, effect: HoseData, graph: Depsgraph) -> None:
        live.preview(effect, graph)

    def notes(self, effect: HoseData) -> list[str]:
        report, notes = effect.state.get("report", {}), []
        if report.get("blocked"):
            notes.append("It starts through a collider. Give it a shape that leads around.")
        if taut := report.get("taut"):
            notes.append(
                f"It is pulled past its length at {listed_frames(taut)}, and stretches by up to "
                f"{report['stretch']:.1%}. Lengthen it."
            )
        if short := report.get("short"):
            notes.append(f"It cannot reach the target at {listed_frames(short)}.")
        if effect.settings.mode == "TRAIL" and effect.settings.colliders:
            notes.append("A trail goes where its head went, so it ignores the colliders.")
        if effect.settings.mode == "TRAIL" and not effect.state.get("keyed"):
            notes.append("Nothing moves yet. Animate its target, or click Puppet and steer it.")
        return notes + seam_notes(report, effect.settings.length)

    def is_intact(self, effect: HoseData) -> bool:
        return rig.is_whole(effect) and keying.has_baked_pose(effect)

    def seal(self, effect: HoseData, seal: Seal) -> None:
        """A drag changes the pose without a bake, so `is_intact` checks the unkeyed channels."""
        seal.keys(effect.host, keying.baked_paths(effect))
        seal.add([bone.rotation_mode for bone in armatures.chain_bones(effect.host)])

    def outputs(self, effect: HoseData) -> set[tuple[ID, Aspect]]:
        return {(effect.host, "pose")}

    def remove(self, effect: HoseData, keep: set[Object]) -> None:
        live.forget_drag(effect)
        super().remove(effect, keep)

    def to_keyframes(self, tx: Transaction, effect: HoseData) -> Job[None]:
        """The bones already hold plain keys, so they only have to be handed over."""
        yield 1.0
        animation = effect.host.animation_data
        if animation and animation.action:
            tx.on_commit(functools.partial(unmark_generated, animation.action))
        tx.on_commit(lambda: record.erase(effect.host))


def motion_trace(effect: HoseData) -> Trace:
    """The inputs that are read at every frame, unlike the starting shape and the link."""
    trace, settings = Trace(effect.scene), effect.settings.in_use()
    for place in (effect.host, *ends.route(settings)):
        trace.place(place)
    if not settings.is_plain_arc:
        trace.add(frames_per_second(effect.scene))
        trace_environment(trace, effect.scene, settings)
    return trace


def _ends_of(line: Any, settings: HoseSettings) -> dict[str, Any]:
    """The ends that the mode requires, taken from the ends of the starting shape."""
    optional = {"TRAIL": "anchor", "ROPE": "target"}.get(settings.mode)
    places = {"anchor": tuple(line[0].tolist()), "target": tuple(line[-1].tolist())}
    return {name: place for name, place in places.items() if name != optional}
