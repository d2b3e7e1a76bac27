"""What the studies of IOR's writes and reads have in common."""

from iorig.programs.ior.reading import BANDWIDTH, TOTAL_TIME

ACCESSES = ("write", "read")
OF_BANDWIDTH = (TOTAL_TIME.name, BANDWIDTH.name)
"""Under either metric, a cell's figures are bandwidths in MiB/s."""

_API_NAMES = {"MPIIO": "MPI-IO", "NCMPI": "PnetCDF"}


def api_name(api: str) -> str:
    return _API_NAMES.get(api, api)
