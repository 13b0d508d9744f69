"""A record as one `.npz` file. Its large arrays are mapped into memory, so processes share one copy."""

import json
import mmap
import os
import struct
import time
from pathlib import Path
from typing import Any, BinaryIO
from zipfile import ZipFile, ZipInfo

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

Record = dict[str, Any]  # NumPy arrays and JSON values, by name

MAPPED_FROM = 16_000_000  # bytes; a mapping keeps a file open, which small arrays are not worth

_JSON_MEMBER = "__json__"
_ALIGNMENT = 64
_HEADER, _ZIP64_FIELD = 30, 20  # bytes before a member's data, besides its name and padding
_PADDING_FIELD = 0xD935  # the id that zip tools know as padding
_CHUNK = 1 << 18
_SEAL = 946_684_800  # the first second of 2000


def write_record(file: BinaryIO, record: Record) -> None:
    arrays = {name: value for name, value in record.items() if isinstance(value, np.ndarray)}
    values = {"arrays": list(arrays), "json": {name: record[name] for name in record if name not in arrays}}
    members = {f"arr_{at}": array for at, array in enumerate(arrays.values())}  # since any name may occur
    members[_JSON_MEMBER] = np.frombuffer(json.dumps(values).encode(), np.uint8)
    with ZipFile(file, "w") as archive:
        for name, array in members.items():
            info = ZipInfo(f"{name}.npy")
            # A mapped array must start at a round address, or NumPy and SciPy would copy it at every use.
            padding = -(file.tell() + _HEADER + len(info.filename) + 4 + _ZIP64_FIELD) % _ALIGNMENT
            info.extra = struct.pack("<HH", _PADDING_FIELD, padding) + bytes(padding)
            with archive.open(info, "w", force_zip64=True) as member:
                npy.write_array(member, array, allow_pickle=False)


def seal(path: Path) -> None:
    """Give a complete file a date of modification that no later write could leave on it."""
    os.utime(path, (time.time(), _SEAL))


def read_record(path: Path) -> Record:
    """The record in this file. Checksums turn damage into an error.

    Testing a mapped array's would read all of it, so that is done only if the file's seal is broken.
    """
    with path.open("rb") as file, ZipFile(file) as archive:
        arrays = {
            info.filename.removesuffix(".npy"): _array(file, archive, info) for info in archive.infolist()
        }
    values = json.loads(arrays.pop(_JSON_MEMBER).tobytes())
    return {**values["json"], **{name: arrays[f"arr_{at}"] for at, name in enumerate(values["arrays"])}}


def _array(file: BinaryIO, archive: ZipFile, info: ZipInfo) -> NDArray[Any]:
    with archive.open(info) as member:
        if info.file_size < MAPPED_FROM:
            array: NDArray[Any] = npy.read_array(member, allow_pickle=False)
        else:
            npy.read_magic(member)
            shape, is_fortran, dtype = npy.read_array_header_1_0(member)
            file.seek(info.header_offset + _HEADER - 4)  # the lengths of the name and of the extra fields
            start = file.tell() + 4 + sum(struct.unpack("<HH", file.read(4))) + member.tell()
            # Writing to the array changes this process's copy of that page, and never the file.
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
            flat = np.frombuffer(mapped, dtype, int(np.prod(shape)), start)
            array = np.require(flat.reshape(shape, order="F" if is_fortran else "C"), requirements="A")
            if os.fstat(file.fileno()).st_mtime == _SEAL:
                return array
        while member.read(_CHUNK):  # a checksum is tested at its member's end
            pass
    return array
