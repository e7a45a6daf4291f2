"""Real files. They are not part of the repository, so these skip where they are absent."""

import bpy
import numpy as np
import pytest
from explosions import (
    OUTPUTS,
    alone_on_a_stage,
    assert_same_shading,
    pieces_of,
    render,
    set_progress,
    shading,
)
from numpy.testing import assert_allclose
from rigs import lengths, tails
from scenery import SCENES, joints, matrix, path, play, snapshot
from solids import is_closed, volume

from motion_addon import api

pytestmark = pytest.mark.parametrize("file", sorted(SCENES.glob("*.blend")), ids=lambda f: f.stem)


def each_object(file, fits=lambda obj: True):
    """Yields each object with a few frames, and checks that the file is restored after each."""
    bpy.ops.wm.open_mainfile(filepath=str(file))
    if bpy.context.mode.startswith("EDIT"):
        bpy.ops.object.mode_set(mode="OBJECT")
    scene = bpy.context.scene
    scene.frame_set(scene.frame_current)
    before = snapshot()
    for obj in [obj for obj in scene.objects if not obj.library and fits(obj)]:
        yield obj, np.linspace(scene.frame_start, scene.frame_end, 7)
        assert snapshot() == before, obj.name


def test_spring(file):
    for obj, frames in each_object(file):
        # A stiff spring without bounce trails steady motion by its duration over pi.
        frames = frames[:-1] + 0.5
        plain = play(matrix, obj, frames - 0.01 / np.pi * bpy.context.scene.render.fps)
        effect = api.add_spring(obj, duration=0.01, bounce=0)
        assert_allclose(play(matrix, obj, frames), plain, atol=0.01)
        effect.remove()


def test_flip(file):
    for obj, frames in each_object(file):
        after = [frames[0] + 0.1 * bpy.context.scene.render.fps + 0.1]
        plain = play(matrix, obj, after)[0, :3, :3]
        effect = api.flip([obj], duration=0.1, axis="X")
        assert_allclose(play(matrix, obj, after)[0, :3, :3], plain * [1, -1, -1], atol=1e-4)
        effect.remove()


def test_deal(file):
    for obj, frames in each_object(file):
        effect = api.deal([obj], targets=[(1, 2, 3)], duration=0.25)
        landing = frames[0] + 0.25 * bpy.context.scene.render.fps
        assert_allclose(path(obj, [landing]), [(1, 2, 3)], atol=2e-4)
        effect.remove()


def test_hose(file):
    for obj, frames in each_object(file):
        effect = api.add_hose((1, 2, 3), obj, segments=6)
        tips = play(joints, effect.owner, frames)[:, -1]
        assert_allclose(tips, path(obj, frames), atol=1e-4 * effect.settings.length)
        effect.remove()


@pytest.mark.parametrize("output", OUTPUTS)
def test_explode(file, output):
    for obj, _ in each_object(file, lambda o: o.type == "MESH" and len(o.data.polygons)):
        whole = shading([obj])
        effect = api.explode(obj, animate=False, output=output)
        assert_same_shading(shading(pieces_of(effect)), whole)
        effect.remove()


@pytest.mark.parametrize("output", OUTPUTS)
def test_explode_renders_as_its_source(file, output, tmp_path):
    for obj, _ in each_object(file, lambda o: o.type == "MESH" and len(o.data.polygons)):
        with alone_on_a_stage(obj) as stage:
            whole = render(stage, tmp_path / "whole.png")
            effect = api.explode(obj, animate=False, output=output, scene=stage)
            assert np.abs(render(stage, tmp_path / "pieces.png") - whole).mean() < 1e-3
            effect.remove()


def any_material():
    """In 4.2, a copy of one would count as a user of its node groups until the next load."""
    return next((material for material in bpy.data.materials if not material.grease_pencil), None)


def test_cells_are_closed_and_keep_the_volume(file):
    for obj, _ in each_object(file, lambda o: o.type == "MESH" and len(o.data.polygons)):
        expected = volume(obj) if is_closed(obj) else None
        effect = api.explode(
            obj,
            pieces="CELLS",
            cells=25,
            animate=False,
            distance=0,
            spin=0,
            inner_material=any_material(),
        )
        set_progress(effect, 1.0)
        assert all(map(is_closed, pieces_of(effect))), obj.name
        if expected:
            assert sum(map(volume, pieces_of(effect))) == pytest.approx(expected, rel=1e-4)
        effect.remove()


def test_shatter_keeps_the_source_until_it_breaks(file):
    for obj, _ in each_object(file, lambda o: o.type == "MESH" and len(o.data.polygons)):
        before = play(matrix, obj, [1, 4])
        effect = api.shatter(
            obj, cells=4, frame_start=5, duration=0.2, inner_material=any_material()
        )
        assert_allclose(play(matrix, obj, [1, 4]), before)
        assert play(lambda source: source.hide_render, obj, [4, 5]).tolist() == [False, True]
        effect.remove()


def test_spring_on_all_bones(file):
    for rig, frames in each_object(file, lambda obj: obj.type == "ARMATURE"):
        names = rig.pose.bones.keys()
        plain, sizes = tails(rig, names, frames), lengths(rig, names, frames)
        effect = api.add_spring(rig, bones=names, gravity=1, duration=0.02)
        assert_allclose(tails(rig, names, frames), plain, atol=0.01 * sizes.max())
        effect.update(duration=1)
        assert_allclose(lengths(rig, names, frames), sizes, rtol=1e-3)
        effect.remove()
