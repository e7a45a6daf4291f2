import inspect
import typing

import pytest

from motion_addon import api
from scripts import settings_types

MODULES = settings_types.modules()
FUNCTIONS = [name for name in api.__all__ if inspect.isfunction(getattr(api, name))]


@pytest.mark.parametrize("path", MODULES, ids=lambda path: f"{path.parent.name}/{path.name}")
def test_the_generated_types_are_current(path):
    assert path.read_text("utf-8") == MODULES[path], "Run python3 scripts/dev.py manual"


@pytest.mark.parametrize("name", FUNCTIONS)
def test_no_function_takes_untyped_arguments(name):
    function = getattr(api, name)
    for signature in typing.get_overloads(function) or [function]:
        assert typing.Any not in typing.get_type_hints(signature).values()


def test_every_handle_is_the_one_class_at_run_time():
    handles = [value for name, value in vars(api).items() if name.endswith("Effect")]
    assert len(handles) > 1 and set(handles) == {api.Effect}
