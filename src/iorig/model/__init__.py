"""The records of a run, and the directory that stores them.

Stored fields are a promise to later releases: add new ones with a default, and rename none.
"""
