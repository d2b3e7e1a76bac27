"""Where ranks start. Each module is one scheduler."""
