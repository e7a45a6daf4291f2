"""Deals, flips and path following."""
