"""Export Clip."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context

from .. import api
from ..core.jobs import Job
from ..framework.export import ExportSettings
from .add_operator import require_selection
from .job_operator import JobOperator
from .settings_layout import use_form_layout

_FORMATS = [
    ("GLB", "glTF Binary (.glb)", "For Godot, Unreal, Unity and the web"),
    ("FBX", "FBX (.fbx)", "For Unity, Unreal and other 3D programs"),
]


class MOTION_OT_export_clip(JobOperator):
    """Write a GLB or FBX file with all motion as one clip, for a game engine"""

    bl_idname = "motion.export_clip"
    bl_label = "Export Clip"
    bl_options = set()

    def invoke(self, context: Any, event: Any) -> set[Any]:
        properties: Any = self.properties
        properties.frame_start, properties.frame_end = (
            context.scene.frame_start,
            context.scene.frame_end,
        )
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
        for name in ("file_format", "only_selected", *ExportSettings.plain_specs()):
            layout.prop(self.properties, name)

    def job(self, context: Any) -> Job[None]:
        properties: Any = self.properties
        names = filter(properties.is_property_set, ExportSettings.plain_specs())
        given = {name: getattr(properties, name) for name in names}
        if properties.only_selected:
            given["objects"] = require_selection(context, "what to export")
        clip = yield from api.export_clip_in_steps(
            properties.filepath, scene=context.scene, **given
        )
        self.report({"INFO"}, f'Exported {clip.objects:,} objects to "{clip.filepath.name}"')
        for note in clip.notes:
            self.report({"WARNING"}, note)


def _annotations() -> dict[str, Any]:
    hidden: Any = {"HIDDEN"}
    remembered = ExportSettings.properties(options=set())
    not_remembered = ExportSettings.properties(options={"SKIP_SAVE"})
    return remembered | {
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
            description="Export the selected objects, their children and their effects' results",
        ),
        "filter_glob": StringProperty(default="*.glb;*.fbx", options=hidden),
        "check_existing": BoolProperty(default=True, options=hidden),
    }


MOTION_OT_export_clip.__annotations__ = _annotations()

CLASSES = (MOTION_OT_export_clip,)
