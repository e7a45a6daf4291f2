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
from .add_operator import some_selected
from .job_operator import JobOperator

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
        chosen: Any = self.properties
        chosen.frame_start, chosen.frame_end = context.scene.frame_start, context.scene.frame_end
        chosen.filepath = chosen.filepath or str(
            Path(bpy.data.filepath or "untitled").with_suffix("")
        )
        self.check(context)
        context.window_manager.fileselect_add(self)
        self._is_interactive = True
        return {"RUNNING_MODAL"}

    def check(self, context: Context) -> bool:
        """Keeps the file's ending in step with the format."""
        chosen: Any = self.properties
        path, suffix = chosen.filepath, f".{chosen.file_format.lower()}"
        if Path(path).name and not path.endswith(("/", "\\")):
            chosen.filepath = (
                path[:-4] if path.lower().endswith((".glb", ".fbx")) else path
            ) + suffix
        return bool(chosen.filepath != path)

    def execute(self, context: Any) -> set[Any]:
        """After the file browser, it shows progress and stops on Esc."""
        is_interactive = getattr(self, "_is_interactive", False)
        return self.start(context) if is_interactive else super().execute(context)

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        for name in ("file_format", "only_selected", *ExportSettings.plain_specs()):
            layout.prop(self.properties, name)

    def job(self, context: Any) -> Job[None]:
        chosen: Any = self.properties
        names = filter(chosen.is_property_set, ExportSettings.plain_specs())
        given = {name: getattr(chosen, name) for name in names}
        if chosen.only_selected:
            given["objects"] = some_selected(context, "what to export")
        clip = yield from api.export_clip_in_steps(chosen.filepath, scene=context.scene, **given)
        self.report({"INFO"}, f'Exported {clip.objects:,} objects to "{clip.filepath.name}"')
        for note in clip.notes:
            self.report({"WARNING"}, note)


def _annotations() -> dict[str, Any]:
    hidden: Any = {"HIDDEN"}
    once = ExportSettings.properties(options={"SKIP_SAVE"})
    return {
        **ExportSettings.properties(options=set()),
        **{name: once[name] for name in ("frame_start", "frame_end")},
        "filepath": StringProperty(
            name="File Path", description="It ends in .glb or .fbx", subtype="FILE_PATH"
        ),
        "file_format": EnumProperty(name="Format", description="The kind of file", items=_FORMATS),
        "only_selected": BoolProperty(
            name="Only Selected",
            description="Export the selected objects, their children and their effects' results",
        ),
        "filter_glob": StringProperty(default="*.glb;*.fbx", options=hidden),
        "check_existing": BoolProperty(default=True, options=hidden),
    }


MOTION_OT_export_clip.__annotations__ = _annotations()

CLASSES = (MOTION_OT_export_clip,)
