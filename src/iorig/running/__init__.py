"""Plan in, raw output out: owns a run directory, and launches its rounds."""
