"""Choosing actions, Bake Actions, and the hooks for Blender's own glTF exporter."""
