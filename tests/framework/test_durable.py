"""What users keep: a saved showcase, and scripts that were written against a release."""

import inspect
import json
from pathlib import Path

import bpy
import numpy as np
import playback
from examples import differs
from numpy.testing import assert_allclose
from scenery import cube, reload, snapshot

from motion_addon import api
from motion_addon.effects.registry import KINDS
from motion_addon.framework.export import ExportSettings
from motion_addon.framework.health import findings

DATA = Path(__file__).parent.parent / "data"
EDITS = {
    "CURVE": {"kind": "QUADRATIC"},
    "HOSE": {"radius": 0.2},
    "SPRING": {"bounce": 0.8},
    "EXPLODE": {"seed": 5},
    "FLIP": {"lift": 0.5},
    "DEAL": {"height": 0.3},
    "FOLLOW": {"ease": "IN"},
    "BURST": {"birth_size": 2},
    "WALK": {"forward_speed": 3},
}


def test_the_showcase_of_format_1_plays_the_same_and_can_be_edited_and_baked():
    """Blender 4.2 saved it, with the vertices that it played. It is never made again."""
    bpy.ops.wm.open_mainfile(filepath=str(DATA / "format_1_showcase.blend"))
    scene, effects = bpy.context.scene, api.effects()
    frames = list(scene["frames"])
    played = np.reshape(scene["played"], (len(frames), -1, 3))
    assert len(effects) == 14 and {effect.kind for effect in effects} == set(EDITS)
    assert_allclose(playback.record(frames), played, atol=1e-4)
    if bpy.data.version[:2] == bpy.app.version[:2]:
        assert [effect.kind for effect in effects if effect.is_stale] == []
    for effect in effects:
        effect.bake()
    api.bake_all()
    assert_allclose(playback.record(frames), played, atol=5e-3)
    for effect in effects:
        before = playback.record(frames[1:5])
        assert not effect.update(**EDITS[effect.kind]).is_stale
        assert differs(playback.record(frames[1:5]), before) or effect.muted or effect.owner.pose
    for effect in effects:
        effect.remove()
    assert not bpy.data.node_groups and not any(obj.constraints for obj in bpy.data.objects)


def test_newer_data_is_never_read_or_written(tmp_path):
    spring, unknown = api.add_spring(cube()), api.explode(cube("Other"))
    stored = spring.created[0].motion_effect
    stored.version, stored.state, stored.spring.bones = 2, "no JSON", "{not today's either"
    unknown.owner.motion_effect.kind = "CLOTH"
    reload(tmp_path)
    before = snapshot()
    assert api.bake_all() == []
    bpy.ops.motion.auto_update()
    assert [finding.state for finding in findings(bpy.context.scene)] == ["NEWER"] * 2
    assert snapshot() == before
    assert spring.created[0].motion_effect.state == "no JSON"


def public_surface():
    """One line for each name, argument, default and choice that a script can rely on."""
    for name in api.__all__:
        member = getattr(api, name)
        yield f"api.{name}"
        for field in getattr(member, "_fields", ()):
            yield f"api.{name}.{field} at {member._fields.index(field)}"
        arguments = inspect.signature(member).parameters if inspect.isfunction(member) else {}
        for place, argument in enumerate(arguments.values()):
            is_placed = argument.kind <= argument.POSITIONAL_OR_KEYWORD
            yield f"api.{name}({argument.name}{f' at {place}' * is_placed})"
    yield from (f"Effect.{name}" for name in vars(api.Effect) if name[0] != "_")
    types = {name: kind.settings_type for name, kind in KINDS.items()} | {"EXPORT": ExportSettings}
    for kind, settings in types.items():
        for name, spec in settings.specs().items():
            choices = list(getattr(spec, "items", ()))
            yield f"{kind}.{name} = {json.dumps(getattr(settings, name))}"
            yield from (f"{kind}.{name} {place}: {item}" for place, item in enumerate(choices))
    for name in dir(bpy.ops.motion):
        properties = getattr(bpy.ops.motion, name).get_rna_type().properties.keys()[1:]
        yield f"ops.{name}"
        is_own = [key for key in properties if not any(key in t.specs() for t in types.values())]
        yield from (f"ops.{name}({key})" for key in is_own)


def test_nothing_public_is_lost_or_changed():
    """Lines are only ever added to the file."""
    pinned = (DATA / "public.txt").read_text("utf-8").splitlines()
    present = list(public_surface())
    assert [line for line in pinned if line not in present] == []
    assert [line for line in present if line not in pinned] == [], "Add these to public.txt"


def test_everything_in_the_interface_has_a_tooltip():
    for operator in dir(bpy.ops.motion):
        rna = getattr(bpy.ops.motion, operator).get_rna_type()
        assert rna.description
        assert [
            p.identifier for p in rna.properties[1:] if not (p.description or p.is_hidden)
        ] == []
    for kind in KINDS.values():
        assert all(spec.label and spec.description for spec in kind.settings_type.specs().values())
