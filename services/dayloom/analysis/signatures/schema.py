"""What users ask of a signature job, and what it finds."""

from typing import Literal, Self

from pydantic import Field, model_validator

from dayloom.schema import ColumnName, Document, Options

Distance = Literal["jensen-shannon", "cosine"]
SignatureKind = Literal["ranked", "unranked", "transition"]
KINDS: tuple[SignatureKind, ...] = ("ranked", "unranked", "transition")


class SignatureOptions(Options):
    window_days: int | None = Field(None, ge=2, le=3660)
    """A person's first so many usable days are compared with the next so many.

    By default the longest window, up to 135 days, that three quarters of the persons can fill twice.
    """
    distance: Distance = "jensen-shannon"
    counting: Literal["labels", "memberships"] = "labels"
    """Whether a day counts wholly towards its likeliest type, or towards each by its membership."""
    bridge_gaps: bool = False
    """Whether usable days with a gap between them count as a transition."""
    permutations: int = Field(1999, ge=99, le=20_000)
    pool_size: int = Field(1200, ge=10, le=3000)
    """More persons than this are split at random into pools, and compared within their pool."""
    attributes: list[ColumnName] | None = Field(None, max_length=50)
    """What self-distance is regressed on. By default every attribute that suits; an empty list means none."""
    rescale: dict[ColumnName, tuple[float, float]] = {}
    """The lowest and highest possible score of attributes that are to be put on a scale of 1 to 5."""
    random_intercept: ColumnName | None = None
    """An attribute that is the same wherever one person recurs under several ids. Each value gets an intercept."""
    wave_gap_days: int | None = Field(None, ge=2, le=3660)
    """A longer gap in a person's days starts a new wave, with its own windows and a random intercept per person."""
    rolling_days: int | None = Field(None, ge=2, le=366)
    """The length of a person's baseline and of the rolling window. By default the window, up to 28 days."""
    min_routine_days: int = Field(14, ge=7, le=366)
    """The usable days needed on each side of a change of routine."""
    change_level: float = Field(0.01, gt=0, le=0.2)
    """The accepted chance of flagging a change for a person who had none."""
    sensitivity: bool = False
    """For sensor models: whether to repeat the analysis with 6 to 11 day types."""
    seed: int = Field(42, ge=0, lt=2**32)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name, (lowest, highest) in self.rescale.items():
            if lowest >= highest:
                raise ValueError(f"rescale must give the lowest score of {name!r} and then a higher one")
        return self


class Persistence(Document):
    self_mean: float
    """The distance between a person's two windows."""
    self_sd: float
    reference_mean: float
    """The distance from a person to the others in the same window."""
    reference_sd: float
    welch_t: float | None
    welch_df: float | None
    welch_p: float | None
    """Two-sided. It takes the two samples as independent, though they come from the same persons."""
    permutation_p: float
    """The chance of a mean self-distance this small if second windows were dealt to persons at random."""
    reidentification_rate: float
    """The share of persons whose second window is nearer their own first than anyone else's. Ties share the credit."""


class Coefficient(Document):
    term: str
    """`intercept`, a numeric attribute, or `attribute[value]` against the attribute's first value."""
    estimate: float
    low: float | None
    """With `high`, the 95% interval."""
    high: float | None
    p: float | None


class Regression(Document):
    outcome: SignatureKind
    """The signature whose self-distance is explained."""
    method: Literal["least-squares", "random-intercept"]
    observation_count: int
    group_count: int | None = None
    coefficients: list[Coefficient]
    r_squared: float | None = None
    adjusted_r_squared: float | None = None
    marginal_r_squared: float | None = None
    """With a random intercept: the share of variance that the attributes explain."""
    conditional_r_squared: float | None = None
    """The same, with the intercepts."""


class Changes(Document):
    rolling_days: int
    tested_count: int
    """Persons with enough days to look for a change."""
    changed_count: int
    change_count: int


class SignatureFigures(Document):
    """What is measured anew for each number of day types."""

    day_type_count: int
    top_two_share: float
    """The mean share of a person's days that fall in their two commonest types."""
    top_two_sd: float
    rank_shares: list[float]
    """The mean ranked signature."""
    rank_shares_sd: list[float]
    persistence: dict[SignatureKind, Persistence]


class SignatureSummary(SignatureFigures):
    settings: SignatureOptions
    person_count: int
    """Persons with two full windows."""
    excluded_person_count: int
    day_count: int
    """The usable days of all persons."""
    window_days: int
    reidentification_chance: float
    """The rate that guessing would reach."""
    transitions: list[list[float]]
    regressions: list[Regression]
    changes: Changes
    sensitivity: list[SignatureFigures] = []
    notes: list[str]
