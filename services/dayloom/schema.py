"""The bases of every typed document: options that users write and results that they read."""

import unicodedata
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

PADDING = " \t\r\n\0\u00a0\u200b\u202f\u3000\ufeff"


def column_name(header: str) -> str:
    """The name under which a user's column is kept: `Home Zone` is `home_zone`."""
    # polars would take a name that begins with ^ or * for a pattern.
    return "_".join(unicodedata.normalize("NFKC", header).strip(PADDING).lstrip("^* ").lower().split())


ColumnName = Annotated[str, StringConstraints(max_length=500), AfterValidator(column_name)]
"""An attribute or feature, which may be written as in the user's file."""
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$")]
"""Of a dataset, alias or tenant, or an id: safe in a URL."""


class Options(BaseModel):
    """Written by a user, so a misspelt name is refused rather than ignored."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class Document(BaseModel):
    """Written by Dayloom. A figure that cannot be computed is None, never NaN."""

    model_config = ConfigDict(use_attribute_docstrings=True)
