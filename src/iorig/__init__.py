"""Reproducible parallel I/O benchmarks."""
