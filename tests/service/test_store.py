"""The store by itself: migrations, first keys and model files."""

import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psycopg
import pytest
import safetensors.numpy
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from sqlalchemy import text

from dayloom.errors import ConflictError, DamagedError, UnavailableError
from dayloom.settings import Settings
from dayloom.state import State
from dayloom.store import keys
from dayloom.store.contents import Contents, ContentWriter
from dayloom.store.migrate import is_migrated, migrate
from dayloom.store.model_file import load_state, save_state
from dayloom.store.objects import Objects
from dayloom.store.rows import Row
from dayloom.store.store import Store


@pytest.fixture
def open_store(server, tmp_path):
    """Opens one empty database of the server's kind."""
    database_url, stores = None, []
    if server.backends:
        name = f"empty_{secrets.token_hex(4)}"
        with psycopg.connect(server.backends.database_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        database_url = f"{server.backends.database_url.rpartition('/')[0]}/{name}"

    def open_one(api_key=None):
        stores.append(Store(Settings(home=tmp_path, database_url=database_url, storage_url=None, api_key=api_key)))
        return stores[-1]

    yield open_one
    for store in stores:
        store.database.engine.dispose()


def key_for(store, secret):
    with store.database.session() as session:
        return keys.live_key(session, secret)


def test_the_migrations_build_what_the_models_describe(open_store):
    store = open_store()
    assert not is_migrated(store)
    with pytest.raises(UnavailableError, match="migrated"):
        key_for(store, "any")
    migrate(store)
    assert is_migrated(store)
    with store.database.session() as session:
        context = MigrationContext.configure(session.connection(), opts={"compare_server_default": True})
        assert compare_metadata(context, Row.metadata) == []
        session.execute(text("UPDATE alembic_version SET version_num = 'later'"))
    assert not is_migrated(store)
    with pytest.raises(ConflictError, match="later release"):
        migrate(store)


def test_a_new_first_key_retires_the_last_and_a_revoked_one_stays_revoked(open_store):
    first, second = open_store("first"), open_store("second")
    migrate(first)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(keys.install_first_key, [first] * 4))
    for store, live, retired in ((second, "second", "first"), (first, "first", "second")):
        keys.install_first_key(store)
        assert (key_for(store, live).scopes, key_for(store, retired)) == (["operator"], None)
    with first.database.session() as session:
        keys.revoke(keys.live_key(session, "first"))
    keys.install_first_key(first)
    assert key_for(first, "first") is None


def test_a_mapped_state_equals_what_was_saved_and_is_checked_too(tmp_path):
    objects = Objects(Settings(home=tmp_path, storage_url=None))
    kinds = ("bool", "uint8", "int16", "uint16", "int32", "int64", "float32", "float64")
    arrays = {kind: np.arange(-4, 11).reshape(3, 5).astype(kind) for kind in kinds} | {"empty": np.zeros((0, 3))}
    writer = ContentWriter(objects, "tenant/")
    writer.add_state("state", State({"name": "x"}, parts={"inner": State(arrays=arrays)}))
    contents = Contents(objects, writer.manifest)

    loaded = contents.mapped_state("state").parts["inner"].arrays
    for name, array in arrays.items():
        np.testing.assert_array_equal(loaded[name], array, strict=True)
    path = tmp_path / "objects" / writer.manifest["state"][0]["key"]
    path.write_bytes(path.read_bytes()[:-1])
    with pytest.raises(DamagedError, match="checksum"):
        contents.mapped_state("state")


def test_a_model_file_of_a_later_format_is_refused(tmp_path):
    save_state(State({"name": "x"}, {"weights": np.arange(3.0)}, {}), tmp_path / "model")
    content = (tmp_path / "model").read_bytes()
    assert load_state(content).arrays["weights"].tolist() == [0, 1, 2]
    arrays = safetensors.numpy.load(content)
    header = json.loads(arrays["header.json"].tobytes())
    arrays["header.json"] = np.frombuffer(json.dumps(header | {"format": header["format"] + 1}).encode(), np.uint8)
    with pytest.raises(ConflictError, match="later release"):
        load_state(safetensors.numpy.save(arrays))
