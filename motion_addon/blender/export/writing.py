"""Hand a stage to Blender's own exporters."""

from __future__ import annotations

import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import bpy
from bpy.types import ID, Scene

from ...core.errors import MotionError
from ..animation.unkeyed import unkeyed_values_kept
from ..files import replacing
from .stage import Stage

EXPORTERS = {".glb": ("gltf", "glTF 2.0 format"), ".fbx": ("fbx", "FBX format")}


def require_exporter(path: Path) -> None:
    if path.suffix.lower() not in EXPORTERS:
        raise MotionError(f'"{path.name}" must end in .glb or .fbx.')
    operator, title = EXPORTERS[path.suffix.lower()]
    if operator not in dir(bpy.ops.export_scene):
        raise MotionError(f'Enable the add-on "{title}" in the preferences first.')


def write_stage(stage: Stage, path: Path, clip_name: str, step: float) -> None:
    operators: Any = bpy.ops.export_scene
    # FBX names the clip after its scene.
    names: dict[ID, str] = {stage.scene: clip_name}
    names |= {stand_in: original.name for stand_in, original in stage.originals.items()}
    holders = {**stage.originals, stage.scene: bpy.data.scenes.get((clip_name, None))}
    with (
        replacing(path) as scratch,
        _temporarily_named(names, holders),
        _as_current_scene(stage.scene),
    ):
        try:
            if path.suffix.lower() == ".glb":
                outcome = operators.gltf(filepath=str(scratch), **_gltf_options(stage, clip_name))
            else:
                outcome = operators.fbx(filepath=str(scratch), **_fbx_options(stage, step))
        except RuntimeError as error:
            reason = str(error).strip().splitlines()
            raise MotionError(f"Blender's exporter failed: {' '.join(reason[-2:])}") from error
        if "FINISHED" not in outcome:
            raise MotionError("Blender's exporter gave up. See the console for its reason.")


def _gltf_options(stage: Stage, clip_name: str) -> dict[str, Any]:
    return {
        "export_format": "GLB",
        "use_active_scene": True,
        "export_animation_mode": "ACTIVE_ACTIONS",
        "export_nla_strips_merged_animation_name": clip_name,
        # The keys are linear already, and some lie between frames.
        "export_force_sampling": False,
        "export_anim_single_armature": False,
        "export_morph_reset_sk_data": False,
        "export_all_influences": True,
        "export_cameras": True,
        "export_lights": True,
        "use_mesh_edges": stage.has_wires,
    }


def _fbx_options(stage: Stage, step: float) -> dict[str, Any]:
    return {
        "bake_anim_use_nla_strips": False,
        "bake_anim_use_all_actions": False,
        "bake_anim_force_startend_keying": False,
        "bake_anim_step": step,
        # Large enough to drop constant curves, and small enough not to distort a long chain.
        "bake_anim_simplify_factor": 1e-3,
        "use_mesh_modifiers": False,
        "use_mesh_edges": stage.has_wires,
        "add_leaf_bones": False,
        "mesh_smooth_type": "FACE",
        "path_mode": "COPY",
        "embed_textures": True,
    }


@contextmanager
def _temporarily_named(names: Mapping[ID, str], holders: Mapping[ID, ID | None]) -> Iterator[None]:
    """Give data-blocks these names for a while.

    Names are unique in a file, so whatever holds one, as given by `holders`, is renamed meanwhile.
    """
    with ExitStack() as restore:
        for data, name in names.items():
            holder = holders[data]
            if holder and holder != data and not holder.library:
                with suppress(AttributeError):
                    holder.name = uuid.uuid4().hex
                    restore.callback(setattr, holder, "name", name)
            restore.callback(setattr, data, "name", uuid.uuid4().hex)
            data.name = name
        yield


@contextmanager
def _as_current_scene(scene: Scene) -> Iterator[None]:
    context: Any = bpy.context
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
