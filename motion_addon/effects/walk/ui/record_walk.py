"""Record Walk: steer a camera with the keys and the mouse, and keep that as a take."""

from __future__ import annotations

import math
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

import bpy
import numpy as np
from bpy.props import FloatProperty
from bpy.types import Context, Object
from mathutils import Euler

from .... import api
from ....blender.data.objects import collections_beside, delete_objects, evaluate, link
from ....blender.data.timeline import frames_per_second, scene_range, time_stretch
from ....blender.evaluation.temporary import looked_through, posed
from ....core.walk.camera import Gaze
from ....core.walk.recorder import Recorder
from ....ui.add_operator import select_visible
from ....ui.live_tool import LiveTool, is_in_view
from ..live import LiveWalk
from ..settings import WalkSettings, unit_defaults

_KEYS = {
    **dict.fromkeys(("W", "UP_ARROW"), "FORWARD"),
    **dict.fromkeys(("S", "DOWN_ARROW"), "BACK"),
    **dict.fromkeys(("A", "LEFT_ARROW"), "LEFT"),
    **dict.fromkeys(("D", "RIGHT_ARROW"), "RIGHT"),
    **dict.fromkeys(("LEFT_SHIFT", "RIGHT_SHIFT"), "RUN"),
}
_RADIANS_PER_PIXEL = math.radians(0.12)
# In seconds. After a stall, the take goes on from where it was.
_LONGEST_WAIT = 0.25
_WIDE_LENS = 24
_PRESET = WalkSettings.properties(options=set())["preset"]


def _sensitivity(label: str, way: str) -> Any:
    description = f"How fast the mouse turns the view {way}. A negative value inverts it"
    limits: Any = {"min": -20, "max": 20, "soft_min": -4, "soft_max": 4}
    return FloatProperty(name=label, description=description, default=1.0, **limits)


class MOTION_OT_record_walk(LiveTool):
    """Walk with the selected camera, or a new one at the 3D cursor, and keep that as a take"""

    bl_idname = "motion.record_walk"
    bl_label = "Record Walk"
    bl_options = {"UNDO", "BLOCKING", "GRAB_CURSOR"}
    cursor = "NONE"
    lets_view_move = False

    if TYPE_CHECKING:
        preset: str
        sensitivity_x: float
        sensitivity_y: float
    else:
        preset: _PRESET
        sensitivity_x: _sensitivity("Mouse X", "left and right")
        sensitivity_y: _sensitivity("Y", "up and down")

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D view, in Object Mode")
        return is_in_view(context) and context.mode == "OBJECT"

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        scene, space = context.scene, context.space_data
        self._camera = _chosen_camera(context)
        self._new_pose = None if self._camera else _pose_at_cursor(context)
        eye = self._camera or _new_camera(context, self._new_pose)
        if not self._camera:
            cleanup.callback(_delete_camera, eye)
        self._first = round(scene.frame_current * time_stretch(scene))
        self._live = LiveWalk(scene, eye, self._first, self.preset)
        self._handle = cleanup.enter_context(posed(eye))
        cleanup.enter_context(looked_through(space, self.view.data, eye))
        self._held: set[str] = set()
        self._mouse: tuple[int, int] | None = None
        self._clock, self._clock_read = 0.0, time.monotonic()
        self._handle.matrix_basis = self._live.eye_matrix()

    def handle(self, event: Any, pressed: str) -> set[Any] | None:
        recorder: Recorder = self._live.recorder
        if event.type == "WINDOW_DEACTIVATE":
            # The cursor must be freed, and the take is worth keeping.
            return {"FINISHED"}
        if pressed == "RIGHTMOUSE":
            return {"CANCELLED"}
        if event.type == "MOUSEMOVE":
            (x, y), self._mouse = self._mouse or self.mouse(event), self.mouse(event)
            left = (x - self._mouse[0]) * self.sensitivity_x * _RADIANS_PER_PIXEL
            up = (self._mouse[1] - y) * self.sensitivity_y * _RADIANS_PER_PIXEL
            recorder.turn(self._now(), left, up)
        elif event.type in _KEYS and event.value in {"PRESS", "RELEASE"}:
            (self._held.add if pressed else self._held.discard)(event.type)
            way = _KEYS[event.type]
            recorder.hold(self._now(), way, is_down=way in map(_KEYS.get, self._held))
        elif pressed == "SPACE" and not event.is_repeat:
            recorder.jump(self._now())
        elif pressed == "LEFTMOUSE":
            recorder.begin(self._now())
        elif pressed == "R" and not event.is_repeat:
            self._live.restart()
            self._held.clear()
        return None

    def tick(self, context: Any, seconds: float) -> str:
        recorder, scene = self._live.recorder, context.scene
        recorder.advance(self._now())
        frame = self._first + recorder.seconds * frames_per_second(scene)
        if (shown := math.floor(frame / time_stretch(scene))) != scene.frame_current:
            scene.frame_set(shown)
        self._handle.matrix_basis = self._live.eye_matrix()
        state = f"Recording, {recorder.seconds:.1f} s" if recorder.has_begun else "A key begins"
        return (
            f"{'The take is full' if recorder.is_full else state}.   WASD, arrows: walk   "
            "Shift: run   Space: jump   Mouse: look   R: begin again   Enter: keep   Esc: cancel"
        )

    def keep(self, context: Any) -> bool:
        if not self._live.recorder.seconds:
            return False
        scene, eye = context.scene, self._camera or _new_camera(context, self._new_pose)
        try:
            take = api.walk(eye, scene=scene, **self._live.take_settings())
        except api.MotionError:
            if not self._camera:
                _delete_camera(eye)
            raise
        scene.camera = scene.camera or eye
        for note in take.notes if take.report["last_frame"] > scene_range(scene)[1] + 1 else ():
            self.report({"WARNING"}, note)
        select_visible(context, [eye])
        return True

    def _now(self) -> float:
        before, self._clock_read = self._clock_read, time.monotonic()
        self._clock += min(self._clock_read - before, _LONGEST_WAIT)
        return self._clock


def _chosen_camera(context: Any) -> Object | None:
    active, space = context.active_object, context.space_data
    if active and active.type == "CAMERA" and active.select_get():
        return cast("Object", active)
    is_looked_through = space.region_3d.view_perspective == "CAMERA" and space.camera
    return space.camera if is_looked_through and space.camera.type == "CAMERA" else None


def _pose_at_cursor(context: Any) -> tuple[Any, Euler]:
    """Standing on the 3D cursor, and facing the way the view does."""
    location = context.scene.cursor.location.copy()
    location.z += unit_defaults(context.scene)["eye_height"]
    axes = context.space_data.region_3d.view_rotation.to_matrix().transposed()
    return location, Euler((math.pi / 2, 0, Gaze.of(np.array(axes), is_camera=True).heading))


def _new_camera(context: Any, pose: Any) -> Object:
    scene, lens = context.scene, bpy.data.cameras.new("Walker")
    metre = 1 / scene.unit_settings.scale_length
    lens.lens, lens.clip_start, lens.clip_end = _WIDE_LENS, 0.05 * metre, 1000 * metre
    camera = bpy.data.objects.new("Walker", lens)
    camera.location, camera.rotation_euler = pose
    link(camera, collections_beside(scene, None))
    evaluate(scene)
    return camera


def _delete_camera(camera: Any) -> None:
    lens = camera.data
    delete_objects([camera])
    bpy.data.cameras.remove(lens)


CLASSES = (MOTION_OT_record_walk,)
