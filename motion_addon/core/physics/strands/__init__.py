"""Strands: lines of joints with stiff, round links between them, and their contacts."""
