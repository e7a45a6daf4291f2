"""Calls that mypy must accept, and calls that it must refuse. This is checked, and never run.

Strict mode reports an unused `type: ignore`, so a mistake that mypy stops seeing fails the lint.
"""

from pathlib import Path
from typing import Any, Literal, assert_type

import bpy
import numpy as np
from bpy.types import Collection, Material, Object
from mathutils import Vector

from motion_addon import api


def vectors_and_ends(cube: Object, rig: Object) -> None:
    api.add_curve([(0, 0, 0), [1.5, 0, 0], Vector((2, 0, 0)), np.zeros(3), cube, (rig, "Bone")])
    api.add_curve(np.zeros((4, 3)), kind="HERMITE", tangents=np.ones((4, 3)))
    api.add_curve(obj.location for obj in bpy.data.objects)
    api.add_hose((rig, "Hand"), cube.location, clips=[cube, (0, 0, 1), (rig, "Hip")])
    api.add_hose(cube, None, mode="ROPE", colliders=cube)
    api.add_hose(None, cube, mode="TRAIL", segments=np.int64(8), radius=np.float32(0.1))
    api.add_deck(location=Vector((0, 0, 1)), face_down=np.True_)


def none_for_a_default(cube: Object) -> None:
    api.add_spring(cube, scene=None, bounce=None, preset=None, bones=None, loop=None, follow=None)
    api.add_hose(cube, cube, mode=None, segments=None).update(target=None, colliders=None)
    api.add_deck(None, folder=None)
    api.export_clip("clip.glb", objects=None, frame_end=None)


def blender_data(cube: Object, rig: Object, parts: Collection, paint: Material) -> None:
    api.add_spring(rig, bones=["Tail", "Ear"], preset="TAIL").update(preset="HAIR", bones="Tail")
    api.add_spring(rig, bones=bpy.context.selected_pose_bones)
    api.add_spring(paint, data_path="roughness")
    api.add_spring(cube, follow=(rig, "Head"), pull=[(1, 0, 0, 0), (5, 0.5, 0, 0)])
    api.explode(bpy.context.object, vertex_group=cube.vertex_groups[0], inner_material=paint)
    api.explode(parts, centre=(0, 0, 1))
    api.explode([cube, rig], sweep_origin=(rig, "Head"))
    api.flip(bpy.context.scene.objects if bpy.context.scene else cube, frame_start=1.5)
    api.walk(cube, level=parts, inputs=[{"time": 0, "forward": 0.5, "run": True}, {"time": 3}])
    api.walk(bpy.context.object, slope_curve=[(0, 1), (0.5, 0.2)], preset="STROLL")


def effects_as_inputs(cube: Object) -> None:
    track = api.add_curve([(0, 0, 0), (1, 0, 0)])
    api.follow_path([cube], track, forward="-X").update(curve=track, objects=[cube])
    take = api.walk(cube, path=track)
    api.add_burst(take, only_named="FOOTFALL")
    api.add_burst(source=api.deal([cube]), only=[cube])
    api.add_burst(take.events)
    api.add_burst([(10, (0, 0, 1)), (20.5, Vector((2, 0, 1)), np.ones(3))])
    api.export_clip(Path("clip.glb"), objects=[cube, take])
    api.add_deck(5, folder=Path("cards"))


def reading_back(cube: Object) -> None:
    hose = api.add_hose(cube, (0, 0, 0))
    assert_type(hose.settings.mode, Literal["CHAIN", "ROPE", "TRAIL"])
    assert_type(hose.update(slack=0.1).bake().settings.segments, int)
    assert_type(hose.settings.colliders, tuple[Object, ...])
    assert_type(hose.settings["radius"], Any)
    assert_type(api.add_spring(cube).settings.bounce, float)
    assert_type(api.add_deck(), list[Object])
    assert_type(api.export_clip("clip.fbx"), api.Clip)
    hose.update(mode=hose.settings.mode, anchor=hose.settings.anchor, clips=hose.settings.clips)
    burst, take = api.add_burst(), api.walk(cube)
    burst.update(events=[*burst.settings.events, (1, (0, 0, 0))])
    take.update(inputs=take.settings.inputs, slope_curve=take.settings.slope_curve)


def unknown_kinds(cube: Object, kind: str, settings: dict[str, Any]) -> None:
    handles: list[api.Effect] = [api.add_spring(cube, **settings), *api.effects(), *api.bake_all()]
    for effect in handles:
        effect.update(bounce=effect.settings.bounce / 2)
    api.add_in_steps(kind, **settings)
    api.add_in_steps("SPRING", obj=cube, bounce=0.2)


def misspelt_keywords(cube: Object) -> None:
    api.add_curve([cube], cyclical=True)  # type: ignore[call-arg]
    api.add_hose(cube, cube, segment=3)  # type: ignore[call-arg]
    api.add_spring(cube, bonce=0.4)  # type: ignore[call-arg]
    api.flip([cube], layout="ROW")  # type: ignore[call-arg]
    api.deal([cube], center=cube)  # type: ignore[call-arg]
    api.follow_path([cube], cube, bank=1)  # type: ignore[call-arg]
    api.add_burst(counts=3)  # type: ignore[call-arg]
    api.add_deck(heigth=1)  # type: ignore[call-arg]
    api.explode(cube, peices="FACES")  # type: ignore[call-arg]
    api.walk(cube, speed=1)  # type: ignore[call-arg]
    api.export_clip("clip.glb", name="Run")  # type: ignore[call-arg]
    api.export_clip_in_steps("clip.glb", name="Run")  # type: ignore[call-arg]
    api.add_in_steps("SPRING", obj=cube, bonce=0.4)  # type: ignore[call-overload]
    api.add_in_steps("SPRNG", obj=cube)  # type: ignore[call-overload]


def wrong_values(cube: Object, paint: Material) -> None:
    api.add_hose(cube, cube, mode="ROEP")  # type: ignore[arg-type]
    api.add_hose(cube, cube, segments=2.5)  # type: ignore[arg-type]
    api.add_hose("Cube", cube)  # type: ignore[arg-type]
    api.add_hose((cube, 3), cube)  # type: ignore[arg-type]
    api.add_curve([1, 2, 3])  # type: ignore[list-item]
    api.add_spring("Cube")  # type: ignore[arg-type]
    api.add_spring(cube, bounce="high")  # type: ignore[arg-type]
    api.add_spring(cube, preset="TALE")  # type: ignore[arg-type]
    api.add_spring(cube, follow=(0, 0, 0))  # type: ignore[arg-type]
    api.flip(["Cube"])  # type: ignore[list-item]
    api.deal([cube], align="yes")  # type: ignore[arg-type]
    api.follow_path([cube], "Curve")  # type: ignore[arg-type]
    api.add_burst([(0, 0, 1)])  # type: ignore[list-item]
    api.add_burst(material=cube)  # type: ignore[arg-type]
    api.add_deck("52")  # type: ignore[arg-type]
    api.explode(paint)  # type: ignore[arg-type]
    api.walk(cube, level=cube)  # type: ignore[arg-type]
    api.export_clip(42)  # type: ignore[arg-type]
    api.export_clip_in_steps(42)  # type: ignore[arg-type]
    api.add_in_steps("HOSE", anchor=cube, mode="ROEP")  # type: ignore[call-overload]


def wrong_uses_of_a_handle(cube: Object) -> None:
    spring = api.add_spring(cube)
    print(spring.settings.bonce)  # type: ignore[attr-defined]
    print(spring.settings.model == "DAMPT")  # type: ignore[comparison-overlap]
    spring.settings.bounce = 1  # type: ignore[misc]
    spring.update(bonce=1)  # type: ignore[call-arg]
    spring.bake().update(bonce=1)  # type: ignore[call-arg]
    spring.update_in_steps(bonce=1)  # type: ignore[call-arg]
    spring.update(bounce=None)  # type: ignore[arg-type]
    spring.update(obj=cube)  # type: ignore[call-arg]
