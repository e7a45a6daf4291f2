import shutil
from pathlib import Path

import bpy
import pytest
from examples import EXAMPLES
from scenery import cube, mover, select

from motion_addon import api
from motion_addon.effects.registry import KINDS
from motion_addon.framework.declarations.specs import Frame
from motion_addon.ui.presets.files import presets_by_kind

RELEASED = Path(__file__).parents[1] / "data" / "spring_preset_0.1.txt"
FIRST_EXAMPLES = {example.kind: example for example in reversed(EXAMPLES)}


@pytest.fixture(autouse=True)
def folder():
    path = Path(bpy.utils.user_resource("SCRIPTS", path="presets", create=True)) / "motion_addon"
    yield path
    if path.is_file():
        path.unlink()
    shutil.rmtree(path, ignore_errors=True)


def assert_has(effect, values):
    for name, value in values.items():
        assert effect.settings[name] == pytest.approx(value), name


def test_presets_have_names_of_their_own_and_hold_no_inputs_or_frames():
    names = [name for presets in presets_by_kind().values() for name in presets.built_in]
    assert len(names) == len(set(names))
    for name, kind in KINDS.items():
        presets, specs = presets_by_kind()[name], kind.settings_type.plain_specs()
        assert not any(isinstance(specs[setting], Frame) for setting in presets.saved)
        (held,) = {frozenset(preset.values) for preset in presets.built_in.values()}
        assert held <= set(presets.saved)


@pytest.mark.parametrize("kind", KINDS)
def test_built_in_presets_apply_and_ones_own_brings_the_settings_back(kind, folder):
    example, presets = FIRST_EXAMPLES[kind], presets_by_kind()[kind]
    effect = example.add(example.inputs())
    before = {name: effect.settings[name] for name in presets.saved}
    bpy.ops.motion.save_preset(name="Mine", effect_id=effect.id)
    for name, preset in presets.built_in.items():
        bpy.ops.motion.apply_preset(preset=name, effect_id=effect.id)
        absolute = {k: v for k, v in preset.values.items() if k not in presets.relative}
        assert_has(effect, absolute)
    file = folder / kind.lower() / "Mine.py"
    bpy.ops.motion.apply_preset(filepath=str(file), effect_id=effect.id)
    assert_has(effect, before)
    assert not effect.is_stale
    bpy.ops.motion.save_preset(name="Mine", remove_name=True, effect_id=effect.id)
    assert not file.exists()


def test_a_preset_suits_the_size_of_the_effect_that_it_is_applied_to(folder):
    small = api.explode(cube(), distance=2, gravity=1)
    large = api.explode(cube("Large"), distance=20)
    bpy.ops.motion.save_preset(name="Fall", effect_id=small.id)
    bpy.ops.motion.apply_preset(filepath=str(folder / "explode" / "Fall.py"), effect_id=large.id)
    assert (large.settings.distance, large.settings.gravity) == (20, 10)


def test_a_released_preset_and_released_calls_go_to_the_spring(tmp_path, folder):
    obj = mover()
    spring, flip = api.add_spring(obj), api.flip([obj])
    select(obj)
    file = str(shutil.copy(RELEASED, tmp_path / "Wobble.py"))
    bpy.ops.motion.apply_preset(filepath=file)
    settings = spring.settings
    assert (settings.model, settings.k, settings.damping) == ("CLASSIC", 0.5, 0.75)
    bpy.ops.motion.save_preset(name="Again")
    again = (folder / "spring" / "Again.py").read_text().splitlines()
    assert set(RELEASED.read_text().splitlines()) <= set(again)
    with pytest.raises(RuntimeError, match="not for Flip"):
        bpy.ops.motion.apply_preset(filepath=file, effect_id=flip.id)


@pytest.mark.parametrize("name", ["a|b", "CON", "aux", "com1.", "???", "a\tb"])
def test_a_name_that_windows_cannot_store_is_refused(name, folder):
    effect = api.add_spring(mover())
    with pytest.raises(RuntimeError, match="Choose another name"):
        bpy.ops.motion.save_preset(name=name, effect_id=effect.id)
    assert not folder.exists()


def test_a_fault_of_the_disk_is_reported_without_a_traceback(folder):
    effect = api.add_spring(mover())
    folder.write_text("A file is in the folder's place")
    with pytest.raises(RuntimeError, match="cannot be saved"):
        bpy.ops.motion.save_preset(name="Mine", effect_id=effect.id)
    folder.unlink()
    (folder / "spring" / "Mine.py").mkdir(parents=True)
    with pytest.raises(RuntimeError, match="cannot be deleted"):
        bpy.ops.motion.save_preset(name="Mine", remove_name=True)
