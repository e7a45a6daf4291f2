"""Presets for every kind of effect: built-in ones, and the user's own."""
