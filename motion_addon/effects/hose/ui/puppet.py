"""Puppet: steer a hose's target live, and record that as the target's keys."""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import FloatProperty
from bpy.types import Context

from .... import api
from ....blender.animation.steering import Steered
from ....blender.data.objects import world_matrix
from ....blender.data.timeline import frames_per_second, time_stretch
from ....blender.transaction import Transaction
from ....core.hose.puppet import Puppet
from ....framework.storage import record
from ....ui import auto_update, undo_guard
from ....ui.edit_operators import chosen_effect, effect_id_property
from ....ui.live.controls import MOVEMENT, Action, Controls
from ....ui.live.tool import MAX_TICK_SECONDS, REHEARSE, LiveTool, frames_to_record, is_in_3d_view
from ..inputs import motion_trace
from ..live import Performance

_DIRECTIONS = (
    *MOVEMENT,
    Action("UP", "Up", ("E", "LEFTMOUSE")),
    Action("DOWN", "Down", ("Q", "RIGHTMOUSE")),
)
CONTROLS = Controls("puppet", "Puppet", (*_DIRECTIONS, REHEARSE))

_GRAB_PIXELS = 40
_MIN_TICK_SECONDS = 1e-3
_FRAME_TOLERANCE = 1e-3


class MOTION_OT_puppet(LiveTool):
    bl_idname = "motion.puppet"
    bl_label = "Puppet"
    bl_description = (
        "Move the hose's target live with the keyboard or the mouse, and record its motion as "
        "keyframes from the current frame on"
    )
    controls = CONTROLS

    if TYPE_CHECKING:
        effect_id: str
        speed: float
    else:
        effect_id: effect_id_property()
        speed: FloatProperty(
            name="Speed",
            description="How fast the keyboard moves the target, in metres per second",
            default=2.0,
            min=0.0,
        )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Use it in the 3D view, in Object Mode or Pose Mode")
        return is_in_3d_view(context) and context.mode in {"OBJECT", "POSE"}

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        scene = context.scene
        hose = self._hose = chosen_effect(context, self.effect_id, "HOSE")
        if hose.is_stale:
            undo_guard.note_unrecorded_change()
            hose.bake()
        settings = hose.settings
        # A rope with a free end has no target, so its anchor is steered.
        self._steered_end = settings.in_use().target or settings.anchor
        first, last = frames_to_record(scene, settings.frame_start, settings.frame_end)
        speed = self.speed / scene.unit_settings.scale_length
        self._puppet = Puppet(speed, first, last, frames_per_second(scene))
        cleanup.enter_context(auto_update.preview_paused(hose.id))
        self._depth = world_matrix(self._steered_end)[:3, 3].tolist()
        self._steered = Steered(self._steered_end, scene)
        effect = record.load(hose.owner, scene)
        graph = context.evaluated_depsgraph_get()
        self._performance = Performance(effect, motion_trace(effect), graph)
        cleanup.callback(self._performance.restore)
        cleanup.callback(self._steered.restore)

    def mouse_down(self, event: Any) -> bool:
        self._depth = world_matrix(self._steered_end)[:3, 3].tolist()
        is_on_target = self.view.pixels_from_mouse(event, self._depth) < _GRAB_PIXELS
        if is_on_target:
            self._puppet.grab(self.view.mouse_point(event, self._depth))
        return is_on_target

    def mouse_moved(self, event: Any) -> None:
        self._puppet.drag(self.view.mouse_point(event, self._depth))

    def mouse_up(self) -> None:
        self._puppet.release()

    def act(self, action: str) -> None:
        if action == REHEARSE.name:
            self._puppet.toggle_recording()

    def hold(self, actions: set[str]) -> None:
        for direction in _DIRECTIONS:
            self._puppet.steer(direction.name, direction.name in actions)

    def take_back(self) -> None:
        self._puppet.restart()

    def tick(self, context: Any, seconds: float) -> str:
        puppet, scene = self._puppet, context.scene
        previous_frame = puppet.frame
        seconds = min(max(seconds, _MIN_TICK_SECONDS), MAX_TICK_SECONDS)
        view_right = np.array(self.view.data.view_matrix[0][:3])
        puppet.advance(seconds, view_right)
        subframe, frame = math.modf(puppet.frame / time_stretch(scene))
        if abs(frame + subframe - scene.frame_float) > _FRAME_TOLERANCE:
            # modf rounds towards zero, but a subframe must not be negative.
            whole_frame = int(frame) - 1 if subframe < 0 else int(frame)
            scene.frame_set(whole_frame, subframe=subframe % 1)
        self._steered.move(puppet.offset)
        frames = min(previous_frame, puppet.frame), puppet.frame
        self._performance.advance(context.evaluated_depsgraph_get(), frames, seconds)
        hint = self.bindings.hint
        return self.take_status(
            puppet,
            f"{hint(*(action.name for action in MOVEMENT))}: steer   {hint('UP')}: up   "
            f"{hint('DOWN')}: down   Drag the target: move",
        )

    def commit(self, context: Any) -> bool:
        rows = self._puppet.performance
        if not len(rows):
            return False
        with Transaction() as tx:
            self._steered.key(tx, rows)
        # The take is worth keeping even if the bake fails.
        try:
            self._hose.bake()
        except api.MotionError as error:
            self.report({"WARNING"}, str(error))
        return True


CLASSES = (MOTION_OT_puppet,)
