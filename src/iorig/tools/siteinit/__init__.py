"""Writes a new site from what a machine has."""
