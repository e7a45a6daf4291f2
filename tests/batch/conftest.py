import pytest
from fixtures import scene  # noqa: F401

from motion_addon.batch.commands import from_blender


@pytest.fixture
def run(capfd):
    """Runs a command, and gives its exit status and its standard output."""

    def run(*arguments):
        capfd.readouterr()
        return from_blender(list(map(str, arguments))), capfd.readouterr().out

    return run
