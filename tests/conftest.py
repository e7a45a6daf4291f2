import os
import shutil
import sys
import tempfile
from collections import Counter

from hypothesis import HealthCheck, settings

# Keep Blender away from the developer's own preferences and extensions. Each pytest-xdist worker
# imports this file anew, and so gets a folder of its own.
USER_RESOURCES = os.environ["BLENDER_USER_RESOURCES"] = tempfile.mkdtemp(prefix="motion-user-")

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption(
        "--brief",
        action="store_true",
        help="run only every third case of each test that is not marked every_version",
    )


def pytest_collection_modifyitems(config, items):
    if not config.getoption("brief"):
        return
    cases, kept, dropped = Counter(), [], []
    for item in items:
        test = item.path, item.originalname
        is_kept = cases[test] % 3 == 0 or item.get_closest_marker("every_version")
        (kept if is_kept else dropped).append(item)
        cases[test] += 1
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


def pytest_sessionfinish(session, exitstatus):
    session.config.motion_exit_status = int(exitstatus)


def pytest_unconfigure(config):
    shutil.rmtree(USER_RESOURCES, ignore_errors=True)
    # bpy 4.2 can crash and 4.5 hang as the interpreter exits, which would hide the true status.
    # A pytest-xdist worker has sent all of its results by now.
    if "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(getattr(config, "motion_exit_status", 1))
