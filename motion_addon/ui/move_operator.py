"""What the UI of all moves shares: the base of the operators that add them, and their timing."""

from __future__ import annotations

import math
from typing import Any

import bpy
from bpy.types import Object, Scene

from .. import api
from ..blender.animation import object_layers
from ..blender.data.objects import children_by_parent
from ..blender.data.timeline import frames_per_second, time_stretch
from ..blender.evaluation.dependencies import Trace
from ..core.jobs import Job
from ..effects.registry import KINDS
from ..framework import health, protocols
from ..framework.declarations.specs import LAST_FRAME
from ..framework.moves import starts, timing
from ..framework.moves.kind import HAND, MoveKind, hand_of, next_free_frame
from ..framework.moves.sequence import SHIFT, SPEED, sequence_of
from ..framework.storage import record
from .add_operator import AddOperator, require_selection
from .adding.click import Click, play_hint
from .adding.move_timing import fitted_timing
from .edit_operators import EffectOperator, chosen_effect, effect_id_property
from .job_operator import JobOperator

# By effect id: the fingerprint of the last bake, how many objects it had, and its state.
_baked: dict[str, tuple[str, int, Any]] = {}
# An empty among fewer objects is more likely meant to move too.
_MIN_IN_WAVE = 4


class MoveOperator(AddOperator):
    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        source = self._wave_source(context)
        times = fitted_timing(KINDS[self.effect], context.scene, click, given | source)
        return times | source | {"use_timing_keys": True}

    def announce(self, effect: api.Effect) -> None:
        if not self.click(bpy.context):
            return
        settings = effect.settings
        hint = play_hint(settings.frame_start)
        if source := settings.trigger or settings.origin:
            hint = f'"{source.name}" is the {"trigger" if settings.trigger else "origin"}. {hint}'
        self.report({"INFO"}, hint)

    def objects_to_move(self, context: Any, wanted: str) -> list[Object]:
        """The selection, with an owner such as a move's replaced by the objects that it offers.

        Adding a move selects its owner, so this lets the user press one button after another.
        """
        objects: list[Object] = []
        source = self._wave_source(context).values()
        for obj in require_selection(context, wanted):
            if obj in source:
                continue
            if record.is_host(obj) and isinstance(record.kind_of(obj), protocols.OffersObjects):
                objects += protocols.offered(record.load(obj, context.scene))
            else:
                objects.append(obj)
        return list(dict.fromkeys(objects))

    def _wave_source(self, context: Any) -> dict[str, Object]:
        """At a click, one bare empty among other objects is the trigger, or if still the origin."""
        properties: Any = self.properties
        if not self.click(context) or getattr(properties, "layout", "") == "TARGETS":
            return {}
        selected = context.selected_objects
        empties = [o for o in selected if o.type == "EMPTY" and not record.is_host(o)]
        bare = [o for o in empties if o.instance_type == "NONE"]
        parents = children_by_parent() if bare else {}
        bare = [obj for obj in bare if obj not in parents]
        is_group = len(selected) > _MIN_IN_WAVE or any(map(record.is_host, selected))
        if len(bare) != 1 or not is_group:
            return {}
        trace = Trace(context.scene)
        trace.place(bare[0])
        return {"trigger" if trace.animated else "origin": bare[0]}

    def timed_inputs(self, context: Any, objects: list[Object]) -> dict[str, Any]:
        """The objects of a new move, and a start frame after their earlier moves.

        If the objects are exactly one hand of a deal, the move gets all of that deal's objects and
        the hand's number instead. It then still moves that hand after the deal has been changed.
        """
        start = next_free_frame(objects, context.scene.frame_current)
        hands = {hand_of(obj, start) for obj in objects}
        hand = hands.pop() if len(hands) == 1 else 0
        for effect in api.effects(scene=context.scene):
            kind = KINDS[effect.kind]
            if not (hand and isinstance(kind, MoveKind) and kind.deals_hands):
                continue
            dealt = effect.settings.objects
            if all(dealt) and {obj for obj in dealt if hand_of(obj, start) == hand} == set(objects):
                moves = [move for obj in dealt for move in object_layers.moves_on(obj)]
                last = max(object_layers.end_of(move) for move in moves if HAND in move.target)
                return {"objects": dealt, "frame_start": max(start, math.ceil(last)), "hand": hand}
        return {"objects": objects, "frame_start": start}


class MOTION_OT_retime(JobOperator):
    """Speed up, slow down or shift this move, and every move that shares objects with it"""

    bl_idname = "motion.retime"
    bl_label = "Retime Sequence"

    def invoke(self, context: Any, event: Any) -> set[Any]:
        return set(context.window_manager.invoke_props_dialog(self))

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        effect = _chosen_move(context, properties.effect_id)
        moves = yield from effect.retime_in_steps(properties.speed, shift=properties.shift)
        self.report({"INFO"}, f"Moves retimed: {len(moves)}")


MOTION_OT_retime.__annotations__ = {
    "effect_id": effect_id_property(),
    "speed": SPEED.property(
        name=SPEED.label, description=SPEED.description, default=1.0, options={"SKIP_SAVE"}
    ),
    "shift": SHIFT.property(
        name=SHIFT.label, description=SHIFT.description, step=100, options={"SKIP_SAVE"}
    ),
}


class MOTION_OT_extend_scene(EffectOperator):
    """Lengthen the scene until this move, and every move that shares objects with it, has ended"""

    bl_idname = "motion.extend_scene"
    bl_label = "Extend Scene"

    def job(self, context: Any) -> Job[None]:
        yield 0.0
        scene = context.scene
        moves = sequence_of(record.load(_chosen_move(context, self.effect_id).owner, scene))
        end = max(timing.span_of(move, timing.plan_for(move).settings).end for move in moves)
        scene.frame_end = max(scene.frame_end, _scene_frame(scene, end))


def _chosen_move(context: Any, effect_id: str) -> api.Effect:
    move_kinds = [name for name, kind in KINDS.items() if isinstance(kind, MoveKind)]
    return chosen_effect(context, effect_id, *move_kinds)


def _scene_frame(scene: Scene, frame: float) -> int:
    """The first whole frame of the scene that shows this frame of animation."""
    return min(math.ceil(round(frame / time_stretch(scene), 3)), LAST_FRAME)


def _end_frame(host: Object, scene: Scene) -> float:
    """By the panel's values. Counting the objects is too slow for each redraw, so it is cached."""
    stored, group = record.of(host), record.settings_group(host)
    kind: Any = record.kind_of(host)
    state: Any
    fingerprint, count, state = _baked.get(stored.id, (None, 0, {}))
    if fingerprint != stored.fingerprint:
        move = record.load(host, scene)
        count, state = len(health.ask(kind.chosen, move, [])), move.state
        _baked[stored.id] = stored.fingerprint, count, state
    values = {name: getattr(group, name) for name in kind.settings_type.plain_specs()}
    settings = kind.settings_type(**values).resolved(scene)
    queued = starts.count(settings, state, count)
    return float(starts.span(settings, state, queued, frames_per_second(scene)).end)


def draw_retime(layout: Any, host: Object) -> None:
    """The warning takes no row of its own, so that the sliders stay in place during a drag."""
    scene: Any = bpy.context.scene
    effect_id, end = record.of(host).id, _end_frame(host, scene)
    frame = f"{end:.1f}".removesuffix(".0")
    is_cut_off = _scene_frame(scene, end) > scene.frame_end
    line = layout.row()
    line.alert = is_cut_off
    if is_cut_off:
        line.label(text=f"Ends at {frame}, after the scene", icon="ERROR")
    else:
        line.label(text=f"Ends at frame {frame}", icon="NEXT_KEYFRAME")
    row = layout.row(align=True)
    text = "Retime" if is_cut_off else MOTION_OT_retime.bl_label
    row.operator(MOTION_OT_retime.bl_idname, text=text, icon="MOD_TIME").effect_id = effect_id
    if is_cut_off:
        row.operator(MOTION_OT_extend_scene.bl_idname).effect_id = effect_id


CLASSES = (MOTION_OT_retime, MOTION_OT_extend_scene)
