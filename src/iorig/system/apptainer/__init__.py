"""Apptainer images: building them, looking into them, and starting ranks in them."""
