"""What the client raises."""

from typing import Any


class ClientError(Exception):
    """The base of every error that the client raises."""


class UnreachableError(ClientError):
    """The server did not answer, even after retries."""


class ProblemError(ClientError):
    """The server refused a request. `problem` is its RFC 9457 document."""

    def __init__(self, problem: dict[str, Any]) -> None:
        super().__init__(problem["detail"])
        self.problem = problem
        self.type: str = problem["type"]
        self.status: int | None = problem.get("status")
        self.faults: list[dict[str, Any]] = problem.get("errors", [])


class JobError(ProblemError):
    """A job failed or was dismissed."""

    def __init__(self, job_id: str, problem: dict[str, Any] | None) -> None:
        super().__init__(problem or {"type": "urn:dayloom:dismissed", "detail": f"The job {job_id} was cancelled."})
        self.job_id = job_id
