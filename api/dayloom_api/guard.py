"""What every request passes first. Keys, rates and sizes are checked here, before any of the body is read."""

import time

import structlog
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from dayloom.errors import DayloomError, NotFoundError, TooLargeError, TooManyError, UnauthorizedError
from dayloom.logs import crash_site
from dayloom.store.keys import live_key
from dayloom.store.rows import Key, new_id
from dayloom_api.gateway import Gateway
from dayloom_api.problems import problem_response

_KEYED_PATHS = ("/v1", "/metrics")
_SAFE_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff", "Referrer-Policy": "no-referrer"}
_CLIENT_LEFT = 499

log = structlog.get_logger()


class Guard:
    def __init__(self, app: ASGIApp, gateway: Gateway) -> None:
        self._app, self._gateway = app, gateway
        self._allowances: dict[str, tuple[float, float]] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        request_id, started, status = new_id("request"), time.perf_counter(), 0
        state = scope.setdefault("state", {})
        state["request_id"] = request_id

        async def respond(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                MutableHeaders(scope=message).update({"X-Request-Id": request_id, **_SAFE_HEADERS})
            await send(message)

        try:
            await self._app(scope, await self._admit(scope, receive), respond)
        except ClientDisconnect:
            pass
        except Exception as error:
            if not isinstance(error, DayloomError):
                log.error("request crashed", request_id=request_id, site=crash_site(error))
                error = DayloomError(f"Dayloom failed unexpectedly. The log has more under {request_id}.")
            # A response that has begun is left unfinished, which tells the client that it is incomplete.
            if not status:
                await problem_response(error)(scope, receive, respond)
        status = status or _CLIENT_LEFT
        # The template, because the path itself may name a person.
        route = f"{scope['method']} {scope['route'].path_format}" if "route" in scope else "unrouted"
        seconds = time.perf_counter() - started
        self._gateway.metrics.requests.labels(route, status).observe(seconds)
        key_id = state["key"].id if "key" in state else None
        log.info("request", request_id=request_id, route=route, status=status, key_id=key_id, seconds=round(seconds, 4))

    async def _admit(self, scope: Scope, receive: Receive) -> Receive:
        headers, settings = Headers(scope=scope), self._gateway.settings
        if scope["path"].startswith(_KEYED_PATHS):
            key = scope["state"]["key"] = await run_in_threadpool(self._authenticate, headers.get("authorization", ""))
            self._spend_allowance(key)
        if "\0" in scope["path"]:
            raise NotFoundError("No name holds a NUL character.")
        uploading = scope["path"].endswith("/batches") and headers.get("content-type", "").startswith("multipart/")
        limit = settings.max_upload_bytes if uploading else settings.max_json_bytes
        refusal = TooLargeError(f"The body is over the limit of {limit:,} bytes. Send it as several smaller requests.")
        if int(headers.get("content-length", 0)) > limit:
            raise refusal
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise refusal
            return message

        return limited

    def _authenticate(self, authorization: str) -> Key:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer":
            raise UnauthorizedError("Send a key in the header `Authorization: Bearer KEY`.")
        with self._gateway.store.database.session() as session:
            key = live_key(session, secret.strip())
        if key is None:
            raise UnauthorizedError("The key is unknown or has been revoked.")
        return key

    def _spend_allowance(self, key: Key) -> None:
        """A token bucket that holds one second's worth."""
        rate, now = self._gateway.settings.max_requests_per_second, time.monotonic()
        left, then = self._allowances.get(key.id, (rate, now))
        left = min(rate, left + (now - then) * rate)
        if left < 1:
            raise TooManyError(f"This key is over its limit of {rate} requests a second. Slow down.")
        self._allowances[key.id] = (left - 1, now)
