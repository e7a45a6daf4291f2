"""Tell what has changed, from the tags on the dependency graph just before it is evaluated.

Afterwards is too late: the graph then also lists whatever is animated or merely depends on the
change. And during playback, a frame change takes in an edit without any `depsgraph_update_post`.
"""

from __future__ import annotations

import enum
import functools
from typing import Any

import bpy
from bpy.types import Object, Scene

from ...blender.animation import drivers
from ...blender.animation.keys import all_played_curves

# Going to another frame can tag the scene as an edit does. These values tell the two apart.
_SCENE_VALUES = (
    "frame_start",
    "frame_end",
    "gravity",
    "use_gravity",
    "camera",
    "render.fps",
    "render.fps_base",
    "render.frame_map_old",
    "render.frame_map_new",
    "render.use_simplify",
    "render.simplify_subdivision",
    "unit_settings.scale_length",
)


class Change(enum.Enum):
    NOTHING = enum.auto()
    """As far as the windows show."""
    FRAME = enum.auto()
    SETTINGS = enum.auto()
    """Only settings of effects, which a bake has read before it begins."""
    ANYTHING = enum.auto()


class Tags:
    def __init__(self) -> None:
        self._tuned: set[tuple[str, str]] = set()
        self._frames: dict[int, float] = {}
        self._scene_values: dict[int, list[str]] = {}

    def expect_setting(self, host: Object) -> None:
        """For a changed setting Blender tags the host, with its data and its shape keys."""
        tagged: list[Any] = [host, host.data, getattr(host.data, "shape_keys", None)]
        self._tuned |= {(data.id_type, data.name) for data in tagged if data}

    def forget_settings(self) -> None:
        self._tuned.clear()

    def pending(self, scene: Scene, *, is_frame_change: bool) -> Change:
        manager: Any = bpy.context.window_manager
        windows = [window for window in manager.windows if window.scene == scene]
        graphs = [graph for window in windows if (graph := window.view_layer.depsgraph)]
        if not graphs:
            return Change.NOTHING
        has_moved = self._frames.get(scene.session_uid) != scene.frame_float
        self._frames[scene.session_uid] = scene.frame_float
        types = {name for graph in graphs for name in filter(graph.id_type_updated, _id_types())}
        if not types:
            return Change.NOTHING
        if "SCENE" in types:
            is_scrubbed = any(window.screen.is_scrubbing for window in windows)
            if self._has_new_values(scene) or not (is_frame_change or has_moved or is_scrubbed):
                return Change.ANYTHING
            types.remove("SCENE")
        if not types:
            return Change.FRAME
        # The types come first, because the graph may still list data that has been deleted.
        if not types <= {id_type for id_type, _ in self._tuned}:
            return Change.ANYTHING
        tagged = {(u.id.id_type, u.id.name) for graph in graphs for u in graph.updates}
        is_tuning = tagged - {("SCENE", scene.name)} <= self._tuned
        return Change.SETTINGS if is_tuning else Change.ANYTHING

    def _has_new_values(self, scene: Scene) -> bool:
        known = self._scene_values.get(scene.session_uid)
        values = self._scene_values[scene.session_uid] = _unanimated_values(scene)
        return values != known


def _unanimated_values(scene: Scene) -> list[str]:
    numbers = [name for name, value in scene.items() if isinstance(value, int | float)]
    paths = [*_SCENE_VALUES, *(f'["{bpy.utils.escape_identifier(name)}"]' for name in numbers)]
    animated = {curve.data_path for curve in (*all_played_curves(scene), *drivers.all_on(scene))}
    return [repr(scene.path_resolve(path)) for path in paths if path not in animated]


@functools.cache
def _id_types() -> list[Any]:
    graph_type: Any = bpy.types.Depsgraph.bl_rna
    return list(graph_type.functions["id_type_updated"].parameters["id_type"].enum_items.keys())
