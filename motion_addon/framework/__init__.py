"""What every effect shares: its record, settings, staleness and life cycle."""
