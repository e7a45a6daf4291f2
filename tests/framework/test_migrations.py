"""Records of an older format, with a next format that exists only in these tests."""

import pytest
from scenery import mover

from motion_addon import api
from motion_addon.framework.storage import migrations, record

PRESENT = migrations.FORMAT_VERSION


@pytest.fixture
def older_spring(monkeypatch):
    def halve_bounce(stored):
        stored.settings["bounce"] /= 2

    spring = api.add_spring(mover(), bounce=0.5)
    monkeypatch.setattr(migrations, "FORMAT_VERSION", PRESENT + 1)
    monkeypatch.setitem(migrations.STEPS, PRESENT, halve_bounce)
    return spring


def stored(effect):
    host = effect.created[0]
    return record.of(host).version, record.settings_group(host).bounce


def test_reading_migrates_in_memory_only(older_spring):
    assert older_spring.settings.bounce == 0.25
    assert stored(older_spring) == (PRESENT, 0.5)


def test_listing_the_effects_stores_the_present_format_once(older_spring):
    for _ in range(2):
        assert api.effects() == [older_spring]
        assert stored(older_spring) == (PRESENT + 1, 0.25)
