"""The router that every resource uses, and JSON in and out."""

from collections.abc import Callable, Coroutine
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from dayloom.errors import InvalidInputError, TooLargeError
from dayloom_api.problems import DOCUMENTED


class JsonRequest(Request):
    max_values: int

    async def body(self) -> bytes:
        """A value of two bytes can take hundreds once it is parsed and validated, so values are counted too."""
        if not hasattr(self, "_body"):
            chunks, values = [], 0
            async for chunk in self.stream():
                chunks.append(chunk)
                values += sum(map(chunk.count, (b",", b"[", b"{")))
                if values > self.max_values:
                    limit = f"{self.max_values:,} JSON values"
                    raise TooLargeError(f"The body is over the limit of {limit}. Send several smaller requests.")
            self._body = b"".join(chunks)
        return self._body

    async def json(self) -> Any:
        if not hasattr(self, "_parsed"):
            if "json" not in self.headers.get("content-type", ""):
                raise InvalidInputError("Send the body as JSON, with the header `Content-Type: application/json`.")
            try:
                # Unlike the standard parser, this stops at 200 levels and refuses NaN and half surrogates.
                self._parsed = from_json((await self.body()).removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
            except ValueError as error:
                raise InvalidInputError(f"The body is not valid JSON of at most 200 levels: {error}.") from None
        return self._parsed


class _JsonRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handler = super().get_route_handler()

        async def parsing_first(plain: Request) -> Response:
            request = JsonRequest(plain.scope, plain.receive)
            settings = request.app.state.gateway.settings
            # Only a batch reads its body itself, and it validates nothing, so it can afford more.
            request.max_values = settings.max_json_values if self.body_field else settings.max_batch_json_values
            if self.body_field:
                # FastAPI would turn any error from here into a bare 400.
                await request.json()
            return await handler(request)

        return parsing_first


def resource_router(tag: str) -> APIRouter:
    return APIRouter(prefix="/v1", tags=[tag], route_class=_JsonRoute, responses=DOCUMENTED)


def json_response(content: object) -> Response:
    """For large answers, which would take longer to validate than to compute."""
    return Response(orjson.dumps(content, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json")
