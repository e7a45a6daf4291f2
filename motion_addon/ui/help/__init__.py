"""The Help button, which shows the start of an effect's page of the manual."""
