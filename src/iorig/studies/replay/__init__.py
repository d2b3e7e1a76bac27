"""The study that `iorig replay` writes."""
