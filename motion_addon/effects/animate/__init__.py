"""Animate In and Animate Out."""
