"""What the machine offers: outside tools, the environment, storage, Apptainer, units."""
