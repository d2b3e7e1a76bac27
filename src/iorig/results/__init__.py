"""From raw output to measurements, each flagged with the reasons to doubt it."""
