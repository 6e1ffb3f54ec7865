"""Hand-made documents, whose findings can be worked out on paper."""

import base64
import re
from xml.etree import ElementTree

import numpy as np

from dayloom.analysis.population.schema import Change, ComparedGroup, Comparison, Counts, TimeUse, TimeUseGroup
from dayloom.analysis.signatures.schema import KINDS, SignatureSummary
from dayloom.diaries.evaluation.schema import Evaluation
from dayloom.diaries.model_schema import DiaryModelSummary
from dayloom.grid import Grid
from dayloom.reports.imputation import Completion
from dayloom.reports.outline import Source
from dayloom.sensors.schema import SensorModelSummary

SOURCE = Source(["survey"])
GRID = Grid(activities="HWM", start_minute=480, slot_minutes=120, slots=4)


def pictures(page):
    """Each chart of a page, as SVG."""
    found = re.findall(r'<figure id="([^"]+)">\s*<img src="data:image/svg\+xml;base64,([^"]+)"', page)
    return {name: base64.b64decode(content).decode() for name, content in found}


def texts(svg):
    return [each.text for each in ElementTree.fromstring(svg).iter() if each.text]


def diary_model(shares=(0.4, 0.35, 0.25), grid=GRID, chain="HWWM", profile=None, **more):
    profile = grid.one_hot(grid.encode([chain]))[0] if profile is None else profile
    day_types = [
        {"day_type": at, "description": f"Pattern {at}", "medoid": chain, "day_count": round(1000 * share)}
        | {"share": share, "profile": profile.tolist()}
        for at, share in enumerate(shares)
    ]
    counts = dict.fromkeys(("day_count", "distinct_chains", "fitted_chains", "neighbours"), 50)
    fields = {
        "settings": {"day_types": len(shares)},
        "grid": grid,
        "day_types": day_types,
        "diagnostics": counts | {"explained_variance": 0.5, "mean_top_membership": 0.9, "converged": True},
        "attributes": [],
        "attributes_left_out": [],
        "day_count": 1000,
        "person_count": 200,
        "warnings": [],
    }
    return DiaryModelSummary(**fields | more)


def sensor_model(weekend_shares=(0.1, 0.7), features=("steps", "sleep")):
    day_types = [
        {"day_type": at, "description": "More steps", "centroid": dict.fromkeys(features, at - 0.5), "day_count": days}
        | {"person_count": 20, "share": days / 400, "weekday_share": 1 - weekend, "weekend_share": weekend}
        for at, (days, weekend) in enumerate(zip((300, 100), weekend_shares, strict=True))
    ]
    diagnostics = {"person_count": 20, "day_count": 400, "log_likelihood": -3, "bic": 9, "mean_bhattacharyya": 1}
    diagnostics |= {"bhattacharyya": [], "iterations": 5, "converged": True, "notes": []}
    return SensorModelSummary(
        settings={"day_types": 2}, day_types=day_types, transitions=[[0.9, 0.1], [0.3, 0.7]], diagnostics=diagnostics
    )


def _figures(work, shopping=0):
    minutes = [480 - work - shopping, work, shopping]
    return {"minutes": minutes, "shares": [(np.array(minutes) / 480).tolist()] * 4, "participation": [1, 0.5, 0.1]}


def _time_use(*groups, weight="person"):
    return TimeUse(activities="HWM", times=[], source="all", weight=weight, confidence=None, groups=groups)


def _group(name, work, **more):
    return TimeUseGroup(group=name, values={}, withheld=False, person_count=50, **_figures(work, 30), **more)


def completion(*, bound=None, imputed=175, observed_weight="person", withheld=False, by="income", groups=("low",)):
    hidden = TimeUseGroup(group="rare", values={}, withheld=True)
    everyone = hidden if withheld else _group("all", 170, if_absent_at_home=bound and _figures(bound))
    return Completion(
        grid=GRID,
        imputer="contextual",
        person_count=100,
        observed_day_count=700 - imputed,
        imputed_day_count=imputed,
        days_completed=[],
        completed=_time_use(everyone),
        observed=_time_use(_group("all", 182), weight=observed_weight),
        imputed=None,
        breakdowns={by: _time_use(*(_group(name, 100) for name in groups), hidden)},
    )


def _estimate(value, margin=0.01):
    return {"value": value, "low": value - margin, "high": value + margin}


def compared(name, shift=0.0, by="income"):
    """Its home days rise from 20% by `shift`, which is a finding unless it is zero."""
    changes = [
        Change(
            measure=measure,
            name=label,
            first=0.2,
            second=0.2 + shift,
            change=_estimate(shift, 0.05),
            who_was_surveyed=_estimate(shift / 4),
            how_they_behave=_estimate(shift * 3 / 4),
            p_value=0.5,
            finding=bool(shift),
        )
        for measure, label in (("family", "home"), ("day_type", "0"), ("day_type", "1"))
    ]
    counts = Counts(person_count=40)
    return ComparedGroup(group=name, values={by: name}, withheld=False, first=counts, second=counts, changes=changes)


def comparison(*groups, overall=0.0):
    whole = compared("all", overall)
    changes = [change for group in (whole, *groups) for change in group.changes or ()]
    return Comparison(
        activities="HWM",
        times=[],
        source="all",
        first_weight="none",
        second_weight="none",
        adjusted_for=["age"],
        confidence=0.95,
        false_discovery_rate=0.05,
        test_count=len(changes),
        finding_count=sum(change.finding for change in changes),
        overall=whole,
        groups=groups,
    )


def signature(permutation_p=0.0005, terms=()):
    """Each term is a name, an estimate and a p value."""
    persistence = {"self_mean": 0.2, "self_sd": 0.1, "reference_mean": 0.4, "reference_sd": 0.1}
    persistence |= {"welch_t": None, "welch_df": None, "welch_p": None, "reidentification_rate": 0.25}
    coefficients = [
        {"term": term, "estimate": estimate, "low": None, "high": None, "p": p}
        for term, estimate, p in (("intercept", 1, 0), *terms)
    ]
    return SignatureSummary(
        day_type_count=3,
        top_two_share=0.8,
        top_two_sd=0.1,
        rank_shares=[0.5, 0.3, 0.2],
        rank_shares_sd=[0.1] * 3,
        persistence=dict.fromkeys(KINDS, persistence | {"permutation_p": permutation_p}),
        settings={},
        person_count=50,
        excluded_person_count=0,
        day_count=3000,
        window_days=30,
        reidentification_chance=0.02,
        transitions=np.eye(3).tolist(),
        regressions=[
            {"outcome": "ranked", "method": "least-squares", "observation_count": 50, "coefficients": coefficients}
        ],
        changes={"rolling_days": 28, "tested_count": 0, "changed_count": 0, "change_count": 0},
        notes=[],
    )


def evaluation(brier):
    """The contextual imputer has this Brier score, and the weekday mean has 0.5."""
    scores = [
        dict.fromkeys(("slot_accuracy", "membership_rmse", "day_type_accuracy"), _estimate(0.7))
        | {"method": method, "brier": _estimate(score), "skill": _estimate(1 - score / 0.5, 0.03)}
        | {"calibration_error": 0.01, "calibration": [{"cell_count": 9, "predicted": 0.2, "observed": _estimate(0.2)}]}
        | {"time_use_error": 0.3, "worst_time_use_error": 2, "time_use_error_within": {}}
        for method, score in {"contextual": brier, "lagrangian": 0.48, "weekday_mean": 0.5}.items()
    ]
    time_use = {"hours": ["08:00"], "observed": [[0.5, 0.4, 0.1]], "predicted": {"contextual": [[0.53, 0.37, 0.1]]}}
    task = {"name": "all_other_days", "days_reported": None, "day_count": 700, "person_count": 100, "scores": scores}
    paper_score = {"method": "contextual", "rmse": _estimate(0.123), "accuracy": _estimate(0.5)}
    return Evaluation(
        settings={},
        activities="HWM",
        day_count=700,
        person_count=100,
        household_count=60,
        sampled=False,
        tasks=[task | {"time_use": time_use, "draws": None}],
        paper_tables=[{"input_days": [1, 2, 3], "target_day": 4, "person_count": 80, "scores": [paper_score]}],
        warnings=[],
    )
