import subprocess

import pytest
from clips import VALIDATOR, has_node
from fixtures import scene  # noqa: F401


@pytest.fixture(params=["glb", "fbx"])
def file(request, tmp_path, scene):  # noqa: F811
    scene.frame_end = 20
    return tmp_path / f"Shot.{request.param}"


@pytest.fixture(scope="session", autouse=True)
def validated(tmp_path_factory):
    """Khronos's validator then reads every GLB file that these tests wrote."""
    yield
    files = sorted(tmp_path_factory.getbasetemp().rglob("Shot.glb"))
    if has_node():
        result = subprocess.run(["node", VALIDATOR / "validate.js", *files], capture_output=True)
        assert result.returncode == 0, result.stdout.decode() + result.stderr.decode()
