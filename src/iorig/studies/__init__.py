"""What each study makes of a run. Each module is one, and has a `STUDY`."""
