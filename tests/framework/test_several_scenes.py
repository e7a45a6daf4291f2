"""A linked copy of a scene shares its objects, and so their one bake."""

import bpy
import pytest
from examples import EXAMPLES
from numpy.testing import assert_allclose
from scenery import mover, path, reload

from motion_addon import api
from motion_addon.framework.health import findings


def linked_copy(scene, **properties):
    bpy.ops.scene.new(type="LINK_COPY")
    (copy,) = set(bpy.data.scenes) - {scene}
    for name, value in properties.items():
        setattr(copy.render if name == "fps" else copy, name, value)
    return copy


def states():
    return [finding.state for scene in bpy.data.scenes for finding in findings(scene)]


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
@pytest.mark.parametrize("change", [{"frame_end": 20}, {"frame_end": 60}, {"fps": 30}], ids=str)
def test_baking_each_scene_leaves_all_up_to_date(example, change, scene, tmp_path):
    example.add(example.inputs())
    linked_copy(scene, **change)
    for each in bpy.data.scenes:
        api.bake_all(scene=each)
    reload(tmp_path)
    assert states() == ["OK", "OK"]


def test_a_shorter_copy_never_shortens_the_bake(scene):
    obj = mover()
    spring = api.add_spring(obj, bounce=0.9)
    before = path(obj, [30, 40])
    copy = linked_copy(scene, frame_end=20)
    assert api.bake_all(scene=copy) == []
    api.effects(scene=copy)[0].bake()
    assert_allclose(path(obj, [30, 40]), before, atol=1e-6)
    assert spring.notes == []


def test_a_longer_copy_is_stale_until_the_bake_covers_it(scene):
    spring = api.add_spring(mover())
    copy = linked_copy(scene, frame_end=90)
    assert states() == ["OK", "STALE"]
    api.bake_all(scene=copy)
    assert spring.settings.frame_end == 90 and states() == ["OK", "OK"]


def test_another_frame_rate_gets_a_note_and_a_bake_of_its_own_on_request(scene):
    spring = api.add_spring(mover())
    copy = linked_copy(scene, fps=60, name="Slow Motion")
    assert ['"Slow Motion" shares it' in note for note in spring.notes] == [True]
    assert api.bake_all(scene=copy) == [spring]
    assert ['baked for the scene "Slow Motion"' in note for note in spring.notes] == [True]
