"""Chains, ropes and trails, and the bone poses that play them."""
