"""Closed-form particles and their object pool."""
