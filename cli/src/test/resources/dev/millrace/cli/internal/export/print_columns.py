"""Reads a Parquet file with each library, and prints a line for each column: the library, the name, and the values with their types."""
import decimal
import struct
import sys
import zlib

import duckdb
import polars
import pyarrow
import pyarrow.parquet


def shown(value):
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return "double:%d" % struct.unpack("q", struct.pack("d", value))
    if isinstance(value, decimal.Decimal):
        return "decimal:" + format(value, "f")
    if isinstance(value, str):
        return "text:%d" % zlib.crc32(value.encode())
    if isinstance(value, bytes):
        return "bytes:%d" % zlib.crc32(value)
    return str(value)


path = sys.argv[1]
tables = {
    "pyarrow": pyarrow.parquet.read_table(path, page_checksum_verification=True),
    "duckdb": pyarrow.table(duckdb.read_parquet(path)),
    "polars": polars.read_parquet(path).to_arrow(),
}
for library, table in tables.items():
    for name, column in zip(table.column_names, table.columns):
        if column.type == pyarrow.timestamp("ns"):
            values = ["null" if nanos is None else "time:%d" % nanos for nanos in column.cast("int64").to_pylist()]
        else:
            values = map(shown, column.to_pylist())
        print(library, name, *values)
