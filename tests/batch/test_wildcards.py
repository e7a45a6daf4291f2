from pathlib import Path

import pytest
from shots import saved

from motion_addon.batch.wildcards import expanded

FILES = (
    "shots/10.blend shots/2.blend shots/B.blend shots/a.blend shots/a.blend1 shots/._a.blend "
    "shots/old.blend/1.blend [v2]/a.blend v/a.blend take[1].blend take1.blend take2.blend "
    "what?.blend whats.blend"
)


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("shots/*.blend", "shots/2.blend shots/10.blend shots/a.blend shots/B.blend"),
        ("*/a.blend", "[v2]/a.blend shots/a.blend v/a.blend"),
        ("**/1*.blend", "shots/10.blend shots/old.blend/1.blend"),
        ("take?.blend", "take1.blend take2.blend"),
        ("take[12].blend", "take1.blend take2.blend"),
        ("take[1].blend what?.blend", "take[1].blend what?.blend"),
        ("take[1]*.blend", "take[1].blend"),
        ("[v2]/*.blend", "[v2]/a.blend"),
        ("take2.blend take?.blend *1.blend", "take2.blend take1.blend"),
        ("none/*.blend gone.blend", "none/*.blend gone.blend"),
    ],
)
def test_patterns_expand_in_name_order_and_real_names_do_not(
    arguments, expected, tmp_path, monkeypatch
):
    for name in FILES.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    monkeypatch.chdir(tmp_path)
    for root in (Path(), tmp_path):
        found = expanded([root / name for name in arguments.split()])
        assert found == [root / name for name in expected.split()]


def test_a_pattern_without_a_match_fails_and_the_others_go_on(run, tmp_path):
    saved(tmp_path / "shot.BLEND")
    (out := tmp_path / "out").mkdir()
    patterns = tmp_path / "a" / "*.blend", tmp_path / "b" / "*.blend", tmp_path / "s*"
    status, printed = run("export", *patterns, "-o", out)
    assert status == 1 and printed.count("*.blend: Error: No file matches") == 2
    assert list(out.iterdir()) == [out / "shot.glb"]
