"""Opens delivered objects with readers that know nothing of Millrace, and prints what it saw as JSON.

Usage: objects.py COMMAND FILE..., where COMMAND is a function of this file.
"""

import datetime
import decimal
import gzip
import json
import struct
import sys
import zipfile

import duckdb
import pyarrow
import pyarrow.orc
import pyarrow.parquet


def plain(value):
    """Spells each type in one way, whichever reader gave it."""
    if isinstance(value, datetime.datetime):
        return (value.astimezone(datetime.timezone.utc) if value.tzinfo else value).replace(tzinfo=None).isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, (datetime.date, decimal.Decimal)):
        return str(value)
    raise TypeError(type(value))


def snappy_block(block):
    """A block starts with its plain length, seven bits to a byte."""
    length = 0
    for index, byte in enumerate(block):
        length |= (byte & 0x7F) << (7 * index)
        if byte < 0x80:
            return pyarrow.decompress(block, length, "snappy", asbytes=True)


def lengths_and_blocks(data, skipped):
    """Yields blocks that each follow some skipped bytes and their length."""
    while data:
        (length,) = struct.unpack_from(">i", data, skipped)
        yield snappy_block(data[skipped + 4 : skipped + 4 + length])
        data = data[skipped + 4 + length :]


def decompressed(path):
    with open(path, "rb") as file:
        data = file.read()
    if data.startswith(b"\x1f\x8b"):
        return {"container": "gzip", "text": gzip.decompress(data).decode()}
    if data.startswith(b"PK"):
        with zipfile.ZipFile(path) as archive:
            (entry,) = archive.infolist()
            assert entry.compress_type == zipfile.ZIP_DEFLATED and len(entry.filename) == 36
            return {"container": "zip", "text": archive.read(entry).decode()}
    if data.startswith(b"\x82SNAPPY\0"):
        return {"container": "xerial", "text": b"".join(lengths_and_blocks(data[16:], 0)).decode()}
    return {"container": "hadoop", "text": b"".join(lengths_and_blocks(data, 4)).decode()}


def decompress(paths):
    return [decompressed(path) for path in paths]


def parquet_in_duckdb(paths):
    result = duckdb.connect(config={"autoinstall_known_extensions": False}).execute("SELECT * FROM read_parquet(?)", [paths])
    return [dict(zip((column[0] for column in result.description), row)) for row in result.fetchall()]


def parquet_in_pyarrow(paths):
    return [row for path in paths for row in pyarrow.parquet.read_table(path).to_pylist(maps_as_pydicts="strict")]


def orc_in_pyarrow(paths):
    return [row for path in paths for row in pyarrow.orc.read_table(path).to_pylist(maps_as_pydicts="strict")]


def parquet_footer(paths):
    footer = pyarrow.parquet.read_metadata(*paths)
    column = footer.row_group(0).column(0)
    return {
        "compression": column.compression,
        "encodings": sorted(column.encodings),
        "bytes": column.total_uncompressed_size,
        "starts": [footer.row_group(index).column(0).data_page_offset for index in range(footer.num_row_groups)],
        "paths": [footer.schema.column(index).path for index in range(footer.num_columns)],
    }


def orc_footer(paths):
    file = pyarrow.orc.ORCFile(*paths)
    return {
        "compression": file.compression,
        "version": file.file_version,
        "stride": file.row_index_stride,
        "stripes": file.nstripes,
        "bytes": file.content_length,
    }


json.dump(globals()[sys.argv[1]](sys.argv[2:]), sys.stdout, default=plain)
