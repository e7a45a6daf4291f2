import bpy
import numpy as np
import pytest
from hoses import poly_curve
from numpy.testing import assert_allclose
from scenery import card, cube, empty, go, joints, mover, rig, select, snapshot, vertices

from motion_addon import api
from motion_addon.effects.explode.ui.add import ExplodeOperator
from motion_addon.effects.registry import KINDS
from motion_addon.ui.adding.click import click_properties

pytestmark = pytest.mark.every_version

OPERATORS = {
    "CURVE": "add_curve",
    "HOSE": "add_hose",
    "SPRING": "add_spring",
    "FLIP": "flip",
    "EXPLODE": "explode",
    "DEAL": "deal",
}


@pytest.mark.parametrize("kind", OPERATORS)
def test_an_operator_has_the_settings_of_its_effect_and_selects_the_owner(kind):
    operator = getattr(bpy.ops.motion, OPERATORS[kind])
    own = {"rna_type", "preset", "use_chain", *click_properties()}
    assert set(operator.get_rna_type().properties.keys()) - own == set(
        KINDS[kind].settings_type.plain_specs()
    )
    mover()
    assert operator() == {"FINISHED"}
    (effect,) = api.effects()
    assert effect.kind == kind
    assert bpy.context.selected_objects == [effect.owner] == [bpy.context.active_object]
    bpy.ops.motion.remove()
    assert [obj.name for obj in bpy.data.objects] == ["Mover"]


@pytest.mark.parametrize(
    "name", ["add_spring", "flip", "explode", "shatter", "bake", "remove", "to_keyframes"]
)
def test_nothing_selected_is_reported(name):
    with pytest.raises(RuntimeError, match="Select"):
        getattr(bpy.ops.motion, name)()


@pytest.mark.parametrize("name", OPERATORS.values())
def test_edit_mode_is_reported(name):
    cube()
    bpy.ops.object.mode_set(mode="EDIT")
    with pytest.raises(RuntimeError, match="Object Mode"):
        getattr(bpy.ops.motion, name)()


def test_one_click_makes_a_hose_and_both_empties(scene):
    scene.cursor.location = (1, 2, 3)
    bpy.ops.motion.add_hose(segments=6)
    (effect,) = api.effects()
    assert sorted(obj.type for obj in effect.created) == ["ARMATURE", "EMPTY", "EMPTY", "MESH"]
    assert_allclose(joints(effect.owner)[[0, 6]], [(1, 2, 3), (4, 2, 3)], atol=1e-4)


def test_two_picks_and_a_click_hang_a_rope_and_one_pick_leads_a_snake():
    start, end = empty("Start"), empty("End", (2, 0, 0))
    select(start, end)
    bpy.ops.motion.add_rope(slack=0.5)
    select(end)
    bpy.ops.motion.add_snake(length=2)
    rope, snake = api.effects()
    assert joints(rope.owner)[:, 2].min() == pytest.approx(-1.005, abs=0.003)
    assert (snake.settings.mode, snake.settings.anchor) == ("TRAIL", None)
    assert joints(snake.owner)[-1].tolist() == pytest.approx([2, 0, 0], abs=1e-5)


def test_a_selected_curve_is_the_ropes_shape():
    curve, anchor = poly_curve([(0, 0, 0), (1, 1, 0), (2, 0, 0)]), empty(location=(2, 0, 0))
    select(anchor, curve)
    bpy.ops.motion.add_rope(gravity=0)
    (rope,) = api.effects()
    assert (rope.settings.shape, rope.settings.anchor) == (curve, anchor)
    assert joints(rope.owner)[-1].tolist() == pytest.approx([0, 0, 0], abs=1e-4)
    assert rope.settings.length == pytest.approx(8**0.5)


def test_the_active_object_or_bone_is_the_hoses_target():
    first, second = empty("A"), empty("B", (1, 0, 0))
    select(second, first)
    bpy.ops.motion.add_hose()
    assert api.effects()[0].settings.target == first
    armature = rig()
    bpy.ops.object.mode_set(mode="POSE")
    bpy.ops.pose.select_all(action="SELECT")
    armature.data.bones.active = armature.data.bones["Root"]
    bpy.ops.motion.add_hose()
    settings = api.effects()[1].settings
    assert (settings.anchor, settings.target) == ((armature, "Tip"), (armature, "Root"))
    assert bpy.context.mode == "POSE"


@pytest.mark.parametrize("kind", ["SMOOTH", "QUADRATIC", "CUBIC", "HERMITE"])
@pytest.mark.parametrize("cyclic", [False, True])
def test_every_kind_of_curve_starts_with_empties_to_drag(kind, cyclic):
    bpy.ops.motion.add_curve(kind=kind, cyclic=cyclic)
    (effect,) = api.effects()
    first = effect.settings.points[0]
    first.location = (7, 8, 9)
    assert np.abs(vertices(effect.owner) - (7, 8, 9)).sum(axis=1).min() < 1e-4


def test_cards_flip_in_name_order_from_the_current_frame():
    cards = [card(f"Card {number}") for number in (10, 2, 1)]
    select(*cards)
    go(12)
    bpy.ops.motion.flip()
    settings = api.effects()[0].settings
    assert (list(settings.objects), settings.frame_start) == (cards[::-1], 12)


def test_a_batch_that_fails_halfway_changes_nothing():
    first, second = mover("A"), mover("B")
    api.add_spring(second)
    select(first, second)
    before = snapshot()
    with pytest.raises(RuntimeError, match="already has a spring"):
        bpy.ops.motion.add_spring()
    assert snapshot() == before


def test_each_of_several_meshes_explodes_by_its_own_size():
    select(cube("Large", scale=(5, 5, 5)), cube("Small"))
    bpy.ops.motion.explode()
    assert [effect.settings.distance for effect in api.effects()] == [10, 2]


def test_redoing_several_explosions_keeps_their_own_sizes(monkeypatch):
    select(cube("Large", scale=(5, 5, 5)), cube("Small"))
    seen = []
    monkeypatch.setattr(
        ExplodeOperator,
        "announce",
        lambda self, _: seen.extend(map(self.properties.is_property_set, ("distance", "spin"))),
    )
    bpy.ops.motion.explode()
    assert seen == [False, True]


def test_the_selection_or_the_active_collection_becomes_an_exploded_view(scene):
    kit = bpy.data.collections.new("Kit")
    scene.collection.children.link(kit)
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[0]
    parts = cube(), cube(location=(3, 0, 0))
    for selection, source in ((parts, parts[0]), ((), kit)):
        select(*selection)
        bpy.ops.motion.exploded_view()
        (effect,) = api.effects()
        assert (effect.settings.obj, effect.settings.direction) == (source, "SPREAD")
        assert effect.report["pieces"] == 2
        effect.remove()


def test_an_effect_can_go_on_without_a_deleted_object():
    points = [empty(location=(x, 0, 0)) for x in range(3)]
    effect = api.add_curve(points, kind="HERMITE", tangents=[(1, 0, 0), (2, 0, 0), (3, 0, 0)])
    select(points[1])
    bpy.ops.object.delete()
    bpy.ops.motion.forget_missing(effect_id=effect.id)
    assert effect.settings.points == (points[0], points[2])
    assert effect.settings.tangents == ((1, 0, 0), (3, 0, 0))
    assert not effect.is_stale


def test_selecting_a_spring_whose_object_is_deleted_says_so():
    effect = api.add_spring(mover())
    bpy.ops.object.delete()
    with pytest.raises(RuntimeError, match="has been deleted"):
        bpy.ops.motion.select(effect_id=effect.id)


@pytest.mark.parametrize("add", [api.deal, api.flip])
def test_a_button_finds_the_effect_that_moves_the_active_object(add):
    obj = cube()
    add([obj])
    select(obj)
    assert bpy.ops.motion.remove() == {"FINISHED"}
    assert api.effects() == []
