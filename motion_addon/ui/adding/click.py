"""A clicked button suits its result to the current frame and the view. A script's call does not."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import bpy
from bpy.types import Event, Scene
from mathutils import Vector

from ...blender.data.objects import longest_side
from ...blender.data.timeline import frames_per_second, scene_range, time_stretch
from ..job_operator import JobOperator

_HIDDEN: Any = {"HIDDEN", "SKIP_SAVE"}
_MIN_SECONDS_LEFT = 1.0
_MAX_RAY_CASTS = 16


class Click(NamedTuple):
    frame: int
    """The current frame of animation."""
    view_distance: float
    """How far away the user looks from, which is about the width that they see. 0 if unknown."""

    def start_frame(self, scene: Scene) -> int:
        """The current frame, or the nearest one that leaves a second of the scene to play in."""
        first, last = scene_range(scene)
        latest = last - round(_MIN_SECONDS_LEFT * frames_per_second(scene))
        return max(min(self.frame, latest), first)

    def scale_for(self, suited_distance: float) -> float:
        """A round factor by which to enlarge something that looks right from that distance."""
        if not self.view_distance:
            return 1.0
        wanted = math.log10(self.view_distance / suited_distance)
        decade = math.floor(wanted)
        step = min((1, 2, 3, 5, 10), key=lambda step: abs(decade + math.log10(step) - wanted))
        return float(step * 10.0**decade)

    def visible_cursor(self, context: Any) -> tuple[float, ...]:
        """The 3D cursor's position, or the top of the object that the cursor is hidden in."""
        point, up = context.scene.cursor.location.copy(), Vector((0, 0, 1))
        graph, margin = context.evaluated_depsgraph_get(), 1e-5 * self.view_distance
        for _ in range(_MAX_RAY_CASTS):
            is_hit, hit, normal, _, obj, _ = context.scene.ray_cast(graph, point + margin * up, up)
            # The user may well be inside an object as large as the view, such as a room.
            if not (is_hit and normal.z > 0 and longest_side(obj) < self.view_distance / 2):
                break
            # Only the back of a face may be above it, as with a canopy. Inside, one is below too.
            is_hit, _, normal, _, below, _ = context.scene.ray_cast(graph, hit - margin * up, -up)
            if not (is_hit and normal.z < 0 and below == obj):
                break
            point = hit
        return tuple(point)


class ClickOperator(JobOperator):
    """Subclasses must have `click_properties` among their annotations."""

    def invoke(self, context: Any, event: Event) -> set[Any]:
        properties: Any = self.properties
        properties.is_clicked = True
        return super().invoke(context, event)

    def click(self, context: Any) -> Click | None:
        """None for a script. A redo gets the first answer, though the frame or the view changed."""
        properties: Any = self.properties
        if not properties.is_clicked:
            return None
        if not properties.is_property_set("click_frame"):
            scene = context.scene
            properties.click_frame = round(scene.frame_current * time_stretch(scene))
        if not properties.is_property_set("click_view_distance"):
            properties.click_view_distance = _view_distance(context)
        return Click(properties.click_frame, properties.click_view_distance)


def click_properties() -> dict[str, Any]:
    return {
        "is_clicked": bpy.props.BoolProperty(
            name="Clicked",
            description="Choose the settings that are not given as the button does",
            options=_HIDDEN,
        ),
        "click_frame": bpy.props.IntProperty(
            name="Frame", description="The current frame at the click", options=_HIDDEN
        ),
        "click_view_distance": bpy.props.FloatProperty(
            name="View Distance",
            description="How far away the user looked from at the click",
            min=0,
            max=1e6,
            options=_HIDDEN,
        ),
    }


def play_hint(frame: float) -> str:
    return f"Play from frame {math.floor(frame)} to see it"


def _view_distance(context: Any) -> float:
    space = context.space_data
    if space is None or space.type != "VIEW_3D":
        return 0.0
    view, scene = context.region_data or space.region_3d, context.scene
    if view.view_perspective == "CAMERA" and space.camera:
        return float((space.camera.matrix_world.translation - scene.cursor.location).length)
    return float(view.view_distance)
