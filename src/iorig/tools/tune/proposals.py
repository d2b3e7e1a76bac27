"""What is worth racing when the user names nothing. None of it needs a change to the program."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from iorig.model.errors import InputError
from iorig.model.manifest import Stack
from iorig.model.plan import DATA_VARIABLE, Configuration
from iorig.model.tuning import Proposal
from iorig.system.units import MIB, short_size
from iorig.tools.tune.combinations import LIBRARY, ROMIO, STRIPE_COUNT, STRIPE_SIZE, Combination
from iorig.tools.tune.mpi import Mpi

_OVER_MPI_IO = ("MPIIO", "HDF5", "NCMPI")
_FEW_STRIPES = 4


@dataclass(frozen=True)
class Pattern:
    """What some configuration does, or may do if iorig does not know its program."""

    mpi_io: bool
    collective: bool
    strided: bool
    shared_file: bool
    own_files: bool
    netcdf: bool
    nodes: int
    tasks: int
    transfer_bytes: int

    @classmethod
    def of(cls, configurations: Sequence[Configuration]) -> "Pattern":
        known = [each for each in configurations if each.program != "command"]
        unknown = [each for each in configurations if each.program == "command"]
        parallel = any(each.launcher or "mpi" in each.command for each in unknown)
        writes = any(DATA_VARIABLE in each.command for each in unknown)
        with_data = [each for each in known if not each.files]
        through_mpi = [each for each in with_data if each.api.upper() in _OVER_MPI_IO]
        collective = [each for each in through_mpi if _has(each, "-c") and not _has(each, "-F")]
        return cls(
            mpi_io=parallel or bool(through_mpi),
            collective=parallel or bool(collective),
            strided=parallel
            or any(_has(each, "-V") for each in through_mpi)
            or any(each.api.upper() == "HDF5" for each in collective),
            shared_file=writes or any(not _has(each, "-F") for each in with_data),
            own_files=writes or any(_has(each, "-F") for each in with_data),
            netcdf=any(each.api.upper() == "NCMPI" for each in known),
            nodes=max(each.nodes or 1 for each in configurations),
            tasks=max(each.tasks or 1 for each in configurations),
            transfer_bytes=max(each.transfer_bytes or 0 for each in configurations),
        )


def propose(configurations: Sequence[Configuration], stack: Stack, mpi: Mpi) -> list[Proposal]:
    pattern = Pattern.of(configurations)
    proposals = [*_striping(pattern, mpi)] if stack.filesystem == "lustre" else []
    if pattern.mpi_io:
        proposals += [*_library(stack, mpi), *_aggregation(pattern, mpi), *_romio(pattern, mpi)]
    if pattern.netcdf:
        why = "Variables that start on a block boundary share no block, and so no lock."
        proposals.append(Proposal({"hint.nc_var_align_size": str(MIB)}, why))
    if not proposals:
        uses = "independent MPI-IO" if pattern.mpi_io else "no MPI-IO"
        known = any(each.transfer_bytes for each in configurations)
        example = "transferSize=256k,4m --over filePerProc=0,1" if known else "env.NAME=A,B"
        raise InputError(
            f"iorig has nothing to propose: this recipe's baseline uses {uses}, and has no "
            f"stripes to set on {stack.filesystem}. Name what to try, as with --over {example}"
        )
    return proposals


def _has(configuration: Configuration, flag: str) -> bool:
    return flag in configuration.command.split()


def _both_ways(stem: str, value: str) -> Combination:
    return {f"hint.{stem}_{access}": value for access in ("write", "read")}


def _striping(pattern: Pattern, mpi: Mpi) -> Iterator[Proposal]:
    if pattern.shared_file:
        large = short_size(min(max(pattern.transfer_bytes // MIB, 4), 64) * MIB)
        yield Proposal(
            {STRIPE_COUNT: str(_FEW_STRIPES)}, "A shared file on one target has only its bandwidth."
        )
        yield Proposal({STRIPE_COUNT: "-1"}, "A shared file can use every target.")
        yield Proposal(
            {STRIPE_COUNT: "-1", STRIPE_SIZE: large},
            "With larger stripes, fewer writers contend for one stripe's lock.",
        )
    if pattern.own_files:
        yield Proposal(
            {STRIPE_COUNT: "1"}, "Files of single tasks spread over the targets without striping."
        )
        if not pattern.shared_file:
            yield Proposal({STRIPE_COUNT: "2"}, "Few files leave targets idle unless striped.")
    if pattern.collective and pattern.shared_file and mpi.release < 5:
        yield Proposal(
            {STRIPE_COUNT: "-1", "hint.romio_cb_write": "enable"},
            "ROMIO's aggregators can each write to one target, and so share no lock.",
        )


def _library(stack: Stack, mpi: Mpi) -> Iterator[Proposal]:
    why = "Open MPI has two MPI-IO libraries, and neither is always the faster."
    if mpi.family == "Open MPI" and mpi.library == "romio":
        yield Proposal({LIBRARY: "ompio"}, why)
    elif mpi.family == "Open MPI" and mpi.release < 6:
        yield Proposal({LIBRARY: ROMIO}, why)
    elif mpi.family == "Intel MPI" and stack.filesystem in ("lustre", "gpfs"):
        yield Proposal(
            {"env.I_MPI_EXTRA_FILESYSTEM": "on"},
            f"This turns on Intel MPI's own driver for {stack.filesystem}.",
        )


def _aggregation(pattern: Pattern, mpi: Mpi) -> Iterator[Proposal]:
    on_ompio = mpi.family == "Open MPI" and mpi.library != "romio"
    if not pattern.collective or (mpi.release >= 5 and not on_ompio):
        return
    yield Proposal(
        {"hint.cb_buffer_size": str(4 * MIB)},
        "A small collective buffer stays in the cache, and is quicker to allocate.",
    )
    yield Proposal(
        {"hint.cb_buffer_size": str(64 * MIB)},
        "A large collective buffer needs fewer exchanges for a large call.",
    )
    if pattern.nodes > 1 or on_ompio:
        yield Proposal({"hint.cb_nodes": "1"}, "A single aggregator contends with no other.")
    if on_ompio:
        if (many := min(pattern.tasks, 2 * pattern.nodes)) > 1:
            why = "More aggregators can keep more of the storage busy."
            yield Proposal({"hint.cb_nodes": str(many)}, why)
        yield Proposal(
            {"env.OMPI_MCA_fcoll": "individual"},
            "Tasks with large contiguous pieces gain nothing from exchanging them.",
        )
        yield Proposal(
            {"env.OMPI_MCA_fcoll": "dynamic"},
            "This algorithm of OMPIO's gathers data among neighbouring tasks only.",
        )


def _romio(pattern: Pattern, mpi: Mpi) -> Iterator[Proposal]:
    # From Open MPI 5 on, no way of giving ROMIO a hint works in every release.
    if mpi.release >= 5:
        return
    if pattern.collective:
        yield Proposal(
            _both_ways("romio_cb", "enable"),
            "ROMIO aggregates only interleaved calls by itself, though others may gain too.",
        )
        yield Proposal(
            _both_ways("romio_cb", "disable"),
            "Without aggregation, no data crosses the network twice.",
        )
        if pattern.tasks >= 2 * pattern.nodes:
            yield Proposal(
                {"hint.romio_cb_write": "enable", "hint.cb_config_list": "*:2"},
                "ROMIO has one aggregator a node, which may not fill the node's link.",
            )
    if pattern.strided:
        yield Proposal(
            _both_ways("romio_ds", "disable"),
            "Data sieving reads and locks the gaps between a task's pieces.",
        )
        yield Proposal(
            {"hint.ind_wr_buffer_size": str(4 * MIB), "hint.ind_rd_buffer_size": str(16 * MIB)},
            "Larger sieving buffers cover a strided call in fewer accesses.",
        )
    if pattern.collective and pattern.strided:
        yield Proposal(
            {"hint.romio_cb_write": "disable", "hint.romio_ds_write": "disable"},
            "With neither aggregation nor sieving, each task writes just its own pieces.",
        )
