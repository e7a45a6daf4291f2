"""Have Blender's own exporters write a stage at rest, and add the clips to their file.

The exporters' own animation code works key by key in Python, holds one clip for all objects, and
ends an FBX clip on a whole frame.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Scene

from ...core.errors import MotionError
from .. import compat
from ..animation.unkeyed import unkeyed_values_kept
from ..files import replacing
from .formats import fbx, glb
from .formats.tracks import Contents
from .replay import to_bind_pose
from .stage import Stage

EXPORTERS = {".glb": ("gltf", "glTF 2.0 format"), ".fbx": ("fbx", "FBX format")}
_GLTF = {
    "export_format": "GLB",
    "use_active_scene": True,
    "export_animations": False,
    "export_all_influences": True,
    "export_cameras": True,
    "export_lights": True,
}
_FBX = {
    "bake_anim": False,
    "use_mesh_modifiers": False,
    "add_leaf_bones": False,
    "mesh_smooth_type": "FACE",
    "path_mode": "COPY",
    "embed_textures": True,
}


def require_exporter(path: Path) -> None:
    if path.suffix.lower() not in EXPORTERS:
        raise MotionError(f'"{path.name}" must end in .glb or .fbx.')
    operator, title = EXPORTERS[path.suffix.lower()]
    if operator not in dir(bpy.ops.export_scene):
        raise MotionError(f'Enable the add-on "{title}" in the preferences first.')


def write_stage(stage: Stage, path: Path, *, keeps_still_clips: bool) -> None:
    """Without `keeps_still_clips`, a file in which nothing moves has no clip."""
    operators: Any = bpy.ops.export_scene
    units = stage.scene.unit_settings
    is_gltf = path.suffix.lower() == ".glb"
    # The glTF exporter ignores the unit scale.
    if is_gltf and abs(units.scale_length - 1) > 1e-6:
        stage.scale_by(units.scale_length)
    # Blender's FBX importer drops the keys of any mesh under an armature.
    if not is_gltf:
        stage.carry_moving_props()
    to_bind_pose(stage)
    contents = Contents(stage.nodes, stage.timeline, stage.names, keeps_still_clips)
    with replacing(path) as scratch:
        with _as_current_scene(stage.scene):
            export, options = (operators.gltf, _GLTF) if is_gltf else (operators.fbx, _FBX)
            try:
                outcome = export(filepath=str(scratch), use_mesh_edges=stage.has_wires, **options)
            except RuntimeError as error:
                reason = " ".join(str(error).strip().splitlines()[-2:])
                raise MotionError(f"Blender's exporter failed: {reason}") from error
        if "FINISHED" not in outcome:
            raise MotionError("Blender's exporter gave up. See the console for its reason.")
        still, title = scratch.read_bytes(), path.stem.encode(errors="replace").decode()
        if is_gltf:
            animated = glb.with_clips(still, contents, title, units.scale_length)
        else:
            metres = 1.0 if units.system == "NONE" else units.scale_length
            animated = fbx.with_clips(still, contents, {scratch.stem: title}, metres)
        scratch.write_bytes(animated)


@contextmanager
def _as_current_scene(scene: Scene) -> Iterator[None]:
    context: Any = bpy.context
    compat.detach_context()
    window = context.window or context.window_manager.windows[0]
    old_scene, old_view_layer = window.scene, window.view_layer
    with unkeyed_values_kept():
        window.scene = scene
        try:
            with context.temp_override(window=window, scene=scene, view_layer=scene.view_layers[0]):
                # Exporters read matrices that only an evaluation of the current scene writes.
                for obj in scene.objects:
                    obj.update_tag(refresh={"OBJECT"})
                scene.view_layers[0].update()
                yield
        finally:
            window.scene, window.view_layer = old_scene, old_view_layer
            old_view_layer.update()
