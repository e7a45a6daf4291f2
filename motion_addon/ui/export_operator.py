"""Export Clip."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Object, Scene

from .. import api
from ..blender.actions.casting import Cast
from ..core.jobs import Job
from ..framework import lifecycle
from ..framework.clips.selection import selection
from ..framework.export import ExportSettings, looped_frames
from .add_operator import require_selection
from .clips import action_list
from .job_operator import JobOperator
from .settings_layout import use_form_layout

_OF_THE_SCENE = "clip", "frame_start", "frame_end", "from_zero"
_FORMATS = [
    ("GLB", "glTF Binary (.glb)", "For Godot, Unreal, Unity and the web"),
    ("FBX", "FBX (.fbx)", "For Unity, Unreal and other 3D programs"),
]


class MOTION_OT_export_clip(JobOperator):
    """Write a GLB or FBX file for a game engine, with the scene or each action as a clip"""

    bl_idname = "motion.export_clip"
    bl_label = "Export Clip"
    bl_options = set()

    def invoke(self, context: Any, event: Any) -> set[Any]:
        properties: Any = self.properties
        scene = context.scene
        lifecycle.prepare(scene)
        active = action_list.active_rig(context) or context.active_object
        whole_scene = scene.frame_start, scene.frame_end
        properties.frame_start, properties.frame_end = looped_frames(scene, active) or whole_scene
        action_list.fill(properties, scene, scene.objects)
        if not properties.is_property_set("use_actions") or not properties.ticks:
            has_several = len(properties.ticks) > 1
            properties.use_actions = has_several and bool(action_list.active_rig(context))
        # An engine takes a clip's length from its last key, so a later start would hold a loop up.
        if not properties.is_property_set("from_zero"):
            properties.from_zero = True
        properties.filepath = properties.filepath or str(
            Path(bpy.data.filepath or "untitled").with_suffix("")
        )
        self.check(context)
        context.window_manager.fileselect_add(self)
        self._is_interactive = True
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Give the path the format's extension. Returns whether that changed the path."""
        properties: Any = self.properties
        path = properties.filepath
        if Path(path).name and not path.endswith(("/", "\\")):
            has_extension = path.lower().endswith((".glb", ".fbx"))
            stem = path.rpartition(".")[0] if has_extension else path
            properties.filepath = f"{stem}.{properties.file_format.lower()}"
        return bool(properties.filepath != path)

    def execute(self, context: Any) -> set[Any]:
        """When called from the file browser, run modally to show progress and stop on Esc."""
        is_interactive = getattr(self, "_is_interactive", False)
        return self.start(context) if is_interactive else super().execute(context)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        use_form_layout(layout)
        properties: Any = self.properties
        for name in ("file_format", "only_selected", "deform_only", "samples", "use_actions"):
            layout.prop(properties, name)
        if properties.use_actions:
            action_list.draw(layout, properties)
            return
        for name in _OF_THE_SCENE:
            layout.prop(properties, name)

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        names = filter(properties.is_property_set, ExportSettings.plain_specs())
        given = {name: getattr(properties, name) for name in names}
        if properties.only_selected:
            given["objects"] = require_selection(context, "what to export")
        if properties.use_actions or properties.actions:
            given = {name: value for name, value in given.items() if name not in _OF_THE_SCENE}
            given |= self._ticked(context.scene, given.get("objects"))
        clip = yield from api.export_clip_in_steps(
            properties.filepath, scene=context.scene, **given
        )
        self.report({"INFO"}, f'Exported {clip.objects:,} objects to "{clip.filepath.name}"')
        for note in clip.notes:
            self.report({"WARNING"}, note)

    def _ticked(self, scene: Scene, objects: list[Object] | None) -> dict[str, Any]:
        """The list has the actions of every rig, of which the export may leave some out."""
        properties: Any = self.properties
        ticked = action_list.chosen(properties)
        if properties.ticks:
            exported = set(Cast(selection(scene, objects).objects).fitting())
            others = {action.name for action in set(Cast(scene.objects).fitting()) - exported}
            remaining = [name for name in ticked["actions"] if name not in others]
            ticked["actions"] = remaining or ticked["actions"]
        return ticked


def _annotations() -> dict[str, Any]:
    hidden: Any = {"HIDDEN"}
    remembered = ExportSettings.properties(options=set())
    not_remembered = ExportSettings.properties(options={"SKIP_SAVE"})
    return {
        **remembered,
        **action_list.declared(),
        "use_actions": BoolProperty(
            name="Each Action",
            description="Export each ticked action, with its own springs",
        ),
        "frame_start": not_remembered["frame_start"],
        "frame_end": not_remembered["frame_end"],
        "filepath": StringProperty(
            name="File Path",
            description="The file to write, ending in .glb or .fbx",
            subtype="FILE_PATH",
        ),
        "file_format": EnumProperty(
            name="Format", description="The file format to write", items=_FORMATS
        ),
        "only_selected": BoolProperty(
            name="Only Selected",
            description="Export the selection, with its children and its effects' results",
        ),
        "filter_glob": StringProperty(default="*.glb;*.fbx", options=hidden),
        "check_existing": BoolProperty(default=True, options=hidden),
    }


MOTION_OT_export_clip.__annotations__ = _annotations()

CLASSES = (MOTION_OT_export_clip,)
