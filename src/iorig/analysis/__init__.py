"""From measurements to verdicts: pure functions over the records of a run."""
