"""From raw output to rows, each flagged with the reasons to doubt it."""
