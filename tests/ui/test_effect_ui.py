import shutil
import subprocess
import sys
from pathlib import Path

import bpy

import motion_addon
from motion_addon.ui.effect_ui import families

WITHOUT_CURVE_UI = """
import os
import bpy
import motion_addon
from motion_addon import api
from motion_addon.ui.effect_ui import families

motion_addon.register()
curve = api.add_curve([(0, 0, 0), (1, 0, 0), (2, 1, 0)])
assert bpy.ops.motion.bake(effect_id=curve.id) == {"FINISHED"}
assert "add_curve" not in dir(bpy.ops.motion)
texts = [button.text for button in families()[0].buttons]
assert texts == ["Hose", "Rope", "Snake", "Coil", "Hang"]
motion_addon.unregister()
os._exit(0)
"""


def test_the_buttons_keep_their_order_and_their_families():
    expected = [
        ("Curves and Paths", ["Curve", "Draw Curve", "Follow Path"]),
        ("Hoses", ["Hose", "Rope", "Snake", "Coil", "Hang"]),
        ("Springs", ["Spring", "Pluck"]),
        ("Cards", ["Deck", "Deal", "Flip", "Gather"]),
        ("Explosions", ["Explode", "Assemble", "Exploded View", "Shatter"]),
        ("Titles", ["Animate In", "Animate Out", "Split Text"]),
        ("Bursts", ["Burst", "Record Bursts"]),
        ("Walks", ["Walk a Path", "Record Walk"]),
    ]
    shown = [(family.title, [button.text for button in family.buttons]) for family in families()]
    # The buttons of further effects follow these.
    assert shown[: len(expected)] == expected


def test_every_button_has_a_registered_operator(scene):
    operators = {button.operator for family in families() for button in family.buttons}
    assert operators <= {f"motion.{name}" for name in dir(bpy.ops.motion)}


def test_an_effect_works_without_a_ui_package(tmp_path):
    copy = shutil.copytree(Path(motion_addon.__file__).parent, tmp_path / "motion_addon")
    shutil.rmtree(copy / "effects" / "curve" / "ui")
    subprocess.run([sys.executable, "-c", WITHOUT_CURVE_UI], cwd=tmp_path, check=True)
