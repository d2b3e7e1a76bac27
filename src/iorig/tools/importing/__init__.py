"""Makes a run directory of results that were measured without iorig."""
