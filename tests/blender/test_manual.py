import re
from pathlib import Path

import bpy
import pytest

from motion_addon.effects.kinds import KINDS

ROOT = Path(__file__).parents[2]
EXAMPLES = [
    pytest.param(code, id=page)
    for page in ("README.md", "docs/scripting.md", "docs/hoses.md", "docs/explosions.md")
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)
]


@pytest.mark.parametrize("code", EXAMPLES)
def test_an_example_runs_and_makes_its_effects(code):
    bpy.ops.wm.read_homefile(use_factory_startup=True)
    names = {}
    exec(code, names)
    if "api" in names:
        assert len(names["api"].effects()) == len(re.findall(r"api\.(add_|flip|explode)", code))
    else:
        assert names["positions"][-1].tolist() == [4, 0, 0]


@pytest.mark.parametrize("kind", KINDS.values(), ids=KINDS)
def test_every_setting_is_in_the_manual(kind):
    manual = (ROOT / "docs" / "effects.md").read_text("utf-8")
    section = manual.split(f"\n## {kind.label}\n")[1].split("\n## ")[0]
    for page in re.findall(r"\((\w+\.md)\) has the settings", section):
        section += (ROOT / "docs" / page).read_text("utf-8")
    assert [name for name in kind.settings_type.specs() if f"`{name}`" not in section] == []
