"""Models that fill in missing days."""
