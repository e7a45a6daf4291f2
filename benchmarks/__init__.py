"""Speed targets, as ratios measured in one run. Run `python3 scripts/dev.py bench`."""
