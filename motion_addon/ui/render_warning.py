"""Print a warning when a render starts with a stale effect. The render itself is not affected."""

from __future__ import annotations

import sys
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Scene

from ..framework.health import findings
from . import summaries


def _warn(scene: Scene, *_: object) -> None:
    if bpy.app.is_job_running("RENDER") and not bpy.app.background:
        # This runs on the render thread while the user may be editing, so it reads only the cache.
        known = summaries.last_known(scene)
        problems = [(s.host_name, "is stale.") for s in known if s.is_stale and not s.is_muted]
    else:
        problems = [(f.name, f.message) for f in findings(scene) if f.state in {"STALE", "BROKEN"}]
    for name, message in problems:
        line = f'Motion Toolkit warning: "{name}" {message} Its last bake renders.'
        # A redirected console on Windows cannot print every name.
        encoding = sys.stdout.encoding or "utf-8"
        print(line.encode(encoding, "backslashreplace").decode(encoding), flush=True)


def register() -> None:
    handlers: Any = bpy.app.handlers
    handlers.render_init.append(persistent(_warn))


def unregister() -> None:
    handlers: Any = bpy.app.handlers
    handlers.render_init.remove(_warn)
