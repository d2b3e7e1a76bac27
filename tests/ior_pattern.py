"""The bytes that IOR 3.3 writes."""

import struct


def pattern(ranks, signature, transfer, block, segments, *, offsets=True):
    """One file with these writers: under `-l o`, or with `offsets=False` as by default."""
    writers = [rank for rank in ranks for _ in range(block // transfer)] * segments
    words = [
        offsets * index * transfer + 8 * i if i % 2 else rank << 32 | signature
        for index, rank in enumerate(writers)
        for i in range(transfer // 8)
    ]
    return struct.pack(f"={len(words)}Q", *words)
