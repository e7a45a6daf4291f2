"""What every effect promises."""

import bpy
import pytest
from examples import EXAMPLES, FRAMES, differs, motion_of
from numpy.testing import assert_allclose
from scenery import duplicate, go, reload, rendered, select, snapshot

import motion_addon
from motion_addon import api
from motion_addon.framework.results import helper_collections
from motion_addon.framework.storage import record

pytestmark = [pytest.mark.every_version, pytest.mark.parametrize("example", EXAMPLES, ids=str)]


def test_remove_restores_the_file(example):
    inputs = example.inputs()
    go(7.5)
    before = snapshot()
    effect = example.add(inputs)
    assert (api.effects(), effect.kind) == ([effect], example.kind)
    assert set(effect.created) == set(bpy.data.objects) - set(inputs)
    effect.update(**example.change)
    effect.remove()
    assert snapshot() == before
    for use in (effect.bake, effect.remove, lambda: effect.owner, lambda: effect.is_stale):
        with pytest.raises(api.MotionError, match="removed"):
            use()


def test_baking_twice_equals_baking_once(example):
    effect = example.add(example.inputs())
    once = snapshot()
    effect.bake()
    assert snapshot() == once


def test_an_update_equals_making_it_that_way(example):
    effect = example.add(example.inputs())
    first, owner = motion_of(effect), effect.owner
    original = {name: effect.settings[name] for name in example.change}
    effect.update(**example.change)
    assert differs(motion_of(effect), first)
    assert all(effect.settings[name] == value for name, value in example.change.items())
    assert not any(data.users == 0 for data in [*bpy.data.meshes, *bpy.data.actions])
    effect.update(**original)
    assert_allclose(motion_of(effect), first, atol=1e-5)
    assert effect.owner == owner


def test_scrubbing_selecting_and_renaming_make_nothing_stale(example):
    effect = example.add(example.inputs())
    before = motion_of(effect)
    go(17.3)
    select()
    for index, obj in enumerate(list(bpy.data.objects)):
        obj.name = f'"{9 - index}\\"] 中文 \'x'
    assert not effect.is_stale
    effect.bake()
    assert_allclose(motion_of(effect), before, atol=1e-5)


def test_cancelling_at_any_step_changes_nothing(example):
    inputs = example.inputs()

    def cancel_everywhere(start):
        before = snapshot()
        # Every one of the first steps, and then ever fewer.
        for steps in sorted({round(1.15**power) for power in range(60)}):
            job = start()
            if [next(job, None) for _ in range(steps)][-1] is None:
                return steps
            job.close()
            assert snapshot() == before
        raise AssertionError("The job never ended")

    assert cancel_everywhere(lambda: example.steps(inputs)) > 1
    (effect,) = api.effects()
    assert cancel_everywhere(lambda: effect.update_in_steps(**example.change)) > 1


def change_in_the_panel(effect, changes):
    for name, value in changes.items():
        setattr(record.settings_group(effect.created[0]), name, value)


def test_a_failure_after_writing_changes_nothing(example, monkeypatch):
    effect = example.add(example.inputs())
    change_in_the_panel(effect, example.change)
    motion, before, forget = motion_of(effect), snapshot(), record.forget_cleared

    def fail_at_the_very_end(*arguments):
        forget(*arguments)
        raise api.MotionError("Too late.")

    monkeypatch.setattr(record, "forget_cleared", fail_at_the_very_end)
    with pytest.raises(api.PartlyBaked, match="Too late"):
        api.bake_all()
    assert snapshot() == before
    assert_allclose(motion_of(effect), motion)
    assert effect.is_stale


def test_another_effects_failure_does_not_stop_its_bake(example):
    effect = example.add(example.inputs())
    broken = api.add_curve([effect.owner, (0, 0, 0), (1, 0, 0)])
    broken.owner.name = "Zigzag"
    change_in_the_panel(broken, {"kind": "CUBIC"})
    change_in_the_panel(effect, example.change)
    with pytest.raises(api.PartlyBaked, match=r"Zigzag.*cubic") as caught:
        api.bake_all()
    assert caught.value.baked == [effect]
    assert broken.is_stale and not effect.is_stale


def test_the_handle_survives_undo_and_redo(example):
    inputs = example.inputs()
    bpy.ops.ed.undo_push()
    effect = example.add(inputs)
    first = motion_of(effect)
    bpy.ops.ed.undo_push()
    second = motion_of(effect.update(**example.change))
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    assert not effect.is_stale
    assert_allclose(motion_of(effect), first)
    bpy.ops.ed.undo()
    assert api.effects() == []
    bpy.ops.ed.redo()
    bpy.ops.ed.redo()
    assert_allclose(motion_of(effect), second)


def test_undo_after_an_auto_update_is_whole(example, scene):
    effect = example.add(example.inputs())
    stored = getattr(effect.created[0].motion_effect, example.kind.lower())
    for name, value in example.change.items():
        setattr(stored, name, value)
    first = motion_of(effect)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    scene.cursor.location.x = 1
    bpy.ops.ed.undo_push()
    bpy.ops.motion.auto_update()
    assert not effect.is_stale
    bpy.ops.ed.undo()
    assert effect.is_stale
    assert_allclose(motion_of(effect), first)
    assert bpy.context.preferences.edit.use_global_undo


def test_it_stays_editable_after_a_save_without_the_extension(example, tmp_path):
    effect = example.add(example.inputs())
    before = motion_of(effect)
    motion_addon.unregister()
    reload(tmp_path)
    reload(tmp_path)
    motion_addon.register()
    assert api.effects() == [effect]
    assert not effect.is_stale
    assert_allclose(motion_of(effect), before, atol=1e-6)
    assert differs(motion_of(effect.update(**example.change)), before)


@pytest.mark.parametrize("what", ["owner", "all", "all linked", "scene"])
def test_a_duplicate_is_an_effect_of_its_own(example, what):
    effect = example.add(example.inputs())
    before = motion_of(effect)
    home = bpy.context.scene
    if what == "scene":
        bpy.ops.scene.new(type="FULL_COPY")
    else:
        visible = [obj for obj in bpy.data.objects if obj.visible_get()]
        duplicate(*([effect.owner] if what == "owner" else visible), linked=what == "all linked")
    (copy,) = set(api.effects()) - {effect}
    assert not set(copy.created) & set(effect.created)
    if what != "owner" or example.kind not in {"FLIP", "DEAL", "FOLLOW", "ANIMATE", "WALK"}:
        assert_allclose(motion_of(copy.bake()), before, atol=1e-5)
        assert differs(motion_of(copy.update(**example.change)), before)
    copy.remove()
    bpy.context.window.scene = home
    # A second floor is part of a walk's level.
    assert effect.is_stale == (example.kind == "WALK" and what.startswith("all"))
    assert_allclose(motion_of(effect), before, atol=1e-6)


def test_it_can_be_appended_twice(example, tmp_path):
    collection = bpy.data.collections.new("Asset")
    bpy.context.scene.collection.children.link(collection)
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children["Asset"]
    inputs = example.inputs()
    for obj in [obj for obj in inputs if obj.name not in collection.objects]:
        collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    before = motion_of(example.add(inputs))
    filepath = reload(tmp_path)
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.frame_end = 48
    for _ in range(2):
        with bpy.data.libraries.load(filepath) as (_, wanted):
            wanted.collections = ["Asset"]
        bpy.context.scene.collection.children.link(wanted.collections[0])
    first, second = api.effects()
    assert first.id != second.id
    assert first.is_stale == (example.kind == "WALK")
    assert differs(motion_of(first.update(**example.change)), before)
    first.remove()
    assert_allclose(motion_of(second), before, atol=1e-6)


@pytest.mark.parametrize("how", ["removed", "unlinked"])
def test_a_deleted_input_is_named_and_the_effect_can_still_be_removed(example, how):
    inputs = example.inputs()
    effect = example.add(inputs)
    name = inputs[-1].name
    if how == "removed":
        bpy.data.objects.remove(inputs[-1])
    else:
        inputs[-1].users_collection[0].objects.unlink(inputs[-1])
    go(5)
    assert effect.is_stale
    assert effect.missing_inputs == [name]
    for bake in (effect.bake, api.bake_all):
        with pytest.raises(api.MotionError, match=name):
            bake()
    effect.remove()
    assert len(bpy.data.objects) == len(inputs) - (how == "removed")


def test_a_muted_effect_shows_the_scene_without_it_even_without_the_extension(example, tmp_path):
    inputs = example.inputs()
    without = rendered(FRAMES)
    effect = example.add(inputs)
    playing, before = rendered(FRAMES), snapshot()
    assert playing != without
    effect.muted = True
    assert (effect.muted, effect.is_stale, rendered(FRAMES)) == (True, False, without)
    effect.muted = False
    assert (effect.muted, effect.is_stale, snapshot()) == (False, False, before)
    effect.muted = True
    motion_addon.unregister()
    reload(tmp_path)
    assert rendered(FRAMES) == without
    motion_addon.register()
    assert effect.muted and not effect.is_stale
    effect.muted = False
    assert not effect.is_stale and rendered(FRAMES) == playing


def test_a_muted_effect_stays_so_through_a_bake_until_it_is_removed(example):
    inputs = example.inputs()
    without, before = rendered(FRAMES), snapshot()
    effect = example.add(inputs)
    original = {name: effect.settings[name] for name in example.change}
    changed = motion_of(effect.update(**example.change))
    effect.update(**original).muted = True
    muted, job = snapshot(), effect.update_in_steps(**example.change)
    next(job)
    job.close()
    with pytest.raises(api.MotionError, match="muted"):
        effect.to_keyframes()
    assert snapshot() == muted
    effect.update(**example.change)
    assert (effect.muted, effect.is_stale, rendered(FRAMES)) == (True, False, without)
    effect.muted = False
    assert not effect.is_stale
    assert_allclose(motion_of(effect), changed, atol=1e-5)
    effect.muted = True
    effect.remove()
    assert snapshot() == before


def test_the_copy_of_a_muted_effect_is_unmuted_on_its_own(example):
    effect = example.add(example.inputs())
    before = motion_of(effect)
    effect.muted = True
    bpy.ops.scene.new(type="FULL_COPY")
    (copy,) = api.effects()
    assert copy.muted
    copy.muted = False
    assert effect.muted
    assert_allclose(motion_of(copy), before, atol=1e-5)


def test_gathered_helpers_play_and_bake_while_their_collection_is_excluded(example):
    inputs = example.inputs()
    empty_file = snapshot()
    effect = example.add(inputs)
    before = motion_of(effect)
    original = {name: effect.settings[name] for name in example.change}
    helper_collections.gather(effect.created)
    entries = bpy.context.view_layer.layer_collection.children
    if example.kind in {"SPRING", "FLIP", "DEAL", "FOLLOW", "ANIMATE", "WALK"}:
        entries["Motion Helpers"].exclude = True
    assert not effect.is_stale
    assert_allclose(motion_of(effect), before, atol=1e-6)
    assert differs(motion_of(effect.update(**example.change)), before)
    assert_allclose(motion_of(effect.update(**original)), before, atol=1e-5)
    effect.remove()
    assert snapshot() == empty_file


def test_a_newer_format_is_left_alone(example):
    effect = example.add(example.inputs())
    effect.created[0].motion_effect.version += 1
    before = snapshot()
    for change in (effect.bake, effect.remove, effect.to_keyframes):
        with pytest.raises(api.MotionError, match="newer"):
            change()
    assert api.bake_all() == []
    assert snapshot() == before


def test_it_works_in_a_scene_that_is_not_the_current_one(example, scene):
    inputs = example.inputs()
    other = bpy.context.window.scene = bpy.data.scenes.new("Other")
    effect = api.add_in_steps(example.kind, scene=scene, **example.arguments(inputs))
    list(effect)
    assert (api.effects(), len(other.objects)) == ([], 0)
    (effect,) = api.effects(scene=scene)
    effect.update(**example.change)
    bpy.context.window.scene = scene
    assert not effect.is_stale
    assert differs(*motion_of(effect)[[0, -1 - (example.kind == "BURST")]])
