"""The shape of a character: its parts, and the capsules that stand in for them."""
