"""The benchmark programs. Each module is one."""
