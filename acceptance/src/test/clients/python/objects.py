"""Opens delivered objects with readers that know nothing of Millrace, and prints what it saw as JSON.

Usage: objects.py COMMAND FILE..., where COMMAND is a function of this file.
"""

import datetime
import decimal
import json
import sys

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
