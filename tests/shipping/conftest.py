"""The three databases. PostgreSQL is the server that POSTGRES_DSN names, which .ci/run starts."""

import os
import sqlite3
from contextlib import closing

import duckdb
import pandas as pd
import pytest

TYPES = {"b": "boolean", "i": "bigint", "f": "float8", "M": "timestamp", "m": "interval"}


def quoted(name):
    return '"' + str(name).replace('"', '""') + '"'


def sql_type(dtype):
    return "timestamptz" if getattr(dtype, "tz", None) else TYPES.get(dtype.kind, "text")


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def put(self, X, table="rows", types=None):
        """Store a frame, with these SQL `types` for some columns."""
        types = {name: sql_type(X[name].dtype) for name in X} | (types or {})
        columns = ", ".join(f"{quoted(name)} {types[name]}" for name in X)
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TEMP TABLE {quoted(table)} ({columns})")
        rows = [[self.cell(it) for it in row] for row in X.astype(object).to_numpy()]
        if self.dialect == "postgresql":
            # After a truncation in the same transaction, short rows do not fill earlier gaps.
            with self.connection.transaction(), self.connection.cursor() as cursor:
                cursor.execute(f"TRUNCATE {quoted(table)}")
                with cursor.copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                    for row in rows:
                        copy.write_row(row)
        else:
            marks = ", ".join([f"({', '.join('?' * X.shape[1])})"] * len(rows))
            cells = [cell for row in rows for cell in row]
            self.connection.execute(f"INSERT INTO {quoted(table)} VALUES {marks}", cells)

    def cell(self, value):
        if pd.isna(value):
            return None
        is_time = isinstance(value, pd.Timestamp)
        return str(value) if is_time else getattr(value, "to_pytimedelta", lambda: value)()

    def run(self, query):
        cursor = self.connection.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[it[0] for it in cursor.description])


def connect(dialect, **options):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1})
    elif dsn := os.environ.get("POSTGRES_DSN"):
        import psycopg

        connection = psycopg.connect(dsn, autocommit=True, **options)
    else:
        lack = pytest.fail if os.environ.get("REQUIRE_POSTGRES") else pytest.skip
        lack("needs a PostgreSQL server: bash tools/with_postgres.sh pytest tests/shipping")
    connection.execute("SET TimeZone = 'Asia/Tokyo'")  # No result may depend on it.
    return connection


@pytest.fixture(params=["LATIN1", "WIN1251", "EUC_JP", "SQL_ASCII"])
def legacy_database(request):
    """A PostgreSQL database that is not UTF-8, and that writes the day first."""
    name = f"legacy_{request.param.lower()}"
    with closing(connect("postgresql")) as server:
        server.execute(f"CREATE DATABASE {name} ENCODING '{request.param}' TEMPLATE template0")
        with closing(connect("postgresql", dbname=name, client_encoding="UTF8")) as connection:
            connection.execute("SET DateStyle = 'SQL, DMY'")
            yield Database("postgresql", connection)
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgresql"])
def database(request):
    with closing(connect(request.param)) as connection:
        yield Database(request.param, connection)
