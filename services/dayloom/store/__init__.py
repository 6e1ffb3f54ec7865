"""Database rows, objects and model files."""
