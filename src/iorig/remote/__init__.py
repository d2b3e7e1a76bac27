"""A cluster behind a command prefix."""
