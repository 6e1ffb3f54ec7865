"""One JSON line for each event. Callers log ids and counts, never keys, bodies or diaries."""

import logging
import sys
import traceback

import structlog


def configure_logs() -> None:
    shared: list[structlog.typing.Processor] = [
        structlog.contextvars.merge_contextvars,
        structlog.stdlib.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
    ]
    structlog.configure(
        processors=[*shared, structlog.processors.JSONRenderer()],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            foreign_pre_chain=[*shared, structlog.processors.ExceptionRenderer(lambda info: crash_site(info[1]))],
            processor=structlog.processors.JSONRenderer(),
        )
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def crash_site(error: BaseException) -> str:
    """An exception's type and stack. Its message is left out, because libraries quote the data in theirs."""
    frames = traceback.extract_tb(error.__traceback__)
    return " > ".join([*(f"{frame.filename}:{frame.lineno}" for frame in frames), type(error).__name__])
