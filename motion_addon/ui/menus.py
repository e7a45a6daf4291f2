"""The effects in Blender's own Add, Object, Pose and Export menus."""

from __future__ import annotations

from typing import Any

import bpy

from . import summaries
from .effect_ui import families


class MOTION_MT_add(bpy.types.Menu):
    bl_label = "Motion"
    bl_options = {"SEARCH_ON_KEY_PRESS"}

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        for index, family in enumerate(families()):
            if index:
                layout.separator()
            for button in family.buttons:
                button.draw(layout)


class MOTION_MT_object(bpy.types.Menu):
    bl_label = "Motion"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_REGION_WIN"
        layout.menu(MOTION_MT_add.__name__, text="Add Effect", icon="ADD")
        layout.separator()
        involved = summaries.involving(context.scene, context.active_object)
        for summary in involved[-1:]:
            layout.label(text=summary.host_name, icon=summary.kind.icon)
            for name in ("bake", "to_keyframes", "remove"):
                layout.operator(f"motion.{name}").effect_id = summary.id
            layout.separator()
        layout.operator("motion.all_to_keyframes")
        layout.operator("motion.bake_all")
        layout.operator("motion.bake_actions", text="Bake Actions…")
        layout.operator("motion.export_clip", text="Export Clip…", icon="EXPORT")


def _draw_in_add_menu(menu: Any, _context: object) -> None:
    menu.layout.menu(MOTION_MT_add.__name__, icon="FORCE_HARMONIC")


def _draw_in_object_menu(menu: Any, _context: object) -> None:
    menu.layout.separator()
    menu.layout.menu(MOTION_MT_object.__name__)


def _draw_in_export_menu(menu: Any, _context: object) -> None:
    menu.layout.operator("motion.export_clip", text="Motion Clip (.glb/.fbx)")


_ENTRIES = {
    "VIEW3D_MT_add": _draw_in_add_menu,
    "VIEW3D_MT_object": _draw_in_object_menu,
    "VIEW3D_MT_pose": _draw_in_object_menu,
    "TOPBAR_MT_file_export": _draw_in_export_menu,
}


def register() -> None:
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).append(entry)


def unregister() -> None:
    for name, entry in _ENTRIES.items():
        getattr(bpy.types, name).remove(entry)


CLASSES = (MOTION_MT_add, MOTION_MT_object)
