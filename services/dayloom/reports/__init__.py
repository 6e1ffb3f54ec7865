"""Results as self-contained HTML pages. Documents and arrays go in; charts and pages come out."""
