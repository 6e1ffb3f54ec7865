"""The Python client and the `dayloom` command."""
