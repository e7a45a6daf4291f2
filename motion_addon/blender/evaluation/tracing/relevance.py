"""Which properties a trace leaves out. Any property that is not named here counts.

Each table gives, for an RNA type and its subtypes, names or `fnmatch` patterns. "*" is any type.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from fnmatch import fnmatchcase
from typing import Any

# Names, selection, layout, locks, and what only changes how something is drawn or shaded.
_COSMETIC = {
    "*": "rna_type name description select* *_select active active_* is_active bl_* open_* show_* "
    "display* *_display_* color_tag materials preview annotation grease_pencil",
    "ID": "tag use_*_user is_runtime_data original library* override_library asset_data",
    "Object": "color lock_* hide_* visible_* is_holdout is_shadow_catcher shadow_* light* lineart "
    "pass_index material_slots shader_effects *empty_* image_user use_grease_pencil_lights "
    "use_mesh_mirror_* use_camera_lock_parent use_shape_key_edit_mode use_simulation_cache "
    "use_dynamic_topology_sculpting motion_path animation_visualization",
    "PoseBone": "color hide *custom_shape* lock_location lock_rotation* lock_scale motion_path",
    "Bone": "color hide collections",
    "Pose": "use_mirror_* use_auto_ik animation_visualization",
    "Mesh": "remesh_* use_remesh_* use_mirror_* use_paint_* radial_symmetry uv_layer_*",
    "Curves": "use_mirror_* use_sculpt_collision surface_collision_distance",
    "TextCurve": "edit_format use_fast_edit",
    "Spline": "hide",
    "SplinePoint": "hide",
    "BezierSplinePoint": "hide",
    "ShapeKey": "lock_shape",
    "Camera": "background_images passepartout_alpha composition_* lens_unit",
    "Collection": "*lineart_* exporters importer",
    "Texture": "use_preview_alpha",
    "ImageTexture": "use_mipmap* filter_type filter_lightprobes filter_eccentricity use_filter_*",
    "Image": "render_slots stereo_3d_format seam_margin use_view_as_render",
    "ImageUser": "use_auto_refresh",
    "Modifier": "use_pin_to_last",
    "NodesModifier": "panels",
    "ParticleSettings": "trail_count",
    "NodeTree": "is_* use_wait_for_click default_group_node_width node_tool_idname",
    "Node": "label location* width height hide color use_custom_color parent panel_states "
    "warning_propagation inspection_index",
    "NodeTreeInterfaceItem": "parent hide_in_modifier menu_expanded optional_label is_panel_toggle "
    "is_inspect_output default_closed",
    "AnimData": "use_pin",
    "NlaStrip": "use_sync_length",
}
# Results of evaluation, caches, and second views of what other properties hold.
_DERIVED = {
    "*": "animation_data *action_slot* *_slots last_slot_identifier texspace_* is_valid",
    "Object": "matrix_world matrix_local matrix_basis dimensions",
    "PoseBone": "matrix matrix_basis",
    "Bone": "parent children",
    "Mesh": "vertices edges loops polygons *_normals loop_triangle* uv_layers vertex_colors "
    "color_attributes auto_texspace texco_mesh",
    "Curves": "curves points position_data normals color_attributes",
    "PointCloud": "points color_attributes",
    "Volume": "grids",
    "Key": "user reference_key",
    "CurveProfile": "segments",
    "Collection": "all_objects collection_objects collection_children",
    "Image": "filepath_raw file_format resolution packed_file*",
    "ImageUser": "frame_current",
    "VectorFont": "packed_file",
    "CacheFile": "object_paths",
    "NodesModifier": "bakes bake_* node_warnings",
    "ColorManagedInputColorspaceSettings": "interop_id is_data",
    "CopyRotationConstraint": "use_offset",
    "ClothModifier": "solver_result",
    "ParticleSystem": "particles child_particles",
    "PointCache": "point_caches index compression use_disk_cache use_library_path",
    "Node": "internal_links enum_definition",
    "NlaStrip": "frame_*_raw frame_*_ui",
}
# These count although they are read-only or fit a pattern above.
_COUNTED = {
    "Object": "show_only_shape_key show_instancer_for_viewport",
    "Bone": "matrix_local length",
    "Modifier": "show_viewport show_render is_bound is_bind total_levels vertex_indices",
    "Spline": "point_count_u",
    "ShapeKey": "frame",
    "VertexGroupElement": "group",
    "NodeTreeInterfaceSocket": "identifier in_out",
    "DriverVariable": "name",
    "NlaStrip": "type",
    "ColorManagedInputColorspaceSettings": "name",
}
# Properties that share their storage, so that keys on one of them change the others too.
_ALIASES = {
    "Constraint": ["enabled mute"],
    "BevelModifier": ["width width_pct"],
    "SimpleDeformModifier": ["angle factor"],
    "ClothSettings": ["goal_spring pin_stiffness"],
    "FieldSettings": [
        "strength linear_drag guide_minimum",
        "harmonic_damping quadratic_drag",
        "flow inflow",
        "size rest_length",
        "use_object_coords use_global_coords",
        "use_2d_force use_multiple_springs",
    ],
    "Camera": ["lens angle angle_x angle_y", "sensor_width angle angle_x", "sensor_height angle_y"],
}


def counts(rna: Any, prop: Any) -> bool:
    """Whether a property of this type may change what Blender evaluates."""
    name = prop.identifier
    if _is_listed(_COUNTED, rna, name):
        return True
    is_result = prop.is_readonly and prop.type not in {"POINTER", "COLLECTION"}
    # Blender evaluates no property that an add-on has registered, except through a driver.
    is_unused = prop.is_runtime or getattr(prop, "is_deprecated", False)
    return not (is_result or is_unused or _is_listed(_COSMETIC, rna, name) or is_derived(rna, name))


def is_derived(rna: Any, name: str) -> bool:
    return _is_listed(_DERIVED, rna, name)


def is_evaluated(rna: Any, name: str) -> bool:
    """Whether the property can change with the frame although no curve names it."""
    return name in rna.properties and (rna.properties[name].is_readonly or is_derived(rna, name))


def aliases(rna: Any) -> dict[str, list[str]]:
    """For each property that shares its storage, all the names of that storage."""
    groups = [group.split() for name in lineage(rna) for group in _ALIASES.get(name, ())]
    return {name: group for group in groups for name in group}


def fits(name: str, patterns: str) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns.split())


def lineage(rna: Any) -> Iterator[str]:
    while rna:
        yield rna.identifier
        rna = rna.base


def _is_listed(table: Mapping[str, str], rna: Any, name: str) -> bool:
    return any(fits(name, table.get(owner, "")) for owner in ("*", *lineage(rna)))
