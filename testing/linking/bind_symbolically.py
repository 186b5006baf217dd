"""Marks a 64-bit shared library, in place, so that the loader binds its references to its own definitions.

To an interposer that is the same as linking it with -Bsymbolic-functions.
"""

import struct
import sys

PT_DYNAMIC, DT_NULL, DT_SYMBOLIC = 2, 0, 16

with open(sys.argv[1], "r+b") as library:
    image = library.read()
    start, size, count = struct.unpack_from("<Q14xHH", image, 32)
    segments = [struct.unpack_from("<I4xQ", image, start + i * size) for i in range(count)]
    entry = next(offset for kind, offset in segments if kind == PT_DYNAMIC)
    while struct.unpack_from("<q", image, entry)[0] != DT_NULL:
        entry += 16
    assert struct.unpack_from("<q", image, entry + 16)[0] == DT_NULL, "the dynamic section has no spare entry"
    library.seek(entry)
    library.write(struct.pack("<q", DT_SYMBOLIC))
