"""The outer format of a Darshan log: a header, then compressed regions.

Darshan's library takes a short or damaged region for its end, and hands back the records before
it. So every region is checked here first, against the file's size and its own checksums.
"""

import bz2
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from iorig.model.errors import InputError

_MAGIC = 6567223
_ZLIB, _BZIP2, _UNCOMPRESSED = range(3)
_COMPRESSION_AT = 16
_CHUNK = 1 << 16
_LONGEST_HEADER = 1 << 16
_PARTIAL_SUFFIX = ".darshan_partial"
_RUN_AGAIN = "Run the application again, and let it reach MPI_Finalize."


@dataclass(frozen=True)
class Container:
    """A log whose regions are all there and intact."""

    path: Path
    header: bytes
    map_format: struct.Struct
    map_at: int
    job: range
    regions: list[range]
    """The names, then each module by number. Most are empty."""

    @property
    def warnings(self) -> list[str]:
        found = []
        if padding := self.job.start - len(self.header):
            found.append(
                f"The log's header is {padding:,} bytes longer than its format says, as from a "
                "modified Darshan. The padding was skipped."
            )
        if self.path.suffix == _PARTIAL_SUFFIX:
            found.append("The log is named as an unfinished one, but all of it is there.")
        return found

    def write_standard_copy(self, target: Path) -> None:
        """With no padding and in zlib, which is the only form every build of PyDarshan reads."""
        places: list[int] = []
        with self.path.open("rb") as source, target.open("wb") as copy:
            copy.seek(len(self.header))
            copy.writelines(self._as_zlib(source, self.job))
            # The library finds no command line unless one line break, or a mount table, follows.
            copy.write(zlib.compress(b"\n"))
            for region in self.regions:
                start = copy.tell()
                copy.writelines(self._as_zlib(source, region))
                places += (start, copy.tell() - start)
            header = bytearray(self.header)
            header[_COMPRESSION_AT] = _ZLIB
            self.map_format.pack_into(header, self.map_at, *places)
            copy.seek(0)
            copy.write(header)

    def _as_zlib(self, file: BinaryIO, region: range) -> Iterator[bytes]:
        if self.header[_COMPRESSION_AT] == _ZLIB:
            yield from _chunks(file, region)
        elif region:
            packer = zlib.compressobj(level=1)
            yield from map(packer.compress, _unpack(file, region, _BZIP2))
            yield packer.flush()


def check(path: Path) -> Container:
    size = path.stat().st_size
    with path.open("rb") as file:
        container = _read_header(path, file.read(_LONGEST_HEADER), size)
        for region in (container.job, *container.regions):
            try:
                for _ in _unpack(file, region, container.header[_COMPRESSION_AT]):
                    pass
            except (zlib.error, OSError, EOFError) as error:
                raise _damaged(
                    path, f"bytes {region.start:,} to {region.stop:,}: {error}"
                ) from None
    return container


def _read_header(path: Path, start: bytes, size: int) -> Container:
    order = _byte_order(path, start)
    # Format 3.41 widened the flags and made room for 64 modules.
    map_at, modules = (32, 64) if start[:4] >= b"3.41" else (24, 16)
    map_format = struct.Struct(f"{order}{2 * (1 + modules)}Q")
    header_size = map_at + map_format.size + 4 * modules
    if size <= header_size:
        raise _truncated(path, f"it ends at byte {size:,}, before any data")
    if start[_COMPRESSION_AT] == _UNCOMPRESSED:
        raise InputError(
            f"{path} is unfinished: it is the working file of one process, left by a job that did "
            "not reach MPI_Finalize. Join the files of all its processes with darshan-merge."
        )
    if start[_COMPRESSION_AT] not in (_ZLIB, _BZIP2):
        raise _damaged(path, "its header names no known compression")

    places = map_format.unpack_from(start, map_at)
    pairs = zip(places[::2], places[1::2], strict=True)
    regions = [range(offset, offset + length) for offset, length in pairs]
    end = max(region.stop for region in regions)
    if end > size:
        raise _truncated(path, f"it has {size:,} of the {end:,} bytes that its header announces")
    used = sorted((region for region in regions if region), key=lambda region: region.start)
    # No compressed stream begins with a zero, so zeros here can only be padding. A real log of
    # IO500 has it, and Darshan's library cannot read that log as it is.
    job_start = len(start) - len(start[header_size:].lstrip(b"\0"))
    job = range(job_start, used[0].start if used else size)
    if not job or [each.stop for each in (job, *used)][:-1] != [each.start for each in used]:
        raise _damaged(path, "the regions that its header lists do not follow each other")
    return Container(path, start[:header_size], map_format, map_at, job, regions)


def _byte_order(path: Path, start: bytes) -> str:
    for order in "<>":
        if start[8:16] == struct.pack(f"{order}q", _MAGIC):
            return order
    if not start:
        raise InputError(f"{path} is empty: Darshan wrote nothing to it. {_RUN_AGAIN}")
    if not any(start[:16]) or path.suffix == _PARTIAL_SUFFIX:
        raise InputError(
            f"{path} is unfinished: it lacks the header, which Darshan writes last. {_RUN_AGAIN}"
        )
    if len(start) < 16 and b"3.".startswith(start[:2]):
        raise _truncated(path, f"it ends at byte {len(start)}, before any data")
    if start.startswith((b"\x1f\x8b", b"BZh")):
        raise InputError(
            f"{path} is compressed as a whole. Unpack it if it is a log of Darshan 3 or its text; "
            "the logs of Darshan 2 cannot be read."
        )
    raise InputError(
        f"{path} is not a log of Darshan 3. Name the binary file that Darshan wrote, or all "
        "that darshan-parser prints of it, from `# darshan log version` on, saved as UTF-8."
    )


def _chunks(file: BinaryIO, region: range) -> Iterator[bytes]:
    file.seek(region.start)
    for position in region[::_CHUNK]:
        yield file.read(min(_CHUNK, region.stop - position))


def _unpack(file: BinaryIO, region: range, compression: int) -> Iterator[bytes]:
    """A region holds a stream from each rank, one after another."""
    unpacker = None
    for chunk in _chunks(file, region):
        while chunk:
            if unpacker is None or unpacker.eof:
                unpacker = zlib.decompressobj() if compression == _ZLIB else bz2.BZ2Decompressor()
            yield unpacker.decompress(chunk)
            chunk = unpacker.unused_data
    if unpacker and not unpacker.eof:
        raise EOFError("the compressed data is truncated")


def _truncated(path: Path, evidence: str) -> InputError:
    return InputError(
        f"{path} is truncated: {evidence}. Copy it again from where Darshan wrote it, "
        "and check the quota there."
    )


def _damaged(path: Path, evidence: str) -> InputError:
    return InputError(f"{path} is damaged ({evidence}). Copy it again from where Darshan wrote it.")
