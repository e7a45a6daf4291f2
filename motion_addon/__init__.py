"""Motion Toolkit: the motion of games, baked yet still editable.

bpy is not imported until `register` is called, so `motion_addon.core` works without Blender.
"""


def register() -> None:
    from .effects.registry import KINDS
    from .framework.storage import record_schema
    from .ui import registration

    if not record_schema.is_registered():
        record_schema.register(KINDS.values())
        registration.register()


def unregister() -> None:
    from .framework.storage import record_schema
    from .ui import registration

    if record_schema.is_registered():
        registration.unregister()
        record_schema.unregister()


def glTF2ExportUserExtension() -> object:
    """Blender's glTF exporter looks for this name in every enabled add-on."""
    from .ui.clips.gltf_hooks import ExporterHooks

    return ExporterHooks()
