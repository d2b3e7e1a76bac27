"""The commands beside running and reporting, each built on the packages below."""
