import bpy
import pytest
from numpy.testing import assert_allclose
from scenery import card, duplicate, mover, path, reload

from motion_addon import api
from motion_addon.framework.results import helper_collections


def character(name):
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    obj = mover(name)
    obj.users_collection[0].objects.unlink(obj)
    collection.objects.link(obj)
    helper_collections.gather(api.add_spring(obj).created)
    return obj


@pytest.mark.parametrize("link", [False, True])
def test_a_characters_collection_brings_its_own_helpers_and_no_others(link, tmp_path):
    before = path(character("Hero"), [12])
    character("Villain")
    filepath = reload(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(filepath, link=link) as (_, wanted):
        wanted.collections = ["Hero"]
    bpy.context.scene.collection.children.link(wanted.collections[0])
    assert sorted(bpy.context.scene.objects.keys()) == ["Hero", "Hero Spring"]
    assert len(api.effects()) == (not link)
    assert_allclose(path(bpy.data.objects["Hero"], [12]), before)


def test_later_helpers_join_the_others_and_the_last_takes_the_collection_away(scene):
    cards = [card("A"), card("B")]
    flip = api.flip(cards[:1])
    assert not bpy.data.collections
    helper_collections.gather(flip.created)
    flip.update(objects=cards)
    duplicate(cards[0])
    (copy,) = set(api.effects()) - {flip}
    (collection,) = scene.collection.children
    assert len(collection.objects) == 3
    assert not any(obj.hide_select for obj in scene.collection.objects)
    flip.remove()
    assert len(collection.objects) == 1
    copy.to_keyframes()
    assert not bpy.data.collections


@pytest.mark.parametrize("is_clicked", [False, True])
def test_only_a_click_gathers_the_helpers(is_clicked, scene):
    mover()
    bpy.ops.motion.add_spring(is_clicked=is_clicked)
    (home,) = bpy.data.objects["Mover Spring"].users_collection
    assert home.name == ("Motion Helpers" if is_clicked else scene.collection.name)
