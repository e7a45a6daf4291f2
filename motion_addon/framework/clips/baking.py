"""Bake Actions: a copy of each action, with the motion of the rig's effects as plain keys."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from bpy.types import Action, Object, Scene

from ...blender.actions import baked, cycles, playing
from ...blender.actions.casting import Cast
from ...blender.animation import bone_layers, flatten, object_layers
from ...blender.animation.actions import replace_earlier_bake
from ...blender.animation.horizon import Horizon
from ...blender.animation.keys import Channel, write_channels
from ...blender.data.objects import evaluate, require_not_in_edit_mode
from ...blender.transaction import Transaction, exists
from ...core.animation.track import Track
from ...core.errors import MotionError
from ...core.jobs import Job, nth_of
from ...core.remarks import remark
from .. import lifecycle
from ..base import AnyEffect
from ..declarations.settings import Settings, setting
from ..protocols import FollowsClips
from .choice import ALL, PLAY_ONCE, Actions, choose
from .solving import ClipSolver, Performance


@dataclass(frozen=True)
class BakeActionsSettings(Settings):
    actions: Any = setting(
        ALL, Actions("Actions", 'The actions to bake, or "ALL" that fit the rig')
    )
    play_once: Any = setting((), PLAY_ONCE)


@dataclass
class _ClipFrames(Horizon):
    """Keys from the first frame of a clip to its last."""

    cycle: str | None = None

    def channel(self, path: str, index: int, track: Track, column: int, group: str) -> Channel:
        return Channel(path, index, track.keys(column, keep_ends=True), group, self.cycle)


def bake_actions(scene: Scene, rig: Any, given: Mapping[str, Any]) -> Job[list[Action]]:
    settings = BakeActionsSettings(**BakeActionsSettings.clean(given))
    if not (isinstance(rig, Object) and exists(rig) and rig.pose):
        raise MotionError(f"rig must be an armature object, not {rig!r}.")
    require_not_in_edit_mode(rig)
    evaluate(scene)
    players = Cast([rig, *rig.children_recursive])
    clips = choose(scene, players, settings.actions, settings.play_once)
    for clip in clips:
        if all(part.owner != rig for part in clip.parts):
            raise MotionError(f'The action "{clip.name}" does not fit "{rig.name}". Leave it out.')
    own = [effect for effect in lifecycle.in_scene(scene) if _layered_by(rig, effect)]
    solver = ClipSolver(scene, players, clips, own)
    effects = [effect for effect in solver.solved if _layered_by(rig, effect)]
    if not effects:
        raise MotionError(f'"{rig.name}" has no spring that is switched on. Add one first.')
    for effect in effects:
        _require_keyable(rig, _layered_by(rig, effect))
    made: list[Action] = []
    with Transaction() as tx:

        def bake(performance: Performance) -> Job[None]:
            made.append((yield from _bake(tx, scene, rig, effects, performance)))

        yield from solver.each(bake, in_copies=True)
    for clip, action in zip(clips, made, strict=True):
        replace_earlier_bake(action, f"{clip.name} Baked")
    for note in solver.notes:
        remark(note)
    return made


def bakeable_rigs(scene: Scene) -> list[Object]:
    """The rigs that an effect moves, which Bake Actions can turn into keys."""
    effects = (e for e in lifecycle.in_scene(scene) if isinstance(e.kind, FollowsClips))
    return list(dict.fromkeys(e.owner for e in effects if e.owner.pose and _layered_by(e.owner, e)))


def _layered_by(rig: Object, effect: AnyEffect) -> list[Any]:
    """The rig itself or its pose bones, as far as the effect's host moves them."""
    if object_layers.layer_from(rig, effect.host):
        return [rig]
    return [bone for bone, _ in bone_layers.layers_reading(rig, effect.host)]


def _require_keyable(rig: Object, subjects: Sequence[Any]) -> None:
    """The rig keeps its constraints, which would act on the keys a second time."""
    for subject in subjects:
        for constraint in object_layers.user_constraints(subject):
            is_idle = not constraint.enabled or constraint.type.startswith("LIMIT_")
            if not is_idle and subject != rig:
                raise MotionError(
                    f'An action cannot hold the motion of the bone "{subject.name}", because its '
                    f'constraint "{constraint.name}" would override the keys. Put the spring on '
                    "the control bones instead, or use Export Clip."
                )


def _bake(
    tx: Transaction, scene: Scene, rig: Any, effects: Sequence[AnyEffect], performance: Performance
) -> Job[Action]:
    clip, frames = performance.clip, performance.clip.whole_frames
    (part,) = (part for part in performance.parts if part.owner == rig)
    cycle = "REPEAT_OFFSET" if clip.is_cycle and cycles.repeats(part.curves) else None
    within = _ClipFrames(frames, frames, cycle=cycle)
    plans = []
    for index, effect in enumerate(effects):
        subjects = _layered_by(rig, effect)
        if subjects == [rig]:
            planning = flatten.plan_keys(scene, rig, effect.host, within)
            plans.append((yield from nth_of(planning, index, len(effects))))
        else:
            planning_all = flatten.plan_bone_keys(scene, rig, subjects, effect.host, within)
            plans += yield from nth_of(planning_all, index, len(effects))
    write_channels(rig, [channel for plan in plans for channel in plan.channels])
    action = tx.new(cast("Action", part.action.copy()))
    if (performance.start, performance.end) != (clip.start, clip.end):
        playing.retime(action, frames, (clip.start, clip.end))
    if action.asset_data:
        action.asset_clear()
    action.use_frame_range, action.use_cyclic, action.use_fake_user = True, clip.is_cycle, True
    action.frame_range = clip.start, clip.end
    baked.mark(action, {*baked.effects_in(action), *(effect.id for effect in effects)})
    return action
