"""Record Walk: steer a camera with the keys and the mouse, and keep that as a take."""

from __future__ import annotations

import math
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, cast

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatProperty
from bpy.types import Context, Object
from mathutils import Euler

from .... import api
from ....blender.data.objects import collections_beside, delete_objects, evaluate, link
from ....blender.data.timeline import frames_per_second, scene_range, time_stretch
from ....blender.evaluation.temporary import looked_through, posed
from ....core.walk.camera import Gaze
from ....framework.results import helper_collections
from ....ui.add_operator import select_visible
from ....ui.live.controls import MOVEMENT, Action, Controls
from ....ui.live.tool import MAX_TICK_SECONDS, LiveTool, is_in_3d_view
from ..live import LiveWalk
from ..settings import WalkSettings, unit_defaults

_RUN = Action("RUN", "Run", ("LEFT_SHIFT", "RIGHT_SHIFT"))
CONTROLS = Controls(
    "record_walk",
    "Record Walk",
    (
        *MOVEMENT,
        _RUN,
        Action("JUMP", "Jump", ("SPACE",)),
        Action("RESTART", "Begin Again", ("R",)),
    ),
    captures_mouse=True,
)

_RADIANS_PER_PIXEL = math.radians(0.12)
_FOCAL_LENGTH_MM = 24
_CLIP_START_METRES = 0.05
_CLIP_END_METRES = 1000
_PRESET = WalkSettings.properties(options=set())["preset"]


def _switched_on(name: str, label: str) -> Any:
    return BoolProperty(
        name=label, description=WalkSettings.specs()[name].description, default=True
    )


def _sensitivity(label: str, direction: str) -> Any:
    return FloatProperty(
        name=label,
        description=f"How fast the mouse turns the view {direction}. A negative value inverts it",
        default=1.0,
        min=-20,
        max=20,
        soft_min=-4,
        soft_max=4,
    )


class MOTION_OT_record_walk(LiveTool):
    bl_idname = "motion.record_walk"
    bl_label = "Record Walk"
    bl_description = (
        "Walk through the scene with the keyboard and mouse, and record that as a take. This uses "
        "the selected camera, or adds one at the 3D cursor"
    )
    bl_options = {"UNDO", "BLOCKING", "GRAB_CURSOR"}
    cursor = "NONE"
    controls = CONTROLS

    if TYPE_CHECKING:
        preset: str
        moving_level: bool
        ignore_cutters: bool
        sensitivity_x: float
        sensitivity_y: float
    else:
        preset: _PRESET
        sensitivity_x: _sensitivity("Mouse X", "left and right")
        sensitivity_y: _sensitivity("Y", "up and down")
        moving_level: _switched_on("moving_level", "Moving Level")
        ignore_cutters: _switched_on("ignore_cutters", "Ignore Cutters")

    @classmethod
    def poll(cls, context: Context) -> bool:
        cls.poll_message_set("Needs a 3D view, in Object Mode")
        return is_in_3d_view(context) and context.mode == "OBJECT"

    def begin(self, context: Any, cleanup: ExitStack) -> None:
        scene, space = context.scene, context.space_data
        self._camera = _chosen_camera(context)
        self._new_pose = None if self._camera else _pose_at_cursor(context)
        eye = self._camera or _new_camera(context, self._new_pose)
        if not self._camera:
            cleanup.callback(_delete_camera, eye)
        self._first = round(scene.frame_current * time_stretch(scene))
        chosen = {"moving_level": self.moving_level, "ignore_cutters": self.ignore_cutters}
        self._live = LiveWalk(scene, eye, self._first, self.preset, **chosen)
        self._pose_empty = cleanup.enter_context(posed(eye))
        cleanup.enter_context(looked_through(space, self.view.data, eye))
        self._mouse: tuple[int, int] | None = None
        self._clock = 0.0
        self._clock_read = time.monotonic()
        self._pose_empty.matrix_basis = self._live.eye_matrix()

    def mouse_down(self, event: Any) -> bool:
        self._live.recorder.begin(self._now())
        return False

    def mouse_moved(self, event: Any) -> None:
        x, y = self.view.mouse(event)
        previous_x, previous_y = self._mouse or (x, y)
        self._mouse = x, y
        left = (previous_x - x) * self.sensitivity_x * _RADIANS_PER_PIXEL
        up = (y - previous_y) * self.sensitivity_y * _RADIANS_PER_PIXEL
        self._live.recorder.turn(self._now(), left, up)

    def act(self, action: str) -> None:
        if action == "JUMP":
            self._live.recorder.jump(self._now())
        elif action == "RESTART":
            self.take_back()

    def hold(self, actions: set[str]) -> None:
        for action in (*MOVEMENT, _RUN):
            self._live.recorder.hold(self._now(), action.name, is_down=action.name in actions)

    def take_back(self) -> None:
        self._live.restart()
        self.let_go()

    def tick(self, context: Any, seconds: float) -> str:
        recorder, scene = self._live.recorder, context.scene
        recorder.advance(self._now())
        frame = self._first + recorder.seconds * frames_per_second(scene)
        whole, fraction = divmod(frame / time_stretch(scene), 1)
        # A lift that was shown at whole frames would judder against the eye that rides in it.
        subframe = fraction if self._live.has_moving_level else 0.0
        if not math.isclose(whole + subframe, scene.frame_float, rel_tol=0, abs_tol=1e-3):
            scene.frame_set(int(whole), subframe=subframe)
        self._pose_empty.matrix_basis = self._live.eye_matrix()
        state = f"Recording, {recorder.seconds:.1f} s" if recorder.has_begun else "A key begins"
        hint = self.bindings.hint
        return (
            f"{'The take is full' if recorder.is_full else state}.   "
            f"{hint(*(action.name for action in MOVEMENT))}: walk   {hint('RUN')}: run   "
            f"{hint('JUMP')}: jump   Mouse: look   {hint('RESTART')}: begin again   "
            "Enter: keep   Esc: cancel"
        )

    def commit(self, context: Any) -> bool:
        if not self._live.recorder.seconds:
            return False
        scene = context.scene
        eye = self._camera or _new_camera(context, self._new_pose)
        try:
            take = api.walk(eye, scene=scene, **self._live.take_settings())
            helper_collections.gather(take.created)
        except api.MotionError:
            if not self._camera:
                _delete_camera(eye)
            raise
        scene.camera = scene.camera or eye
        _, scene_end = scene_range(scene)
        if take.report["last_frame"] > scene_end + 1 or take.report["crushed"]:
            for note in take.notes:
                self.report({"WARNING"}, note)
        select_visible(context, [eye])
        return True

    def _now(self) -> float:
        """The seconds since the tool began, without long stalls."""
        before, self._clock_read = self._clock_read, time.monotonic()
        self._clock += min(self._clock_read - before, MAX_TICK_SECONDS)
        return self._clock


def _chosen_camera(context: Any) -> Object | None:
    active, space = context.active_object, context.space_data
    if active and active.type == "CAMERA" and active.select_get():
        return cast("Object", active)
    is_looked_through = space.region_3d.view_perspective == "CAMERA" and space.camera
    return space.camera if is_looked_through and space.camera.type == "CAMERA" else None


def _pose_at_cursor(context: Any) -> tuple[Any, Euler]:
    """The location and rotation of a camera that stands on the 3D cursor, facing as the view."""
    location = context.scene.cursor.location.copy()
    location.z += unit_defaults(context.scene)["eye_height"]
    axes = context.space_data.region_3d.view_rotation.to_matrix().transposed()
    return location, Euler((math.pi / 2, 0, Gaze.of(np.array(axes), is_camera=True).heading))


def _new_camera(context: Any, pose: Any) -> Object:
    scene = context.scene
    metre = 1 / scene.unit_settings.scale_length
    data = bpy.data.cameras.new("Walker")
    data.lens = _FOCAL_LENGTH_MM
    data.clip_start = _CLIP_START_METRES * metre
    data.clip_end = _CLIP_END_METRES * metre
    camera = bpy.data.objects.new("Walker", data)
    camera.location, camera.rotation_euler = pose
    link(camera, collections_beside(scene, None))
    evaluate(scene)
    return camera


def _delete_camera(camera: Any) -> None:
    data = camera.data
    delete_objects([camera])
    bpy.data.cameras.remove(data)


CLASSES = (MOTION_OT_record_walk,)
