"""Routine signatures: how persons share their days among day types, and how well that persists."""
