import re
from pathlib import Path

import bpy
import pytest

from motion_addon.effects.registry import KINDS
from motion_addon.ui.help import pages
from scripts import help_pages, settings_reference

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = [
    pytest.param(code, id=page.name)
    for page in PAGES
    for code in re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
]
CREATING = r"api\.(add_(?!deck)|animate_|split_text|flip|explode|shatter|deal|follow_path|walk)"


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_makes_its_effects(code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    names = {}
    exec(code, names)
    if "api" in names:
        assert len(names["api"].effects()) == len(re.findall(CREATING, code))
    else:
        assert names["positions"][-1].tolist() == [4, 0, 0]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_setting_is_in_the_manual(kind):
    manual = (ROOT / "docs" / "effects.md").read_text("utf-8")
    (row,) = [line for line in manual.splitlines() if line.startswith(f"| {kind.label} |")]
    pages = [ROOT / "docs" / page for page in re.findall(r"\((\w+\.md)", row)]
    text = "".join(page.read_text("utf-8") for page in pages)
    specs = kind.settings_type.specs()
    assert [name for name in specs if f"`{name}`" not in text] == []
    without_label = [
        name
        for name, spec in specs.items()
        if not any(f"`{name}`" in line and spec.label in line for line in text.splitlines())
    ]
    assert without_label == []


def test_the_tutorial_gives_what_it_says():
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    scene, cube = bpy.context.scene, bpy.context.object

    def key(frame, x):
        scene.frame_set(frame)
        cube.location.x = x
        cube.keyframe_insert("location")

    def farthest_and_last():
        path = []
        for frame in [*range(1, 31), scene.frame_end]:
            scene.frame_set(frame)
            path.append(cube.matrix_world.translation.x)
        return round(max(path), 1), round(path[-1], 1)

    key(1, 0)
    key(10, 4)
    bpy.ops.motion.add_spring()
    assert farthest_and_last() == (4.4, 4)

    panel = bpy.data.objects["Cube Spring"].motion_effect
    assert panel.auto_update
    panel.spring.bounce = 0.8
    bpy.ops.motion.bake()  # Auto Update needs a window.
    assert farthest_and_last() == (5.2, 4)

    panel.spring.duration = 1
    bpy.ops.motion.bake()
    bpy.ops.motion.mute()
    assert farthest_and_last() == (4, 4)
    bpy.ops.motion.mute()

    key(10, 6)
    bpy.ops.motion.bake()
    farthest, last = farthest_and_last()
    assert farthest > last == 6

    bpy.ops.motion.remove()
    assert farthest_and_last() == (6, 6)


def test_the_settings_reference_is_that_of_the_code():
    assert settings_reference.PAGE.read_text("utf-8") == settings_reference.reference()


def test_the_help_buttons_say_what_the_manual_says():
    assert help_pages.MODULE.read_text("utf-8") == help_pages.source()
    for name, kind in KINDS.items():
        page = pages.PAGES[kind.label]
        assert page.about and len(page.steps) >= 3
        assert not re.search(r"[*`|]|\]\(", " ".join([*page.about, *page.steps, *page.tips]))
        assert bpy.ops.motion.help(kind=name) == {"FINISHED"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-").lower() for h in headings]
