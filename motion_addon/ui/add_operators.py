"""The operators that add curves, hoses, springs and explosions."""

from __future__ import annotations

import math
from typing import Any, ClassVar

import numpy as np
from bpy.props import EnumProperty
from bpy.types import Context, Object

from .. import api
from ..blender.data.curves import centre_line
from ..blender.data.objects import SURFACE_TYPES, longest_side, world_matrix
from ..core.bezier import even_tangents
from ..effects.explode.kind import EXPLODED_VIEW
from ..effects.spring.presets import PRESETS
from ..effects.spring.ui.preset_menu import PRESET_ITEMS
from .add_operator import AddOperator, selected_objects, some_selected


class MOTION_OT_add_curve(AddOperator):
    """Add a curve that follows the selected objects in name order, or one with new empties"""

    bl_idname = "motion.add_curve"
    bl_label = "Add Curve"
    effect = "CURVE"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        settings: Any = self.properties
        points: list[Any] = selected_objects(context)
        inputs: dict[str, Any] = {}
        if len(points) < 2:
            positions = (
                _starter_points(settings.kind, settings.cyclic) + context.scene.cursor.location
            )
            points, inputs = positions.tolist(), {"controls": True}
        else:
            positions = np.array([world_matrix(obj)[:3, 3] for obj in points])
        return [{**inputs, "points": points, "tangents": even_tangents(positions)}]


class HoseOperator(AddOperator):
    effect = "HOSE"
    usual_mode: ClassVar[str] = "CHAIN"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        mode = chosen.mode if chosen.is_property_set("mode") else self.usual_mode
        ends, inputs = _picked_places(context), {"mode": mode}
        curves = [end for end in ends if getattr(end, "type", "") == "CURVE"]
        if curves and self.usual_mode != "CHAIN":
            inputs["shape"] = curves[0]
            ends.remove(curves[0])
        if len(ends) > 2:
            raise api.MotionError("Select two ends at most: the anchor, and then the target.")
        if mode == "TRAIL" and ends:
            return [inputs | {"anchor": [None, *ends][-2], "target": ends[-1]}]
        if "shape" in inputs:
            spare = _free_ends_of(centre_line(curves[0], context.evaluated_depsgraph_get()), ends)
        else:
            start = (
                world_matrix(ends[0])[:3, 3] if ends else np.array(context.scene.cursor.location)
            )
            size = longest_side(ends[0]) if ends and isinstance(ends[0], Object) else 0.0
            spare = [start, start + np.array([max(3.0, 2 * size), 0.0, 0.0])]
        anchor, target = ends + spare[len(ends) :]
        return [inputs | {"anchor": anchor, "target": target}]


class MOTION_OT_add_hose(HoseOperator):
    """Add a hose from the other selected object or bone to the active one. Missing ends are made"""

    bl_idname = "motion.add_hose"
    bl_label = "Add Hose"


class MOTION_OT_add_rope(HoseOperator):
    """Hang a rope between two selected objects or bones, or lay it along a selected curve"""

    bl_idname = "motion.add_rope"
    bl_label = "Add Rope"
    usual_mode = "ROPE"


class MOTION_OT_add_snake(HoseOperator):
    """Add a body that follows the active object or bone. It starts along any selected curve"""

    bl_idname = "motion.add_snake"
    bl_label = "Add Snake"
    usual_mode = "TRAIL"


def _picked_places(context: Any) -> list[Any]:
    """The selected bones or objects, with the active one last."""
    if context.mode != "POSE":
        return sorted(selected_objects(context), key=lambda obj: obj == context.active_object)
    bones = sorted(context.selected_pose_bones or (), key=lambda b: b == context.active_pose_bone)
    return [(bone.id_data, bone.name) for bone in bones]


def _free_ends_of(line: Any, picked: list[Any]) -> list[Any]:
    """A line's ends, with the one first that a picked anchor stands for."""
    ends = [line[0], line[-1]]
    if picked:
        ends.sort(key=lambda end: math.dist(end, world_matrix(picked[0])[:3, 3]))
    return ends


def _take_preset(properties: Any, _context: object) -> None:
    for name, value in PRESETS.get(properties.preset, {}).items():
        setattr(properties, name, value)


class MOTION_OT_add_spring(AddOperator):
    """Let the selected objects or bones lag behind their own motion and overshoot it"""

    bl_idname = "motion.add_spring"
    bl_label = "Add Spring"
    effect = "SPRING"

    @classmethod
    def own_properties(cls) -> dict[str, Any]:
        options: Any = {"SKIP_SAVE"}
        return {
            "preset": EnumProperty(
                name="Preset",
                description="Ready-made settings",
                items=PRESET_ITEMS,
                update=_take_preset,
                options=options,
            )
        }

    def draw(self, context: Context) -> None:
        layout: Any = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self.properties, "preset")
        super().draw(context)

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        chosen: Any = self.properties
        preset = {"preset": chosen.preset} if chosen.preset in PRESETS else {}
        if context.mode != "POSE":
            return [{"obj": o, **preset} for o in some_selected(context, "an animated object")]
        by_rig: dict[Object, list[str]] = {}
        for bone in context.selected_pose_bones or ():
            by_rig.setdefault(bone.id_data, []).append(bone.name)
        if not by_rig:
            raise api.MotionError("No bones are selected. Select the bones to spring first.")
        return [{"obj": rig, "bones": names, **preset} for rig, names in by_rig.items()]


class ExplodeOperator(AddOperator):
    effect = "EXPLODE"

    def announce(self, effect: api.Effect) -> None:
        output = {"OBJECTS": "objects", "SINGLE": "a single mesh"}[effect.report["output"]]
        self.report({"INFO"}, f"{effect.report['pieces']:,} pieces, as {output}")


class MOTION_OT_explode(ExplodeOperator):
    """Break each selected mesh or text into pieces that fly apart"""

    bl_idname = "motion.explode"
    bl_label = "Explode"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        selected = some_selected(context, "a mesh")
        meshes = [obj for obj in selected if obj.type == "MESH"]
        return [{"obj": obj} for obj in meshes or _solid(selected)]


class MOTION_OT_assemble(ExplodeOperator):
    """Let each selected text or mesh fly together from its parts, as a logo does"""

    bl_idname = "motion.assemble"
    bl_label = "Assemble"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        arrival = {"assemble": True, "sweep": "AXIS", "ease": "SPRING", "bounce": 0.3, "shrink": 1}
        return [
            {"obj": obj, "pieces": "CLUSTERS" if obj.type == "MESH" else "LOOSE", **arrival}
            for obj in _solid(some_selected(context, "a text or a mesh"))
        ]


class MOTION_OT_exploded_view(ExplodeOperator):
    """Take the selected objects apart as one assembly, or else the active collection"""

    bl_idname = "motion.exploded_view"
    bl_label = "Exploded View"

    def inputs(self, context: Any) -> list[dict[str, Any]]:
        if selected := _solid(selected_objects(context)):
            alone = {} if selected[1:] else EXPLODED_VIEW | {"pieces": "LOOSE"}
            return [{"obj": selected[0], "others": selected[1:], **alone}]
        if context.collection == context.scene.collection:
            raise api.MotionError("Nothing is selected. Select some objects, or a collection.")
        return [{"obj": context.collection}]


def _solid(objects: list[Object]) -> list[Object]:
    """If there is none, the effect will say what is wrong with the others."""
    return [obj for obj in objects if obj.type in SURFACE_TYPES] or objects


def _starter_points(kind: str, cyclic: bool) -> Any:
    if cyclic:
        angles = np.linspace(0, 2 * math.pi, 6, endpoint=False)
        return 2 * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(6)])
    if kind == "QUADRATIC":
        return np.array([[-2.0, 0.0, 0.0], [0.0, 0.0, 3.0], [2.0, 0.0, 0.0]])
    return np.array([[-3.0, 0.0, 0.0], [-1.0, 0.0, 2.0], [1.0, 0.0, 0.0], [3.0, 0.0, 2.0]])


CLASSES = (
    MOTION_OT_add_curve,
    MOTION_OT_add_hose,
    MOTION_OT_add_rope,
    MOTION_OT_add_snake,
    MOTION_OT_add_spring,
    MOTION_OT_explode,
    MOTION_OT_assemble,
    MOTION_OT_exploded_view,
)
