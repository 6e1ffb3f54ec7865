"""The life of a job, and one handler for each kind."""
