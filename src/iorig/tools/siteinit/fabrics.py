"""The networks that Open MPI can be built for."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Fabric:
    name: str
    library: str
    library_variants: str
    variables: dict[str, str]
    """These make a launch fail where the fabric is unusable, when it would go on over TCP."""


_NO_TCP = {"OMPI_MCA_btl": "self,vader"}
UCX = Fabric(
    "ucx", "ucx", "+thread_multiple", {"OMPI_MCA_pml": "ucx", **_NO_TCP, "UCX_TLS": "^tcp"}
)
OFI = Fabric(
    "ofi",
    "libfabric",
    "",
    {"OMPI_MCA_pml": "cm", "OMPI_MCA_mtl": "ofi", **_NO_TCP, "FI_PROVIDER": "^tcp,sockets,udp"},
)
TCP = Fabric("tcp", "", "", {"OMPI_MCA_pml": "ob1", "OMPI_MCA_btl": "self,vader,tcp"})
FABRICS = {each.name: each for each in (UCX, OFI, TCP)}

# Slingshot, Omni-Path and EFA are served by libfabric, and every other RDMA device by UCX.
_DEVICES = (
    ("cxi/*", OFI),
    ("infiniband/hfi*", OFI),
    ("infiniband/efa*", OFI),
    ("infiniband/*", UCX),
)


def detect_fabric(device_classes: Path = Path("/sys/class")) -> tuple[Fabric, str] | None:
    """The fabric, and the device that points to it."""
    for pattern, fabric in _DEVICES:
        if devices := sorted(device_classes.glob(pattern)):
            return fabric, devices[0].name
    return None
