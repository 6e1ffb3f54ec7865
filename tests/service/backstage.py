"""A server's rows and objects, read without any of Dayloom's code."""

from contextlib import suppress

import polars as pl
import sqlalchemy
from obstore.store import LocalStore, S3Store


class Backstage:
    def __init__(self, server):
        self._database_url = server.backends.database_url if server.backends else f"sqlite:///{server.home}/dayloom.db"
        if server.backends:
            login = server.backends.credentials
            self.bucket = S3Store(
                "dayloom",
                endpoint=login["AWS_ENDPOINT_URL"],
                region=login["AWS_REGION"],
                access_key_id=login["AWS_ACCESS_KEY_ID"],
                secret_access_key=login["AWS_SECRET_ACCESS_KEY"],
                client_options={"allow_http": True},
            )
        else:
            self.bucket = LocalStore(server.home / "objects")

    def sql(self, statement, **values):
        with sqlalchemy.create_engine(self._database_url, poolclass=sqlalchemy.NullPool).begin() as connection:
            result = connection.execute(sqlalchemy.text(statement), values)
            return result.all() if result.returns_rows else None

    def tenant_id(self, caller):
        return self.sql("SELECT tenant_id FROM keys WHERE id = :id", id=caller.read("/v1/keys/current")["id"])[0][0]

    def keys(self, caller):
        """Of the objects of the caller's tenant."""
        return {entry["path"] for page in self.bucket.list(self.tenant_id(caller)) for entry in page}

    def read(self, key):
        return bytes(self.bucket.get(key).bytes())

    def everything(self, caller):
        """All that is stored for the caller's tenant, unpacked, by the name of its table or object."""
        tenant_id = self.tenant_id(caller)
        stored = {
            table: repr(self.sql(f"SELECT * FROM {table} WHERE tenant_id = :id", id=tenant_id)).encode()
            for table in ("aliases", "audit_entries", "datasets", "jobs", "keys", "results")
        }
        for key in self.keys(caller):
            # A job that has just ended may be deleting its scratch objects.
            with suppress(FileNotFoundError):
                stored[key] = unpacked(self.read(key))
        return stored


def unpacked(content):
    read = {b"PAR1": pl.read_parquet, b"\xff" * 4: pl.read_ipc_stream}.get(content[:4])
    return read(content).write_json().encode() if read else content
