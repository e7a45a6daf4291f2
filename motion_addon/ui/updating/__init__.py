"""The parts of Auto Update, which `ui/auto_update.py` connects to Blender's handlers."""
