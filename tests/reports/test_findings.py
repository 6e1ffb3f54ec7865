"""The opening sentences say what the figures say, also when that is nothing."""

import pytest

from dayloom.analysis.population.schema import ComparedGroup
from dayloom.analysis.selection_schema import Selection
from dayloom.quality import Finding, Quality
from dayloom.reports.comparison import comparison_report
from dayloom.reports.diary_model import diary_model_report
from dayloom.reports.evaluation import evaluation_report
from dayloom.reports.imputation import imputation_report
from dayloom.reports.records import erasure_report, quality_report
from dayloom.reports.selection import selection_report
from dayloom.reports.sensor_model import sensor_model_report
from dayloom.reports.signature import signature_report
from dayloom.reports.wording import duration, in_order, number, percent
from tests.reports import documents
from tests.reports.documents import SOURCE, compared


def said(report):
    return " ".join([*report.findings, *report.cautions]).replace("\N{MINUS SIGN}", "-")


def compare(*groups, overall=0.0, day_types=None):
    comparison = documents.comparison(*groups, overall=overall)
    return comparison_report(comparison, SOURCE, ("2019", "2022"), day_types or {"0": "Work", "1": "Home"})


def test_rounding_never_makes_some_into_none_or_all():
    assert [percent(share) for share in (0, 0.004, 0.5, 0.996, 1)] == ["0%", "<1%", "50%", ">99%", "100%"]
    assert number(-0.001, signed=True) == "0.00"
    assert duration(119.7) == "2 h 00 min"


def test_bands_are_listed_from_low_to_high():
    names = ["100-150k", "150k+", "50-100k", "under 50k", "unknown"]
    ordered = [group.group for group in in_order([compared(name) for name in names])]
    assert ordered == ["under 50k", "50-100k", "100-150k", "150k+", "unknown"]


def test_a_diary_model_names_its_commonest_types():
    text = said(diary_model_report(documents.diary_model(), SOURCE, "No map."))
    assert "1,000 reported days from 200 persons fall into 3 day types, which account for 50%" in text
    assert "The commonest is type 0, with 40.0% of days" in text
    assert "The 2 largest types hold half" in text


def test_a_withheld_type_may_be_the_commonest_so_no_other_is_called_that():
    model = documents.diary_model()
    del model.day_types[0]
    text = said(diary_model_report(model, SOURCE, "No map."))
    assert "1 of the 3 day types" in text
    assert "The commonest that can be shown is type 1" in text
    assert "largest types" not in text


def test_a_sensor_model_tells_of_weekends_and_of_repeats():
    text = said(sensor_model_report(documents.sensor_model(), SOURCE))
    assert "70% of its days fall on one, against 25%" in text
    assert "same type about 85% of the time" in text
    assert "No type leans much" in said(sensor_model_report(documents.sensor_model((0.28, 0.3)), SOURCE))


@pytest.mark.parametrize(
    ("survey", "expected"),
    [
        ({}, "100 persons reported 525 of 700 days. The other 175, or 25%, were imputed."),
        ({}, "3 h 20 min away from home between 08:00 and 16:00."),
        (
            {},
            "The reported days alone give 3 h 32 min, which is 12 min more",
        ),
        ({"bound": 150}, "time away would be 2 h 30 min. Expect the truth between that and 3 h 20 min."),
        ({"imputed": 0}, "Nothing needed to be imputed."),
        ({"observed_weight": "day"}, "part of any gap between them comes from the weights"),
        ({"withheld": True}, "Time use is withheld"),
    ],
)
def test_an_imputation_gives_its_effect_and_its_caveats(survey, expected):
    text = said(imputation_report(documents.completion(**survey), SOURCE))
    assert expected in text
    assert ("Expect the truth" in text) == ("bound" in survey)


@pytest.mark.parametrize(
    ("brier", "verdict", "rival"),
    [
        (0.4, "has 20% less error than the mean day for that weekday (95% interval 17 to 23%)", "The next best"),
        (0.495, "is not clearly better", "matched or beaten by “Lagrangian imputer”"),
        (0.55, "has 10% more error than the mean day for that weekday (95% interval 7 to 13%)", "matched or beaten"),
    ],
)
def test_an_evaluation_admits_a_weak_imputer(brier, verdict, rival):
    text = said(evaluation_report(documents.evaluation(brier), SOURCE))
    assert verdict in text
    assert rival in text


def test_a_comparison_names_the_one_group_that_changed():
    text = said(compare(compared("low"), compared("high", 0.2), ComparedGroup(group="x", values={}, withheld=True)))
    assert "No change was found for everyone taken together." in text
    assert "changes were found in high, and in none of the other 1 tested" in text
    assert "home days went from 20.0% to 40.0% (+20.0 points; 95% interval 15.0 to 25.0 points)" in text
    assert "+5.0 points comes from who was surveyed and +15.0 points from how they behave" in text
    assert "not tested: 1 of the 3 groups" in text


def test_a_comparison_without_findings_does_not_claim_that_nothing_changed():
    text = said(compare(compared("low")))
    assert "No change was found in 6 tests" in text
    assert "does not show that nothing changed" in text


def test_a_comparison_leaves_out_withheld_day_types():
    report = compare(compared("low", 0.1), overall=-0.1, day_types={"0": "Work"})
    shown = repr([report.findings, report.sections[-1].parts])
    shown += repr([figure.chart.to_dict(validate=False) for figure in report.figures.values()])
    assert "type 0" in shown
    assert "type 1" not in shown


@pytest.mark.parametrize(
    ("summary", "expected"),
    [
        ({}, "People keep to a mix of day types of their own"),
        ({"permutation_p": 0.3}, "No personal mix of day types was found to last"),
        ({"terms": [("age", 1, 0.4)]}, "No attribute is clearly linked"),
        ({"terms": [("age", 1, 0.03), ("income", 1, 0.5)]}, "No link to an attribute holds once 2 tests"),
        ({"terms": [("age", -1, 0.01), ("income", 1, 0.5)]}, "link to an attribute: age goes with a steadier ranked"),
    ],
)
def test_signatures_claim_only_what_the_tests_bear_out(summary, expected):
    assert expected in said(signature_report(documents.signature(**summary), SOURCE))


@pytest.mark.parametrize(("chosen", "at_an_end"), [(4, False), (8, True)])
def test_a_selection_warns_of_a_choice_at_the_end_of_its_range(chosen, at_an_end):
    scores = dict.fromkeys(("inertia", "davies_bouldin", "bic", "mean_bhattacharyya", "min_bhattacharyya"), 1)
    scores |= {"covariance": "full", "explained_variance": None, "smallest_share": 0.1}
    selection = Selection(
        recommended={"day_types": chosen, "covariance": "full", "reason": "They fit best."},
        criterion="bic",
        elbow=4,
        candidates=[scores | {"day_types": count} for count in (2, 4, 8)],
        day_count=500,
        resampled_day_count=0,
        notes=[],
    )
    text = said(selection_report(selection, SOURCE))
    assert text.startswith(f"Use {chosen} day types.")
    assert ("at an end of the range" in text) == ("bends most elsewhere" in text) == at_an_end


def test_quality_leads_with_what_can_be_used():
    reasons = [
        Finding(code=code, description=f"{code}.", count=n, examples=[]) for code, n in (("Gap", 2), ("Clash", 8))
    ]
    quality = Quality(observed=150, missing=40, rejected=10, rejections=reasons)
    text = said(quality_report(quality, SOURCE, person_count=30, row_counts={}))
    assert "150 of 200 days from 30 persons can be used (75%)" in text
    assert "with 8 days: Clash." in text
    assert said(quality_report(Quality(), SOURCE, person_count=0, row_counts={})) == "This dataset has no days yet."


def test_an_erasure_counts_what_could_not_be_replaced():
    replacements = [("a", "b", None), ("c", None, "Too few days.")]
    text = said(erasure_report(SOURCE, person_counts={"survey": 2}, not_found=0, replacements=replacements))
    assert "2 persons from survey" in text
    assert "2 results drew on those datasets and had to go. Of these, 1 could be computed again." in text
