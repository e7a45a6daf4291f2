"""Draw the guides of the active object's effects in every 3D view."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.props import BoolProperty
from bpy.types import Object, Panel, Scene

from ...blender.data.objects import world_matrix
from ...core.errors import MotionError, contained
from ...core.geometry.vectors import Array
from ...framework.storage import record
from .. import summaries, watch
from ..edit_operators import active_object
from ..effect_ui import effect_uis
from ..summaries import Summary
from . import overlay
from .shapes import Dots, Guide, Role, circles

# One collider may be an input of hundreds of effects.
_MAX_EFFECTS = 16
_STALE_OPACITY = 0.35


class _Style(NamedTuple):
    theme_section: str
    theme_colour: str
    opacity: float
    line_width: float
    dot_size: float


_STYLES = {
    Role.LIMIT: _Style("user_interface", "gizmo_a", 0.9, 1.0, 4.0),
    Role.PATH: _Style("view_3d", "bone_pose", 0.9, 1.5, 4.0),
    Role.ORDER: _Style("user_interface", "axis_y", 0.9, 1.0, 7.0),
    Role.MARK: _Style("view_3d", "object_active", 1.0, 1.5, 5.0),
    Role.WARNING: _Style("user_interface", "axis_x", 1.0, 2.5, 9.0),
}


class Shown(NamedTuple):
    guides: Sequence[Guide]
    is_stale: bool


@dataclass(frozen=True)
class _Entry:
    summary: Summary
    """Any edit that can change the guides leads to a new summary."""
    guides: Sequence[Guide]


_cache: dict[str, _Entry] = {}
_handles: list[Any] = []


def shown_for(scene: Scene, obj: Object | None) -> list[Shown]:
    """The guides of each effect that made this object or uses it."""
    involved = [] if watch.has_no_effects() else summaries.involving(scene, obj)
    playing = [summary for summary in involved if not summary.is_muted][:_MAX_EFFECTS]
    for summary in playing:
        known = _cache.get(summary.id)
        # Until Auto Update is done the old result plays, so its guides stay.
        if not known or (known.summary is not summary and not summary.is_updating):
            _cache[summary.id] = _Entry(summary, _work_out(summary, scene))
    if len(_cache) > 4 * _MAX_EFFECTS:
        for key in _cache.keys() - {summary.id for summary in playing}:
            del _cache[key]
    return [Shown(_cache[summary.id].guides, summary.is_stale) for summary in playing]


def _work_out(summary: Summary, scene: Scene) -> list[Guide]:
    supply = effect_uis()[summary.kind.name].guides
    if not supply or summary.is_newer or summary.missing or summary.problem:
        return []
    host = bpy.data.objects.get(summary.host_name)
    if not (host and record.is_host(host) and record.of(host).id == summary.id):
        host = next((host for host in record.hosts() if record.of(host).id == summary.id), None)
    if not host:
        return []
    # The result of a stale effect may be damaged in any way.
    guard = contained(summary.host_name, is_expected=summary.is_stale)
    with suppress(MotionError), guard, np.errstate(all="ignore"):
        return list(supply(record.load(host, scene)))
    return []


def placed(
    guides: Sequence[Guide], towards_viewer: Array, viewer: Object | None = None
) -> Iterator[tuple[Guide, Array]]:
    """Each guide with its world coordinates now, except those that the `viewer` carries."""
    facing = circles(np.zeros(3), towards_viewer, 1.0)
    keys = {guide.anchor.key for guide in guides if guide.anchor}
    objects = {key: bpy.data.objects.get(key) for key in keys}
    for guide in guides:
        matrix = np.eye(4)
        if guide.anchor:
            obj, bone = objects[guide.anchor.key], guide.anchor.bone
            if not obj or obj == viewer or (bone and not (obj.pose and bone in obj.pose.bones)):
                continue
            matrix = world_matrix((obj, bone))
        yield guide, guide.placed(matrix, facing)


def colour_of(role: Role, *, is_stale: bool) -> tuple[float, ...]:
    context: Any = bpy.context
    style = _STYLES[role]
    section = getattr(context.preferences.themes[0], style.theme_section)
    opacity = style.opacity * (_STALE_OPACITY if is_stale else 1.0)
    return (*getattr(section, style.theme_colour)[:3], opacity)


def _draw() -> None:
    context: Any = bpy.context
    if not (context.space_data.overlay.show_overlays and context.window_manager.motion_guides):
        return
    with suppress(MotionError), contained("Guides"):
        for shown in shown_for(context.scene, active_object(context)):
            with np.errstate(all="ignore"):
                _draw_effect(context, shown)


def _draw_effect(context: Any, shown: Shown) -> None:
    """All that looks alike is drawn in one call."""
    view = context.region_data
    viewer = context.space_data.camera if view.view_perspective == "CAMERA" else None
    # By role, and by the size of the dots, which is 0 for lines.
    batches: dict[tuple[Role, float], list[Array]] = {}
    for guide, coordinates in placed(shown.guides, np.array(view.view_matrix)[2, :3], viewer):
        size = guide.size if isinstance(guide, Dots) else 0.0
        batches.setdefault((guide.role, size), []).append(coordinates)
    for role, size in sorted(batches, key=lambda key: (key[0].value, key[1])):
        style, colour = _STYLES[role], colour_of(role, is_stale=shown.is_stale)
        points = np.concatenate(batches[role, size])
        if size:
            overlay.dots(points, colour, size * style.dot_size)
        else:
            overlay.lines(points[:, 0], points[:, 1], colour, style.line_width)


class MOTION_PT_overlay(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"
    bl_parent_id = "VIEW3D_PT_overlay"
    bl_label = "Motion"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.active = context.space_data.overlay.show_overlays
        layout.prop(context.window_manager, "motion_guides")


def register() -> None:
    types: Any = bpy.types
    types.WindowManager.motion_guides = BoolProperty(
        name="Effect Guides",
        description="Show the paths, landings and radii of the active object's effects",
        default=True,
        update=lambda _manager, _context: overlay.redraw(),
    )
    _handles.append(types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    types: Any = bpy.types
    types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")
    del types.WindowManager.motion_guides
    _cache.clear()


CLASSES = (MOTION_PT_overlay,)
