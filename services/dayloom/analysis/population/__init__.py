"""Survey estimates: who does what and when, and what changed between two waves."""
