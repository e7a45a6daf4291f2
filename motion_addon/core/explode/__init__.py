"""Cutting a mesh into pieces, and their closed-form flight."""
