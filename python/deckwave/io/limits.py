"""The sizes past which a file is refused, checked against what it declares before memory is taken."""

import math
from collections.abc import Sequence

from deckwave.errors import InputError

MAX_RECORD_SAMPLES = 1 << 27
MAX_CHANNELS = 256
MAX_ENTRIES = 10_000
MAX_SEGMENTS = 100_000
MAX_ARRAY_BYTES = 4 << 30
MAX_UNPACKED_BYTES = 1 << 30
# Measured signals pack a few times over. Only a small file of little but zeros packs further than this.
MAX_PACKING_RATIO, _ANY_RATIO_BYTES = 200, 64 << 20

_SPLIT = "split it into smaller files"


def check_array(shape: Sequence[int], item_bytes: int) -> None:
    if max(shape, default=0) > MAX_RECORD_SAMPLES:
        raise InputError(f"has a record longer than the limit of {MAX_RECORD_SAMPLES:,} samples; {_SPLIT}")
    if math.prod(shape) * item_bytes > MAX_ARRAY_BYTES:
        raise InputError(f"is larger than the limit of {MAX_ARRAY_BYTES >> 30} GiB; {_SPLIT}")


def check_channels(count: int) -> None:
    check_count(count, MAX_CHANNELS, "channels")


def check_entries(count: int) -> None:
    check_count(count, MAX_ENTRIES, "entries")


def check_count(count: int, limit: int, things: str, remedy: str = _SPLIT) -> None:
    if count > limit:
        raise InputError(f"has more {things} than the limit of {limit:,}; {remedy}")


def check_unpacked(size: int, packed_size: int, max_bytes: int = MAX_UNPACKED_BYTES) -> None:
    if size > max_bytes:
        raise InputError(f"unpacks to more than the limit of {max_bytes >> 30} GiB; {_SPLIT}")
    if size > max(_ANY_RATIO_BYTES, MAX_PACKING_RATIO * packed_size):
        limit = f"{MAX_PACKING_RATIO} times its size"
        raise InputError(f"unpacks to more than the limit of {limit}; save it uncompressed")
