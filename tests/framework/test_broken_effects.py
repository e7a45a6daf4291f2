"""One broken effect, even a corrupt record, never stops the others, the panel or an export."""

import json

import bpy
import pytest
from examples import EXAMPLES
from scenery import mover, snapshot

from motion_addon import api
from motion_addon.framework.health import findings
from motion_addon.framework.storage import record
from motion_addon.ui import summaries

pytestmark = pytest.mark.corrupts


def no_json(stored, group):
    stored.state = '{"cut off'


def no_dictionary(stored, group):
    stored.state = "[1, 2]"


def wrong_types(stored, group):
    stored.state = json.dumps(dict.fromkeys([*json.loads(stored.state), "report"], 7))


def no_state(stored, group):
    stored.state = ""


def bad_lists(stored, group):
    for prop in group.bl_rna.properties:
        if prop.type == "STRING" and prop.is_hidden and not prop.is_readonly:
            setattr(group, prop.identifier, "[[")
    stored.remarks = "{"


def no_inputs(stored, group):
    stored.inputs.clear()


def parts_without_roles(stored, group):
    for part in stored.parts:
        part.role = ""


CORRUPTIONS = [
    no_json,
    no_dictionary,
    wrong_types,
    no_state,
    bad_lists,
    no_inputs,
    parts_without_roles,
]


@pytest.mark.parametrize("corrupt", CORRUPTIONS, ids=lambda function: function.__name__)
@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_a_corrupt_record_stops_nothing_and_can_be_removed(example, corrupt, scene):
    scene.frame_end = 14
    healthy, inputs = api.add_spring(mover("Healthy")), example.inputs()
    names = set(bpy.data.objects.keys())
    broken = example.add(inputs)
    host = broken.created[0]
    corrupt(record.of(host), record.settings_group(host))
    record.settings_group(healthy.created[0]).bounce = 0.9

    assert [summary.id for summary in summaries.in_scene(scene)] == [healthy.id, broken.id]
    assert findings(scene)[0].state == "STALE"
    for name, member in vars(api.Effect).items():
        if isinstance(member, property):
            getattr(broken, name)
    try:
        baked = api.bake_all()
    except api.PartlyBaked as partly:
        baked = partly.baked
        assert len(partly.failures) == 1 and host.name in partly.failures[0]
    assert healthy in baked and not healthy.is_stale
    assert bpy.ops.motion.auto_update() == {"FINISHED"}

    # A rig that reads a helper which no longer names it has been given an effect of its own.
    for effect in api.effects()[1:]:
        effect.remove()
    api.clean_up()
    assert api.effects() == [healthy] and set(bpy.data.objects.keys()) == names
    for obj in inputs:
        holders = [obj, *(obj.pose.bones if obj.pose else ())]
        assert not obj.hide_render and not any(holder.constraints for holder in holders)
        assert not (obj.animation_data and obj.animation_data.drivers)


@pytest.mark.parametrize("example", EXAMPLES, ids=str)
def test_an_export_names_a_corrupt_effect_and_goes_on(example, tmp_path):
    mover("Healthy")
    host = example.add(example.inputs()).created[0]
    wrong_types(record.of(host), None)
    record.of(host).remarks = "{"
    clip = api.export_clip(tmp_path / "clip.glb", frame_end=3)
    assert clip.filepath.exists()
    assert f'"{host.name}" is broken. Its last bake was exported.' in clip.notes


def test_a_damaged_record_is_only_repaired_on_request(scene):
    spring = api.add_spring(mover(), bounce=0.7)
    no_json(record.of(spring.created[0]), None)
    before = snapshot()
    bpy.ops.motion.auto_update()
    assert snapshot() == before and "damaged" in spring.problem
    assert [
        (finding.state, summary.state[0])
        for finding, summary in zip(findings(scene), summaries.in_scene(scene), strict=True)
    ] == [("BROKEN", "Broken")]
    spring.bake()
    assert (spring.problem, spring.is_stale, spring.settings.bounce) == ("", False, 0.7)


def test_a_cycle_stops_only_its_own_effects():
    healthy = api.add_spring(mover("Healthy"))
    first, second = mover("First"), mover("Second")
    one, other = api.add_spring(first, follow=second), api.add_spring(second, follow=first)
    record.settings_group(healthy.created[0]).bounce = 0.9
    with pytest.raises(api.PartlyBaked, match="cycle") as caught:
        api.bake_all()
    assert caught.value.baked == [healthy]
    states = {finding.id: finding.state for finding in findings(bpy.context.scene)}
    assert states == {healthy.id: "OK", one.id: "BROKEN", other.id: "BROKEN"}
