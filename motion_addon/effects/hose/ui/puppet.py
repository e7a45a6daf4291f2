"""Puppet: steer a hose's target live, and record that as the target's keys."""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np
from bpy.props import FloatProperty
from bpy.types import Context, Object
from bpy_extras.view3d_utils import location_3d_to_region_2d

from .... import api
from ....blender.animation.steering import Steered
from ....blender.data.objects import world_matrix
from ....blender.data.timeline import frames_per_second, time_stretch
from ....blender.transaction import Transaction
from ....core.hose.puppet import Puppet
from ....framework import record
from ....ui import auto_update, undo_guard
from ....ui.edit_operators import chosen_effect, effect_id_property
from ....ui.live_tool import LiveTool, frames_to_record, is_in_view, take_status
from ..kind import motion_trace
from ..live import Performance

_WAYS = {
    **dict.fromkeys(("W", "UP_ARROW"), "FORWARD"),
    **dict.fromkeys(("S", "DOWN_ARROW"), "BACK"),
    **dict.fromkeys(("A", "LEFT_ARROW"), "LEFT"),
    **dict.fromkeys(("D", "RIGHT_ARROW"), "RIGHT"),
    **dict.fromkeys(("E", "LEFTMOUSE"), "UP"),
    **dict.fromkeys(("Q", "RIGHTMOUSE"), "DOWN"),
}
_GRAB_PIXELS = 40
# After a stall, the take goes on from where it was.
_LONGEST_TICK = 0.25


class MOTION_OT_puppet(LiveTool):
    """Steer or drag the hose's target while the hose responds, and key that from this frame on"""

    bl_idname = "motion.puppet"
    bl_label = "Puppet"

    if TYPE_CHECKING:
        effect_id: str
        speed: float
    else:
        effect_id: effect_id_property()
        speed: FloatProperty(
            name="Speed", description="Of the keys, in metres a second", default=2.0, min=0.0
        )

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Use it in the 3D view, in Object Mode or Pose Mode")
        return is_in_view(context) and context.mode in {"OBJECT", "POSE"}

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        scene, hose = context.scene, chosen_effect(context, self.effect_id, "HOSE")
        if hose.is_stale:
            undo_guard.note_unrecorded_change()
            hose.bake()
        settings = hose.settings
        # A rope that hangs loose is steered by the end that holds it.
        self._hose, self._place = hose, settings.target or settings.anchor
        span = frames_to_record(scene, settings.frame_start, settings.frame_end)
        speed = self.speed / scene.unit_settings.scale_length
        self._puppet = Puppet(speed, *span, frames_per_second(scene))
        cleanup.enter_context(auto_update.preview_paused(hose.id))
        self._steered, effect = Steered(self._place, scene), record.load(hose.owner, scene)
        graph = context.evaluated_depsgraph_get()
        self._performance = Performance(effect, motion_trace(effect), graph)
        cleanup.callback(self._performance.restore)
        cleanup.callback(self._steered.restore)

    def handle(self, event: Any, pressed: str) -> None:
        puppet, position = self._puppet, world_matrix(self._place)[:3, 3].tolist()
        if event.type == "WINDOW_DEACTIVATE":
            puppet.let_go_of_everything()
        elif pressed == "R" and not event.is_repeat:
            puppet.toggle_recording()
        elif pressed == "LEFTMOUSE" and self._is_under_mouse(event, position):
            self._depth = position
            puppet.grab(self.mouse_point(event, position))
        elif event.type == "MOUSEMOVE":
            puppet.drag(self.mouse_point(event, getattr(self, "_depth", position)))
        elif event.type in _WAYS and event.value in {"PRESS", "RELEASE"}:
            puppet.steer(_WAYS[event.type], bool(pressed))
            if event.type == "LEFTMOUSE":
                puppet.release()

    def tick(self, context: Any, seconds: float) -> str:
        puppet, scene, before = self._puppet, context.scene, self._puppet.frame
        seconds = min(max(seconds, 1e-3), _LONGEST_TICK)
        puppet.advance(seconds, np.array(self.view.data.view_matrix[0][:3]))
        subframe, frame = math.modf(puppet.frame / time_stretch(scene))
        if abs(frame + subframe - scene.frame_float) > 1e-3:
            scene.frame_set(int(frame) - (subframe < 0), subframe=subframe % 1)
        self._steered.move(puppet.offset)
        frames = min(before, puppet.frame), puppet.frame
        self._performance.advance(context.evaluated_depsgraph_get(), frames, seconds)
        return take_status(puppet, "WASD: steer   Mouse buttons: up, down   Drag the target: move")

    def keep(self, context: Any) -> bool:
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

    def _is_under_mouse(self, event: Any, position: list[float]) -> bool:
        view = self.view
        spot = location_3d_to_region_2d(view, view.data, position)
        mouse = event.mouse_x - view.x, event.mouse_y - view.y
        return spot is not None and math.dist(spot[:], mouse) < _GRAB_PIXELS


def draw_tools(layout: Any, host: Object) -> None:
    layout.operator("motion.puppet", icon="VIEW_PAN").effect_id = record.of(host).id


CLASSES = (MOTION_OT_puppet,)
