"""Explode, Assemble and Exploded View."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from .... import api
from ....blender.data.objects import SURFACE_TYPES
from ....blender.geometry.instances import may_have_instances
from ....framework.pieces.source_mesh import deforms, read_source
from ....ui.add_operator import AddOperator, require_selection, selected_objects
from ....ui.adding.click import Click, play_hint
from ..cutting import in_patches, reader_for
from ..kind import EXPLODED_VIEW
from ..settings import ExplodeSettings

# More faces than this look like dust when each flies alone, and are slow to retune.
_MAX_FLYING_FACES = 600
_SHARDS = 120
# An exploded view of more faces than this no longer shows how they fit together.
_MAX_SPREAD_FACES = 32
_ARRIVING = {"MESH": "CLUSTERS", "FONT": "LETTERS"}


class ExplodeOperator(AddOperator):
    effect = "EXPLODE"

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        chosen = {} if "frame_end" in given else {"frame_start": click.start_frame(context.scene)}
        if isinstance(source := given["obj"], Object) and "freeze_frame" not in given:
            chosen["keep_moving"] = deforms(context.scene, source)
        return chosen

    def clicked_name(self, given: dict[str, Any]) -> str:
        return f"{given['obj'].name} {self.bl_label}"

    def announce(self, effect: api.Effect) -> None:
        output = {"OBJECTS": "objects", "SINGLE": "a single mesh"}[effect.report["output"]]
        message = f"{effect.report['pieces']:,} pieces, as {output}"
        if self.click(bpy.context) and effect.settings.animate:
            message += f". {play_hint(effect.settings.frame_start)}"
        self.report({"INFO"}, message)


class MOTION_OT_explode(ExplodeOperator):
    """Break each selected mesh or text into pieces that fly apart"""

    bl_idname = "motion.explode"
    bl_label = "Explode"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        selected = require_selection(context, "a mesh")
        meshes = [obj for obj in selected if obj.type == "MESH"]
        return [{"obj": obj} for obj in meshes or _with_surfaces(selected)]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        chosen, source = super().choices(context, click, given), given["obj"]
        # The faces of a text or a curve are slivers, however few they are.
        is_plain = source.type == "MESH" and not _has_instances(context, source)
        if not is_plain or _face_count(context, source) > _MAX_FLYING_FACES:
            chosen |= {"pieces": "CLUSTERS", "clusters": _SHARDS}
        return chosen


class MOTION_OT_assemble(ExplodeOperator):
    """Build up each selected text or mesh from pieces that fly in, as in a logo reveal"""

    bl_idname = "motion.assemble"
    bl_label = "Assemble"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        arrival = {"assemble": True, "sweep": "AXIS", "ease": "SPRING", "bounce": 0.3, "shrink": 1}
        return [
            {"obj": obj, "pieces": _ARRIVING.get(obj.type, "LOOSE"), **arrival}
            for obj in _with_surfaces(require_selection(context, "a text or a mesh"))
        ]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        chosen, source = super().choices(context, click, given), given["obj"]
        if source.type == "MESH" and not _has_instances(context, source):
            chosen["clusters"] = min(ExplodeSettings.clusters, _face_count(context, source) or 1)
        return chosen


class MOTION_OT_exploded_view(ExplodeOperator):
    bl_idname = "motion.exploded_view"
    bl_label = "Exploded View"
    bl_description = (
        "Move the selected objects apart to show how they fit together. With nothing selected, "
        "the active collection is used"
    )

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        if selected := _with_surfaces(selected_objects(context)):
            first, *others = selected
            inputs = {"obj": first, "others": others}
            # A single object is taken apart into its loose parts.
            return [inputs if others else inputs | EXPLODED_VIEW | {"pieces": "LOOSE"}]
        if context.collection == context.scene.collection:
            raise api.MotionError("Nothing is selected. Select some objects, or a collection.")
        return [{"obj": context.collection}]

    def choices(self, context: Any, click: Click, given: dict[str, Any]) -> dict[str, Any]:
        chosen, source = super().choices(context, click, given), given["obj"]
        is_alone = getattr(source, "type", "") in SURFACE_TYPES and not given.get("others")
        if is_alone and not (
            self.properties.is_property_set("pieces") or _has_instances(context, source)
        ):
            loose = ExplodeSettings(obj=source, pieces="LOOSE")
            parts = read_source(source, context.evaluated_depsgraph_get(), reader_for(loose), None)
            if parts and in_patches(parts, loose).flying_count == 1:
                is_simple = len(parts.tagged.piece) <= _MAX_SPREAD_FACES
                chosen["pieces"] = "FACES" if is_simple else "CLUSTERS"
        return chosen


def _has_instances(context: Any, obj: Object) -> bool:
    """Whether its modifiers add instances, which its own evaluated mesh leaves out."""
    shown = context.evaluated_depsgraph_get().object_instances if may_have_instances(obj) else ()
    return any(item.is_instance and item.parent.original == obj for item in shown)


def _face_count(context: Any, obj: Object) -> int:
    evaluated: Any = obj.evaluated_get(context.evaluated_depsgraph_get())
    return len(evaluated.data.polygons)


def _with_surfaces(objects: list[Object]) -> list[Object]:
    """The objects that have a surface. If none has, all of them, so that the effect says why."""
    return [obj for obj in objects if obj.type in SURFACE_TYPES] or objects


CLASSES = (MOTION_OT_explode, MOTION_OT_assemble, MOTION_OT_exploded_view)
