"""Turns a Darshan log into a recipe: log -> records -> streams -> phases -> arms -> JUBE XML."""
