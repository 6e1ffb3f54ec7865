import datetime
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest

from dayloom.diaries.model import DiaryModel
from dayloom.errors import InvalidInputError
from tests.imputers.surveys import GRID, brier, fitted, hidden_truth, strangers, weekday_mean_brier

IMPUTERS = ["contextual", "lagrangian"]
NOBODY = pl.DataFrame(schema={"person_id": pl.String})
WORKDAY = "H" * 6 + "W" * 18 + "H" * 14


def one_person(chains, **columns):
    days = {"person_id": "a", "day": range(1, len(chains) + 1), "chain": pl.Series(chains, dtype=pl.String)}
    return pl.DataFrame(days | columns)


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_outputs_are_distributions_and_observed_days_are_untouched(imputer):
    diary, model = strangers().diary, fitted()[1]
    completed = model.complete(diary.days, diary.persons, imputer=imputer)
    observed = diary.days["chain"].is_not_null()
    assert completed.days["source"].to_list() == ["observed" if seen else "imputed" for seen in observed]
    assert completed.days.filter(observed)["chain"].equals(diary.observed["chain"])
    assert completed.days.filter(~observed)["chain"].equals(GRID.decode(completed.profiles.argmax(axis=2)))
    placed = model.day_types.place(diary.observed["chain"]).memberships
    np.testing.assert_allclose(completed.memberships[observed], placed, atol=1e-6)
    for shares in (completed.memberships, completed.profiles):
        assert shares.min() >= 0
        np.testing.assert_allclose(shares.sum(axis=-1), 1, atol=1e-5)


@pytest.mark.parametrize("days", [7, 30])
def test_the_contextual_imputer_beats_the_lagrangian_and_the_weekday_mean(days):
    (training, model), survey = fitted(), strangers(days)
    contextual, lagrangian = (
        brier(model.complete(survey.diary.days, survey.persons, imputer=name).profiles, hidden_truth(survey))
        for name in IMPUTERS
    )
    assert contextual < 0.85 * weekday_mean_brier(training, survey)
    assert contextual < lagrangian


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_a_person_gets_the_same_answer_alone_in_a_crowd_in_threads_and_after_a_restart(imputer):
    model, survey = fitted()[1], strangers(30)
    ids = survey.persons["person_id"].head(24)
    # Diaries of many lengths, so that the longest in the call differs from each person's own.
    days = pl.concat(survey.diary.days.filter(pl.col("person_id") == one).head(7 + row) for row, one in enumerate(ids))
    whole = model.complete(days, survey.persons, imputer=imputer, draws=3, seed=5)
    restarted = DiaryModel.from_state(model.to_state())
    with ThreadPoolExecutor(3) as pool:
        alone = list(
            pool.map(
                lambda own: restarted.complete(own, survey.persons, imputer=imputer, draws=2, seed=5),
                days.partition_by("person_id"),
            )
        )
    assert pl.concat(one.days for one in alone).equals(whole.days)
    np.testing.assert_array_equal(np.concatenate([one.memberships for one in alone]), whole.memberships)
    np.testing.assert_array_equal(np.concatenate([one.profiles for one in alone]), whole.profiles)
    np.testing.assert_array_equal(np.concatenate([one.draws for one in alone]), whole.draws[:, :2])


def test_weekday_is_not_confused_with_day_number():
    model, survey = fitted()[1], strangers()
    days = survey.truth.with_columns(chain=pl.when(pl.col("day") < 5).then("chain"))
    work = model.complete(days, survey.persons).profiles[:, :, GRID.activities.index("W")].mean(axis=1)
    hidden = survey.truth.filter(pl.col("day") >= 5).with_columns(
        predicted=work, real=pl.col("chain").str.count_matches("W") / GRID.slots
    )
    # In training, days 5 and 6 were always the weekend and day 7 never was.
    midweek = hidden.filter(pl.col("day") < 7, pl.col("weekday") < 6)
    weekend = hidden.filter(pl.col("day") == 7, pl.col("weekday") >= 6)
    assert midweek["real"].mean() > weekend["real"].mean() + 0.12
    for some in (midweek, weekend):
        assert some["predicted"].mean() == pytest.approx(some["real"].mean(), abs=0.05)


def test_later_days_count_as_well_as_earlier_ones():
    model, noon, work = fitted()[1], 12, GRID.activities.index("W")
    worker, stayer = (
        model.complete(one_person([None, chain, chain, chain], weekday=[1, 2, 3, 4]), NOBODY).profiles[0, noon, work]
        for chain in (WORKDAY, "H" * 38)
    )
    assert worker > 0.6 > 0.2 > stayer


def test_weekdays_come_from_dates_or_the_persons_other_days():
    days = pl.DataFrame(
        {
            "person_id": ["a", "a", "a", "b", "b", "c"],
            "day": [1, 4, 12, 1, 2, 1],
            "weekday": [None, 7, None, None, None, None],
            "date": [None, None, None, None, datetime.date(2024, 1, 1), None],
            "chain": [None, WORKDAY, None, None, WORKDAY, None],
        }
    )
    assert fitted()[1].complete(days, NOBODY).days["weekday"].to_list() == [4, 7, 1, 7, 1, None]


@pytest.mark.parametrize("imputer", IMPUTERS)
def test_unknown_attributes_all_mean_the_same(imputer):
    model, days = fitted()[1], one_person([None, None])
    unseen = {name: ["never seen"] for name in model.summary.attributes}
    absent, *others = (
        model.complete(days, persons, imputer=imputer).profiles
        for persons in (NOBODY, pl.DataFrame({"person_id": ["a"]} | unseen), pl.DataFrame({"person_id": ["b"]}))
    )
    for profiles in others:
        np.testing.assert_array_equal(profiles, absent)


def test_with_no_reported_day_attributes_still_tell_people_apart():
    model, survey = fitted()[1], strangers()
    blank, truth = survey.truth.with_columns(chain=None), GRID.encode(survey.truth["chain"])
    known, unknown = (brier(model.complete(blank, persons).profiles, truth) for persons in (survey.persons, NOBODY))
    assert known < 0.95 * unknown


@pytest.mark.parametrize("chains", [[], [WORKDAY]])
def test_nothing_to_fill(chains):
    completed = fitted()[1].complete(one_person([WORKDAY]).head(len(chains)), NOBODY, draws=2)
    assert completed.days["chain"].to_list() == chains
    assert (completed.profiles.shape, completed.draws.shape) == ((0, 38, 11), (0, 2, 38))


@pytest.mark.parametrize(
    ("days", "message"),
    [
        (one_person([WORKDAY, None], day=[1, 1]), "repeated or out of order"),
        (one_person([WORKDAY, None, None], person_id=["a", "b", "a"]), "repeated or out of order"),
        (one_person([None, "HHW"]), "row 2.*has 3 letters"),
        (one_person([None], weekday=[8]), "1 .Monday. to 7"),
    ],
)
def test_bad_days_are_refused(days, message):
    with pytest.raises(InvalidInputError, match=message):
        fitted()[1].complete(days, NOBODY)
