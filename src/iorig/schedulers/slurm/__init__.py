"""Slurm as a site: the same code for the testbed and for a real cluster."""
