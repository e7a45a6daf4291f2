"""Reading a handle changes nothing, and does not search the file."""

import bpy
import pytest
from examples import EXAMPLES
from scenery import cube, duplicate, empty, mover, snapshot

from motion_addon import api
from motion_addon.blender.data import membership
from motion_addon.framework.storage import record

READABLE = [name for name, member in vars(api.Effect).items() if isinstance(member, property)]


def read_all(effect):
    return {name: getattr(effect, name) for name in READABLE}


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_reading_leaves_a_fresh_duplicate_as_it_is(example):
    effect = example.add(example.inputs())
    values = read_all(effect)
    assert duplicate(effect.owner)
    before = snapshot(), [record.of(host).id for host in record.hosts()]
    assert [read_all(effect)[name] for name in ("id", "owner")] == [values["id"], values["owner"]]
    assert (snapshot(), [record.of(host).id for host in record.hosts()]) == before


def test_a_change_first_gives_a_duplicate_its_own_effect():
    original = mover()
    spring = api.add_spring(original, bounce=0.2)
    duplicate(original)
    spring.update(bounce=0.7)
    assert [effect.settings.bounce for effect in api.effects()] == [0.7, 0.2]


def test_only_a_rename_takes_a_search(monkeypatch):
    spring, searches, hosts = api.add_spring(mover()), [], record.hosts
    monkeypatch.setattr(record, "hosts", lambda: searches.append(1) or hosts())
    read_all(spring)
    assert searches == []
    spring.created[0].name = 'Renamed "helper"'
    read_all(spring)
    assert searches == [1]


def test_another_effect_that_takes_the_name_is_not_mistaken_for_it():
    first, second = api.explode(cube("A")), api.explode(cube("B"))
    host, other = first.owner, second.owner
    name, host.name = host.name, "Elsewhere"
    other.name = name
    assert (first.owner, second.owner) == (host, other)


@pytest.mark.parametrize("count", [2, 40])
def test_hidden_and_excluded_objects_are_in_the_scene_and_unlinked_ones_are_not(scene, count):
    shown, hidden = empty(), [empty(hide_viewport=True) for _ in range(count)]
    excluded, loose = (bpy.data.objects.new(name, None) for name in ("Excluded", "Loose"))
    collection = bpy.data.collections.new("Off")
    collection.objects.link(excluded)
    scene.collection.children.link(collection)
    bpy.context.view_layer.layer_collection.children["Off"].exclude = True
    unlinked = empty()
    scene.collection.objects.unlink(unlinked)
    asked = [shown, *hidden, excluded, loose, unlinked, None]
    assert membership.still_in_scenes(asked) == {shown, *hidden, excluded}
