"""Recipe and site in, plan out. Nothing here launches a benchmark."""
