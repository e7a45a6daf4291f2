"""Pluck: pull an object on its spring with the mouse, and record the pull."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import numpy as np
from bpy.types import Context, Object

from .... import api
from ....blender.animation import object_layers
from ....blender.data.timeline import frames_per_second, time_stretch
from ....blender.evaluation import temporary
from ....core.spring.pluck import Pluck
from ....core.spring.pull import recorded_over
from ....framework.results import helper_collections
from ....ui.live.controls import Controls
from ....ui.live.tool import REHEARSE, LiveTool, frames_to_record, is_in_3d_view
from ..settings import SpringSettings


class MOTION_OT_pluck(LiveTool):
    bl_idname = "motion.pluck"
    bl_label = "Pluck"
    bl_description = (
        "Pull the active object with the mouse and let it spring back. This is recorded from the "
        "current frame on"
    )
    controls = Controls("pluck", bl_label, [REHEARSE])

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Select an object in the 3D view, in Object Mode")
        return is_in_3d_view(context) and context.mode == "OBJECT" and bool(context.active_object)

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        self._obj = context.active_object
        self._pluck = _new_pluck(context.scene, self._obj)
        self._depth = self._obj.matrix_world.translation.copy()
        self._offset_empty: Any = cleanup.enter_context(temporary.shifted(self._obj))

    def mouse_down(self, event: Any) -> bool:
        self._pluck.press(self.view.mouse_point(event, self._depth))
        return True

    def mouse_moved(self, event: Any) -> None:
        self._pluck.drag(self.view.mouse_point(event, self._depth))

    def mouse_up(self) -> None:
        self._pluck.release()

    def act(self, action: str) -> None:
        self._pluck.toggle_recording()

    def take_back(self) -> None:
        self._pluck.restart()

    def tick(self, context: Any, seconds: float) -> str:
        pluck, scene = self._pluck, context.scene
        pluck.advance(seconds)
        self._offset_empty.location = pluck.offset
        frame = int(pluck.frame / time_stretch(scene))
        if frame != scene.frame_current:
            scene.frame_set(frame)
        return self.take_status(pluck, "Drag: pull")

    def commit(self, context: Any) -> bool:
        self._pluck.release()
        rows = self._pluck.performance
        if not len(rows):
            return False
        if spring := _spring_on(context.scene, self._obj):
            spring.update(pull=recorded_over(np.array(spring.settings.pull), rows))
        else:
            spring = api.add_spring(self._obj, scene=context.scene, pull=rows)
            helper_collections.gather(spring.created)
        return True


def _spring_on(scene: Any, obj: Object) -> api.Effect | None:
    # This must come first: listing the effects gives a duplicated object a helper of its own.
    springs = [effect for effect in api.effects(scene=scene) if effect.kind == "SPRING"]
    helpers = {layer.target for layer in object_layers.layers_on(obj)}
    return next((effect for effect in springs if helpers & set(effect.created)), None)


def _new_pluck(scene: Any, obj: Object) -> Pluck:
    """Raises now for anything that would keep the recording from being stored later."""
    object_layers.require_layerable(obj)
    spring = _spring_on(scene, obj)
    if spring and spring.missing_inputs:
        raise api.MotionError("The spring is missing an input. Choose another, or go on without.")
    settings = (spring.settings if spring else SpringSettings()).resolved(scene)
    first, last = frames_to_record(scene, settings.frame_start, settings.frame_end)
    return Pluck(settings.spring().as_damped(), first, last, frames_per_second(scene))


CLASSES = (MOTION_OT_pluck,)
