"""What each study makes of a run."""
