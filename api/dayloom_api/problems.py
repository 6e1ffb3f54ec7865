"""Every error leaves as an RFC 9457 problem."""

from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from dayloom.errors import DayloomError, InvalidInputError, Problem, faults_of

MEDIA_TYPE = "application/problem+json"
_STATUSES = {
    "unauthorized": 401,
    "forbidden": 403,
    "not-found": 404,
    "conflict": 409,
    "gone": 410,
    "too-large": 413,
    "invalid-input": 422,
    "too-many": 429,
    "unavailable": 503,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 503: {"Retry-After": "2"}}

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {
        "description": HTTPStatus(status).phrase,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status in (400, *_STATUSES.values(), 500)
}


def problem_response(error: DayloomError) -> Response:
    status = _STATUSES.get(error.code, 500)
    return _respond(Problem.of(error), status, _HEADERS.get(status))


def handle_errors(app: FastAPI) -> None:
    @app.exception_handler(DayloomError)
    async def ours(_request: Request, error: DayloomError) -> Response:
        return problem_response(error)

    @app.exception_handler(RequestValidationError)
    async def invalid(_request: Request, error: RequestValidationError) -> Response:
        located = ({**entry, "loc": entry["loc"][1:]} for entry in error.errors())
        return problem_response(InvalidInputError.of(faults_of(located)))

    @app.exception_handler(HTTPException)
    async def routing(_request: Request, error: HTTPException) -> Response:
        title = HTTPStatus(error.status_code).phrase.capitalize()
        problem = Problem(type=f"urn:dayloom:{title.lower().replace(' ', '-')}", title=title, detail=error.detail)
        return _respond(problem, error.status_code, error.headers)


def _respond(problem: Problem, status: int, headers: Any) -> Response:
    problem.status = status
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)
