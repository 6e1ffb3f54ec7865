"""Statistics that serve diaries and sensor days alike."""
