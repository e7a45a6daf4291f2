"""The 3D views of a window, and what is under the mouse in them."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from bpy_extras import view3d_utils

from ...blender.data.picking import first_surface
from ...core.geometry.vectors import Array

# Blender's layout of the navigation gizmo, in pixels at a resolution scale of 1.
_BALL_MARGIN = 10
_BUTTON_RADIUS = 14
_BUTTON_PITCH = 30
_SIMPLE_AXES_MARGIN = 50


@dataclass(frozen=True)
class View:
    """One region that shows the scene. In Quad View, an area has four."""

    area: Any
    region: Any

    @classmethod
    def main_of(cls, area: Any) -> View:
        """The view of `space.region_3d`, which in Quad View is the one that can orbit."""
        return cls(area, [region for region in area.regions if region.type == "WINDOW"][-1])

    @classmethod
    def under_mouse(cls, screen: Any, event: Any) -> View | None:
        """None over another editor, or over a sidebar or a header, which may overlap the view."""
        for area in screen.areas:
            if area.type == "VIEW_3D":
                regions = [region for region in area.regions if _contains(region, event)]
                if regions and all(region.type == "WINDOW" for region in regions):
                    return cls(area, regions[0])
        return None

    @property
    def data(self) -> Any:
        return self.region.data

    def mouse(self, event: Any) -> tuple[int, int]:
        return event.mouse_x - self.region.x, event.mouse_y - self.region.y

    def mouse_point(self, event: Any, depth: Any) -> Array:
        """The point under the mouse that is as far from the viewer as the point `depth`."""
        mouse = self.mouse(event)
        return np.array(view3d_utils.region_2d_to_location_3d(self.region, self.data, mouse, depth))

    def mouse_ray(self, event: Any) -> tuple[Any, Any]:
        """The origin and the direction of the ray through the mouse pointer."""
        where = self.region, self.data, self.mouse(event)
        origin = view3d_utils.region_2d_to_origin_3d(*where)
        return origin, view3d_utils.region_2d_to_vector_3d(*where)

    def pixels_from_mouse(self, event: Any, point: Any) -> float:
        spot = view3d_utils.location_3d_to_region_2d(self.region, self.data, point)
        return math.inf if spot is None else math.dist(spot[:], self.mouse(event))

    def surface_under(
        self, event: Any, skipped: Collection[Object] = ()
    ) -> tuple[Array, Array] | None:
        """The point under the mouse, and the normal there on the viewer's side."""
        context: Any = bpy.context
        space = self.area.spaces.active
        if space.local_view or space.use_local_collections:
            objects = context.view_layer.objects
            unseen = (obj for obj in objects if not obj.visible_get(viewport=space))
            skipped = {*skipped, *unseen}
        origin, direction = self.mouse_ray(event)
        return first_surface(context, origin, direction, skipped)

    def is_on_gizmo(self, event: Any) -> bool:
        """Python cannot ask which gizmo is under the mouse, so its place is worked out here."""
        mouse = event.mouse_x, event.mouse_y
        # The rim is left out, since a click that Blender got and the gizmo did not would select.
        return any(math.dist(mouse, centre) < radius - 2 for centre, radius in self._gizmo_discs())

    def _gizmo_discs(self) -> Iterator[tuple[tuple[float, float], float]]:
        preferences: Any = bpy.context.preferences
        space, options = self.area.spaces.active, preferences.view
        if not (options.show_gizmo and space.show_gizmo and space.show_gizmo_navigate):
            return
        scale = preferences.system.ui_scale
        right, top = self._free_corner()
        pitch = _BUTTON_PITCH * scale
        drop = 0.75 * pitch
        if options.mini_axis_type == "GIZMO":
            radius = options.gizmo_size_navigate_v3d / 2 * scale
            inset = radius + _BALL_MARGIN * scale
            yield (right - inset, top - inset), radius
            drop = 2.1 * inset
        elif options.mini_axis_type == "MINIMAL":
            axes = 2 * options.mini_axis_size * preferences.system.pixel_size
            drop = _SIMPLE_AXES_MARGIN * scale + axes
        if options.show_navigate_ui:
            # Zoom and Move, and two for the camera and the projection if the view can turn.
            for index in range(2 if self.data.lock_rotation else 4):
                yield (right - 0.75 * pitch, top - drop - index * pitch), _BUTTON_RADIUS * scale

    def _free_corner(self) -> tuple[int, int]:
        """The top right pixel of what the headers and the sidebar leave uncovered."""
        view = self.region
        right, top = view.x + view.width - 1, view.y + view.height - 1
        for other in self.area.regions:
            if other.type == "WINDOW" or not _is_shown(other) or not _overlap(view, other):
                continue
            if other.alignment == "RIGHT" and abs(other.x + other.width - 1 - right) < 2:
                right = other.x
            elif other.alignment == "TOP" and abs(other.y + other.height - 1 - top) < 2:
                top = other.y
        return right, top


def _is_shown(region: Any) -> bool:
    """A hidden region is one pixel wide or high."""
    return bool(region.width > 1 and region.height > 1)


def _contains(region: Any, event: Any) -> bool:
    x, y = event.mouse_x - region.x, event.mouse_y - region.y
    return _is_shown(region) and bool(0 <= x < region.width and 0 <= y < region.height)


def _overlap(a: Any, b: Any) -> bool:
    return bool(-b.width < b.x - a.x < a.width and -b.height < b.y - a.y < a.height)
