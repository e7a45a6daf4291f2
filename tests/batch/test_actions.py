"""The commands' options for a rig's actions."""

import json

import bpy
import pytest
from clips import gltf_of
from games import character


@pytest.fixture
def hero(tmp_path):
    rig, _ = character()
    rig.data.bones["Tail.2"].use_deform = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "hero.blend"))
    return tmp_path / "hero.blend"


def test_export_writes_a_clip_for_each_action(run, hero):
    def written():
        gltf = gltf_of(hero.with_suffix(".glb"))
        return [clip["name"] for clip in gltf["animations"]], [n["name"] for n in gltf["nodes"]]

    assert run("export", hero, "--all-actions")[0] == 0
    assert written()[0] == ["Idle", "Lunge", "Sway"] and "Tail.2" in written()[1]
    options = "--action", "Sway", "--action", "Idle", "--play-once", "Sway", "--deform-only"
    assert run("export", hero, *options)[0] == 0
    assert written()[0] == ["Sway", "Idle"] and "Tail.2" not in written()[1]
    status, printed = run("export", hero, "--action", "Swim")
    assert status == 1 and 'no action "Swim"' in printed


def test_bake_saves_new_actions_once(run, hero, tmp_path):
    for _ in range(2):
        status, printed = run("bake", hero, "--action", "Sway", "--json-file", tmp_path / "r.json")
        assert status == 0 and 'Made "Sway Baked"' in printed
    assert json.loads((tmp_path / "r.json").read_text())["files"][0]["actions"] == ["Sway Baked"]
    assert run("check", hero)[0] == 0
    assert [action.name for action in bpy.data.actions if "Baked" in action.name] == ["Sway Baked"]


@pytest.mark.parametrize(
    "arguments",
    ["export --all-actions --frame-end 5", "export --play-once Sway", "bake --rig Rig"],
)
def test_options_that_do_not_go_together_are_a_usage_error(run, arguments):
    assert run(*arguments.split(), "hero.blend")[0] == 2
