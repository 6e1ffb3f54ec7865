"""HTTP to the gateway: where it is, which key to send, and when to try again."""

import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
import orjson

from dayloom.settings import Settings
from dayloom_cli.errors import ClientError, ProblemError, UnreachableError

_RETRIED = (429, 502, 503, 504)
_LOOPBACK = ("127.0.0.1", "localhost", "::1")


class Connection:
    def __init__(self, url: str | None, key: str | None, retries: int) -> None:
        settings = Settings()
        try:
            base = httpx.URL(url or settings.url)
        except httpx.InvalidURL as error:
            raise ClientError(f"DAYLOOM_URL is not a URL: {error}") from None
        if base.scheme not in ("http", "https"):
            raise ClientError("DAYLOOM_URL must begin with http:// or https://.")
        local = base.host in _LOOPBACK
        if not key and settings.api_key:
            key = settings.api_key.get_secret_value()
        # The key of this machine's own server is never sent anywhere else.
        if not key and local and settings.key_file.exists():
            key = settings.key_file.read_text()
        if not key or not key.isascii():
            raise ClientError("There is no key to send. Set DAYLOOM_API_KEY, or start a server with `dayloom serve`.")
        self._retries = retries
        self.http = httpx.Client(
            base_url=base,
            headers={"Authorization": f"Bearer {key.strip()}"},
            timeout=httpx.Timeout(300, connect=10),
            trust_env=not local,
        )

    def json(self, method: str, path: str, **request: Any) -> Any:
        with self.stream(method, path, **request) as response:
            return orjson.loads(response.content) if response.read() else None

    @contextmanager
    def stream(self, method: str, path: str, *, repeatable: bool = True, **request: Any) -> Iterator[httpx.Response]:
        """Each try carries the same idempotency key, so work is never done twice."""
        headers = {"Idempotency-Key": uuid.uuid4().hex} | request.pop("headers", {})
        try:
            response = self._send(method, path, self._retries if repeatable else 0, headers=headers, **request)
            try:
                if not response.is_success:
                    raise ProblemError(_problem(response))
                yield response
            finally:
                response.close()
        except httpx.TransportError as error:
            raise UnreachableError(
                f"No answer from {self.http.base_url} ({type(error).__name__}). "
                "Start a server with `dayloom serve`, or set DAYLOOM_URL."
            ) from error

    def _send(self, method: str, path: str, retries: int, **request: Any) -> httpx.Response:
        for attempt in range(retries):
            pause = min(0.1 * 2**attempt, 10)
            try:
                response = self.http.send(self.http.build_request(method, path, **request), stream=True)
            except httpx.TransportError:
                pass
            else:
                if response.status_code not in _RETRIED:
                    return response
                response.close()
                asked = response.headers.get("Retry-After", "")
                pause = max(pause, min(int(asked), 60)) if asked.isdigit() else pause
            time.sleep(pause)
        return self.http.send(self.http.build_request(method, path, **request), stream=True)


def _problem(response: httpx.Response) -> dict[str, Any]:
    response.read()
    if response.headers.get("Content-Type") == "application/problem+json":
        return dict(response.json())
    detail = f"{response.url.host} answered {response.status_code} {response.reason_phrase}. Is it a Dayloom server?"
    return {"type": "about:blank", "status": response.status_code, "detail": detail}
