"""Whether a read was probably served from memory. docs/reference/results.md lists the evidence."""

from iorig.programs.ior.evidence import DIRECT_IO, Evidence
from iorig.system.units import GIB, MIB

IN_MEMORY = frozenset(("tmpfs", "ramfs"))
# Eviction empties the kernel's page cache. Others, such as GPFS and ZFS, keep a cache of their own.
_IN_THE_PAGE_CACHE = frozenset(
    ("ext2", "ext3", "ext4", "xfs", "btrfs", "f2fs", "overlay", "lustre", "nfs", "nfs4", "ceph")
)
_FROM_STORAGE_SHARE = 0.9
# The kernel's count includes the programs and libraries that a launch pages in.
_START_UP_BYTES = 256 * MIB
LARGE_NODE_MEMORY = 512 * GIB
_MEMORY_SPEED_MIB_S = 10 * 1024
READ_TO_WRITE_RATIO = 3


def is_cached(evidence: Evidence) -> bool:
    launch = evidence.launch
    if evidence.phase.access != "read" or evidence.moved_bytes == 0:
        return False
    if launch.filesystem in IN_MEMORY:
        return True
    fetched = launch.outcome.storage_read_bytes if launch.outcome else None
    if fetched is not None and launch.bytes_read:
        if fetched < _FROM_STORAGE_SHARE * launch.bytes_read:
            return True
        if fetched > _START_UP_BYTES:
            return False
    if evidence.is_on(*DIRECT_IO) or (launch.evicts and launch.filesystem in _IN_THE_PAGE_CACHE):
        return False
    return _could_be_in_memory(evidence)


def _could_be_in_memory(evidence: Evidence) -> bool:
    """With no direct evidence: did a node read what it had just written, and had room for?"""
    run, allocation, write = evidence.run, evidence.launch.allocation, evidence.write
    # Containers on one host share its page cache, except that each Lustre mount has its own.
    one_cache = bool(allocation and allocation.shared_host and allocation.filesystem != "lustre")
    # Aggregators and a master read what they wrote, and IOR's PnetCDF backend ignores -C.
    same_readers = evidence.is_on("collective") or run.api.upper() in ("NCMPI", "MASTER")
    if run.reads_elsewhere and not one_cache and not same_readers:
        return False
    caches = 1 if one_cache else run.nodes or 1
    memory = allocation.memory_bytes if allocation else LARGE_NODE_MEMORY
    if (evidence.moved_bytes or 0) > memory * caches:
        return False
    # A launch starts with an empty data folder, so whatever it reads is newly written.
    if evidence.launch.outcome or (write and run.reads_elsewhere is False):
        return True
    bandwidth = evidence.phase.bw_mib_s
    if write and bandwidth > READ_TO_WRITE_RATIO * write.bw_mib_s:
        return True
    return run.nodes is not None and bandwidth > _MEMORY_SPEED_MIB_S * run.nodes
