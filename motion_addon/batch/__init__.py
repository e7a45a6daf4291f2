"""The commands that work on saved files: bake, check and export."""
