"""Keep Blender's own glTF exporter working on a rig that has springs.

It takes a spring's helper for a second character, and then exports only the stashed actions of
each. It would also play the active action's spring in every action.
"""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import bpy
from bpy.types import Action, Object

from ...blender import compat
from ...blender.actions.casting import Cast
from ...blender.animation import bone_layers, object_layers
from ...blender.transaction import Transaction
from ...core.jobs import finish
from ...framework import lifecycle
from ...framework.clips.choice import clip_of
from ...framework.clips.solving import ClipSolver


class ExporterHooks:
    """The exporter makes one for each export, and calls these methods by name."""

    def __init__(self) -> None:
        self._own_action: Action | None = None
        self._trial = ExitStack()

    def gather_tree_filter_tag_hook(self, tree: Any, _settings: Any) -> None:
        for node in tree.nodes.values():
            obj = node.blender_object
            if isinstance(obj, Object) and object_layers.is_helper(obj):
                node.keep_tag = False

    def gather_actions_hook(self, _owner: Any, gathered: Any, _settings: Any) -> None:
        helpers = (obj for obj in bpy.data.objects if object_layers.is_helper(obj))
        junk = {helper.animation_data.action for helper in helpers if helper.animation_data}
        compat.drop_exported_actions(gathered, junk)

    def animation_switch_loop_hook(self, owner: Any, _is_over: bool, _settings: Any) -> None:
        """This is called before the first of an object's actions, and after the last."""
        self._trial.close()
        self._own_action = owner.animation_data.action if owner.animation_data else None

    def post_animation_switch_hook(self, owner: Any, action: Action, *_: Any) -> None:
        self._trial.close()
        is_sprung = isinstance(owner, Object) and bone_layers.layered_bones(owner)
        if not is_sprung or action == self._own_action or action != owner.animation_data.action:
            return
        scene: Any = bpy.context.scene
        cast = Cast([owner])
        clip = clip_of(cast, action)
        effects = [effect for effect in lifecycle.in_scene(scene) if effect.owner == owner]
        trial = self._trial.enter_context(Transaction(is_trial=True))
        # If the exporter fails, it calls no further hook.
        bpy.app.timers.register(self._trial.close)
        finish(ClipSolver(scene, cast, [clip], effects).solve(trial, clip))
