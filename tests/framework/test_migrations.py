"""Records of an older format, with a format 2 that exists only in these tests."""

import pytest
from scenery import mover

from motion_addon import api
from motion_addon.framework.storage import migrations, record


@pytest.fixture
def spring_of_format_1(monkeypatch):
    def halve_bounce(stored):
        stored.settings["bounce"] /= 2

    spring = api.add_spring(mover(), bounce=0.5)
    monkeypatch.setattr(migrations, "FORMAT_VERSION", 2)
    monkeypatch.setitem(migrations.STEPS, 1, halve_bounce)
    return spring


def stored(effect):
    host = effect.created[0]
    return record.of(host).version, record.settings_group(host).bounce


def test_reading_migrates_in_memory_only(spring_of_format_1):
    assert spring_of_format_1.settings.bounce == 0.25
    assert stored(spring_of_format_1) == (1, 0.5)


def test_listing_the_effects_stores_the_present_format_once(spring_of_format_1):
    for _ in range(2):
        assert api.effects() == [spring_of_format_1]
        assert stored(spring_of_format_1) == (2, 0.25)
