"""Exit without Python's shutdown, which can crash with bpy 4.2 and hang with bpy 4.5."""

from __future__ import annotations

import os
import sys
import traceback
from collections.abc import Callable
from typing import NoReturn


def run_and_exit(work: Callable[[], int | None]) -> NoReturn:
    status = 1
    try:
        status = work() or 0
    except (Exception, KeyboardInterrupt):  # noqa: BLE001
        traceback.print_exc()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
