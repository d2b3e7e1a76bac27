"""IOR and the built-in engine that follows it."""
