"""From verdicts to what people read: a few lines in the terminal, and one HTML page."""
