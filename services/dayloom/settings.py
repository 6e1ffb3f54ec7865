"""Everything an operator can set, read from DAYLOOM_* variables."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field, PositiveFloat, PositiveInt, SecretStr
from pydantic_settings import BaseSettings, SettingsConfigDict

MEBIBYTE = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="DAYLOOM_", env_ignore_empty=True, frozen=True)

    home: Path = Field(default_factory=lambda: user_data_path("dayloom"))
    api_key: SecretStr | None = None
    url: str = "http://127.0.0.1:8000"
    database_url: SecretStr | None = None
    broker_url: SecretStr | None = None
    storage_url: str | None = None

    max_upload_bytes: PositiveInt = 1024 * MEBIBYTE
    max_json_bytes: PositiveInt = 64 * MEBIBYTE
    max_json_values: PositiveInt = 250_000
    max_batch_json_values: PositiveInt = 5_000_000
    max_unpacked_bytes: PositiveInt = 2048 * MEBIBYTE
    max_rows: PositiveInt = 50_000_000
    max_items: PositiveInt = 10_000
    max_queued_jobs: PositiveInt = 1000
    max_requests_per_second: PositiveInt = 1000

    concurrency: PositiveInt = 2
    shard_days: PositiveInt = 24_000
    job_seconds: PositiveFloat = 4 * 3600
    job_memory_bytes: PositiveInt = 8192 * MEBIBYTE
    lease_seconds: PositiveFloat = 40
    max_crashes: PositiveInt = 5
    orphan_sweep_seconds: PositiveFloat = 900
    cached_results: PositiveInt = 8

    @property
    def folder(self) -> Path:
        return self.home.expanduser().absolute()

    @property
    def key_file(self) -> Path:
        return self.folder / "admin.key"

    def private_folder(self) -> Path:
        """The home folder, made if need be so that only its owner can enter it."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.folder

    def private_file(self, name: str) -> Path:
        """A file that only its owner can read, even where the home folder was made by someone less careful."""
        path = self.private_folder() / name
        if not path.exists():
            path.touch(mode=0o600)
        return path
