"""What flips, deals and journeys along a path share: one timing, and their sequence."""
