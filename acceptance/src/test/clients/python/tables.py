"""Uses a table as an engine would, and prints what it saw as JSON.

Usage: tables.py COMMAND CATALOG_URL WAREHOUSE TABLE [KEY], where COMMAND is a function of this file.
With a KEY, which is also its own secret, every call is signed.
"""

import datetime
import decimal
import json
import sys
import tempfile
import uuid

import duckdb
import pyarrow.parquet
from pyiceberg import types
from pyiceberg.catalog import load_catalog
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import DayTransform, IdentityTransform


def plain(value):
    """Spells each type in one way, whichever reader gave it."""
    if isinstance(value, datetime.datetime):
        return value.astimezone(datetime.timezone.utc).isoformat()
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, (datetime.date, datetime.time, decimal.Decimal, uuid.UUID)):
        return str(value)
    raise TypeError(type(value))


def data_files(table):
    return [task.file for task in table.scan().plan_files()]


def pyiceberg(table):
    return table.scan().to_arrow().to_pylist(maps_as_pydicts="strict")


def parquet_in_duckdb(table):
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    with tempfile.TemporaryDirectory() as directory:
        for number, file in enumerate(data_files(table)):
            with table.io.new_input(file.file_path).open() as source, open(f"{directory}/{number}", "wb") as copy:
                copy.write(source.read())
        result = database.execute("SELECT * FROM read_parquet(?)", [f"{directory}/*"])
        return [dict(zip((column[0] for column in result.description), row)) for row in result.fetchall()]


def compact(table):
    """Rewrites each partition as one file, and expires every earlier snapshot."""
    by_hour = {}
    for file in data_files(table):
        by_hour.setdefault(file.partition[0], []).append(file.file_path)
    rewritten = []
    for paths in by_hour.values():
        rows = pyarrow.concat_tables(pyarrow.parquet.read_table(table.io.new_input(path).open()) for path in paths)
        rewritten.append(f"{table.location()}/data/compacted-{uuid.uuid4()}.parquet")
        with table.io.new_output(rewritten[-1]).create() as out:
            pyarrow.parquet.write_table(rows, out)
    with table.transaction() as transaction:
        transaction.delete("true")
        transaction.add_files(rewritten)
    table.maintenance.expire_snapshots().older_than(datetime.datetime.max.replace(tzinfo=datetime.timezone.utc)).commit()
    return {"snapshots": len(table.refresh().snapshots()), "files": len(data_files(table))}


def create(catalog, name):
    """Makes a table of every type, partitioned by the day of "at" and by "kind"."""
    columns = {
        "kind": types.StringType(),
        "at": types.TimestamptzType(),
        "flag": types.BooleanType(),
        "small": types.IntegerType(),
        "real": types.DoubleType(),
        "money": types.DecimalType(10, 2),
        "day": types.DateType(),
        "time": types.TimeType(),
        "bytes": types.BinaryType(),
        "uuid": types.UUIDType(),
        "list": types.ListType(100, types.LongType(), element_required=True),
        "pairs": types.MapType(101, types.IntegerType(), 102, types.StringType(), value_required=False),
        "nested": types.StructType(types.NestedField(103, "inner", types.FloatType(), required=False)),
    }
    fields = [types.NestedField(number, *column, required=False) for number, column in enumerate(columns.items(), 2)]
    spec = PartitionSpec(PartitionField(3, 1000, DayTransform(), "at_day"), PartitionField(2, 1001, IdentityTransform(), "kind"))
    catalog.create_namespace_if_not_exists(name.split(".")[0])
    catalog.create_table(name, Schema(types.NestedField(1, "id", types.LongType(), required=True), *fields), partition_spec=spec)
    return name


def signing(key):
    return {
        "rest.sigv4-enabled": "true",
        "rest.signing-name": "s3tables",
        "rest.signing-region": "us-east-1",
        "client.access-key-id": key,
        "client.secret-access-key": key,
    }


def main(command, url, warehouse, name, key=None):
    settings = ({"warehouse": warehouse} if warehouse else {}) | (signing(key) if key else {})
    catalog = load_catalog("test", type="rest", uri=url, **settings)
    # Without these two, PyIceberg would ask AWS.
    assert catalog.properties["s3.endpoint"].startswith("http://127.0.0.1:") and catalog.properties["s3.region"]
    result = create(catalog, name) if command == "create" else globals()[command](catalog.load_table(name))
    json.dump(result, sys.stdout, default=plain)


main(*sys.argv[1:])
