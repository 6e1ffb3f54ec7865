"""Users' files in, native tables out."""
