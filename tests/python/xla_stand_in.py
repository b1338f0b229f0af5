"""A stand-in for XLA on the fake CUDA driver. It makes one call of the CUDA handler, in a process
of its own, and prints what that asked of the driver and of XLA.

It lays out the structs of xla_abi.h as words of 8 bytes.
"""

import ctypes
import json
import math
import struct
import sys

from python import cuda_stand_ins
from python.cuda_stand_ins import SIDE, allocated, events
from sylvite._native import xla_handlers

Word = ctypes.c_uint64
F32, F64, SCALAR, STRING = 11, 12, 3, 4
FAILURE = 8  # The handler never looks behind a failure's address.
kept = []


def stored(data):
    kept.append(ctypes.create_string_buffer(data))
    return ctypes.addressof(kept[-1])


def words(*values):
    return stored(struct.pack(f"{len(values)}Q", *values))


def text(string):
    return words(stored(string.encode()), len(string))


def buffers(*shapes):
    each = [words(0, 0, F32, allocated(4 * math.prod(s)), len(s), words(*s)) for s in shapes]
    return [0, 0, len(shapes), 0, words(*each)]


def attributes(values):
    kinds = [STRING if isinstance(value, str) else SCALAR for value in values.values()]
    each = [
        text(value) if isinstance(value, str) else words(F64, stored(struct.pack("d", value)))
        for value in values.values()
    ]
    listed_kinds = stored(struct.pack(f"{len(kinds)}i", *kinds))
    return [0, 0, len(values), listed_kinds, words(*map(text, values)), words(*each)]


def api(blocks):
    """Its allocator has so many blocks to give."""
    lent = {}

    def create_failure(request):
        events.append(f"error {request[3] & 0xFF} {ctypes.string_at(request[2]).decode()}")
        return FAILURE

    def destroy_failure(request):
        events.append("destroy")

    def get_stream(request):
        request[3] = SIDE.value

    def allocate(request):
        if events.count("take") == blocks:
            return FAILURE
        events.append("take")
        request[5] = allocated(request[3])
        lent[request[5]] = request[3]

    def free(request):
        events.append("return" if lent.pop(request[4], None) == request[3] else "fault in free")

    def get_device(request):
        request[3] = 0

    table = [24 * 8] + [0] * 23  # The version's two numbers share a word.
    places = {6: create_failure, 8: destroy_failure, 10: get_stream, 15: allocate, 16: free}
    for place, function in (places | {23: get_device}).items():
        kept.append(ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.POINTER(Word))(function))
        table[place] = ctypes.cast(kept[-1], ctypes.c_void_p).value
    return words(*table)


def main(operands, results, values, blocks):
    cuda_stand_ins.start_driver()
    pointer_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    handler = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_void_p)(
        pointer_in(xla_handlers()["CUDA"], None)
    )
    frame = [0, 0, api(blocks), 0, 3, *buffers(*operands), *buffers(*results), *attributes(values)]
    events.clear()
    print(json.dumps([handler(words(*frame)) == FAILURE, events]))


if __name__ == "__main__":
    main(*json.loads(sys.argv[1]))
