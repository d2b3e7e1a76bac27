"""One archive of a run, for a reviewer."""
