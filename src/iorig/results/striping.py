"""How a launch's files were striped, against what was asked."""

from dataclasses import dataclass

from iorig.model.outcome import Layout
from iorig.model.program import LaunchOutput
from iorig.system.units import format_size, parse_size

# These stripe too, but we cannot read their layouts. Nor can we of one that is unknown.
_UNREAD = frozenset(("", "lustre", "beegfs", "panfs", "pvfs2", "orangefs", "fuse.daos"))


@dataclass(frozen=True)
class Striping:
    filesystem: str
    layouts: list[Layout]

    @classmethod
    def of(cls, launch: LaunchOutput) -> "Striping":
        return cls(launch.filesystem, launch.outcome.layouts if launch.outcome else [])

    def differs(self, *, count: int | None = None, size: int | None = None) -> bool:
        """A count of -1 asks for every target, and 0 or None for nothing."""
        if not self.layouts:
            return bool(count or size) and self.filesystem not in _UNREAD
        if count == -1:
            # No fewer than the files of this launch were seen to use between them.
            count = len({target for layout in self.layouts for target in layout.targets})
        return any(
            (count and each.stripe_count not in (count, -1)) or (size and each.stripe_bytes != size)
            for each in self.layouts
        )

    def __str__(self) -> str:
        shapes = sorted({(each.stripe_count, each.stripe_bytes) for each in self.layouts})
        return ", ".join(f"{count} x {format_size(size)}" for count, size in shapes)


def stripe_count(text: str) -> int | None:
    return -1 if text == "-1" else parse_size(text)
