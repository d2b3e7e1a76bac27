"""The Slurm cluster in containers."""
