"""The bases of every typed document: options that users write and results that they read."""

from pydantic import BaseModel, ConfigDict


class Options(BaseModel):
    """Written by a user, so a misspelt name is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Document(BaseModel):
    """Written by Dayloom. A figure that cannot be computed is None, never NaN."""

    model_config = ConfigDict(use_attribute_docstrings=True)
