from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dayloom.diaries.evaluation.baselines import Baselines
from dayloom.diaries.evaluation.tasks import hidings
from dayloom.diaries.imputers.panel import MAX_CONTEXT, NO_DAY, Panel
from dayloom.diaries.model import panel_of
from tests.imputers.surveys import GRID, fitted, strangers


@given(st.lists(st.integers(1, 90), min_size=1, max_size=4), st.floats(0, 1), st.integers(0, 99))
def test_context_is_the_same_persons_other_reported_days_around_the_target(lengths, share, seed):
    rng = np.random.default_rng(seed)
    person = np.repeat(np.arange(len(lengths)), lengths)
    rows, observed = np.arange(len(person)), rng.random(len(person)) < share
    panel = Panel(person, rows, rows, observed, None, None, None)
    context = panel.context(rows)
    for row, found, thinned in zip(rows, context, panel.thinned(rows, context, rng), strict=True):
        others = [other for other in rows if observed[other] and person[other] == person[row] and other != row]
        earlier, later = [one for one in others if one < row], [one for one in others if one > row]
        kept = set(found) - {NO_DAY}
        assert len(kept) == min(len(others), MAX_CONTEXT)
        assert {*earlier[-MAX_CONTEXT // 2 :], *later[: MAX_CONTEXT // 2]} <= kept <= set(others)
        assert set(thinned) - {NO_DAY} <= kept


@pytest.mark.parametrize("day", [1, 4, 7])
def test_a_hidden_day_cannot_reach_its_own_prediction(day):
    model, diary = fitted()[1], strangers().diary
    panel = panel_of(diary.observed.head(100), diary.persons, model.day_types, model.attributes)
    baselines, changed = Baselines(panel, panel.reported, GRID), panel.day == day
    altered = replace(
        panel,
        codes=np.where(changed[:, None], (panel.codes + 1) % 11, panel.codes),
        memberships=np.where(changed[:, None], panel.memberships[:, ::-1], panel.memberships),
    )

    def answers(one, targets, context):
        pairs = [imputer.predict(one, targets, context) for imputer in (model.contextual, model.lagrangian)]
        pairs += baselines.predict(one.cases(targets, context)).values()
        return np.hstack([part.reshape(len(targets), -1) for pair in pairs for part in pair])

    others_moved = False
    for _, targets, context in hidings(panel, panel.reported, np.random.default_rng(0)):
        if len(targets):
            moved = (answers(panel, targets, context) != answers(altered, targets, context)).any(axis=1)
            assert not moved[changed[targets]].any()
            others_moved |= moved.any()
    assert others_moved
