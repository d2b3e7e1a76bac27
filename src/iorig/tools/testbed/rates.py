"""Limits on bandwidth, as the user types them."""

from iorig.model.errors import InputError
from iorig.system.units import KIB, MIB, parse_size, short_size

# Anything less is a forgotten suffix, and would have Lustre's and Slurm's requests time out.
_LEAST_BYTES_PER_S = 64 * KIB
# The kernel counts a link's queue, which grows with the rate, in 32 bits.
_FASTEST_LINK_BYTES_PER_S = 32 * KIB * MIB


def parse_rate(option: str, text: str) -> int:
    """Bytes per second, or 0 for no limit."""
    rate = parse_size(text)
    if rate is None or 0 < rate < _LEAST_BYTES_PER_S:
        raise InputError(
            f"{option} takes a size per second from {short_size(_LEAST_BYTES_PER_S)} up, "
            f"such as 8m, or 0 for no limit. {text!r} is neither."
        )
    return rate


def parse_link_rate(text: str) -> int:
    rate = parse_rate("--link-bandwidth", text)
    if rate > _FASTEST_LINK_BYTES_PER_S:
        raise InputError(
            f"--link-bandwidth goes up to {short_size(_FASTEST_LINK_BYTES_PER_S)}, and {text!r} is "
            "more. Give 0 for no limit."
        )
    return rate
