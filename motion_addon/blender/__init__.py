"""Adapters between the core's arrays and Blender's data."""
