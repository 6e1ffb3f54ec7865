import numpy as np
import pytest

from tests.service.server import problem

HOME, NOVEL = "H" * 38, "HHHOOOCCCNNNSSSAAA" * 2 + "HH"


def predict(survey, chains, model=None):
    answer = survey.api.post(f"/v1/models/{model or survey.model['id']}/predict", json={"chains": chains})
    return answer.raise_for_status().json()["predictions"]


def impute(survey, *persons, **options):
    return survey.api.post(f"{survey.model['url']}/impute", json={"persons": persons, **options})


def test_a_model_describes_its_day_types(survey):
    model = survey.api.read(survey.model["url"])
    observed = survey.simulated.diary.observed["chain"]
    assert [each["day_type"] for each in model["day_types"]] == list(range(20))
    assert sum(each["day_count"] for each in model["day_types"]) == len(observed)
    assert all(each["medoid"] in observed and each["description"] for each in model["day_types"])
    assert set(model["stage_seconds"]) == {"day_types", "imputers"}
    assert model["dataset_versions"] == {"survey": 1}


def test_a_chain_gets_the_same_answer_alone_and_in_any_batch(survey):
    known = survey.simulated.diary.observed["chain"].head(5).to_list()
    chains = [*known, NOVEL, *(chain[3:] + "ROE" for chain in known)]
    together = predict(survey, chains)
    assert together == [predict(survey, [chain])[0] for chain in chains] == predict(survey, chains[::-1])[::-1]
    assert predict(survey, [f" {NOVEL.lower()} "]) == [together[5]]
    for answer in together:
        assert min(answer["membership"]) >= 0
        assert sum(answer["membership"]) == pytest.approx(1)
        assert (answer["day_type"], len(answer["position"])) == (np.argmax(answer["membership"]), 2)


def test_the_same_data_and_seed_give_the_same_model(survey):
    again = survey.api.run("fit", dataset="survey", effort=0.1)
    body = {"persons": [{"person_id": "p", "days": [{"day": 1, "chain": NOVEL}, {"day": 2}]}], "draws": 2}
    first, second = (survey.api.post(f"{model['url']}/impute", json=body).json() for model in (survey.model, again))
    assert again["id"] != survey.model["id"]
    assert first["persons"] == second["persons"]


@pytest.mark.parametrize("imputer", ["contextual", "lagrangian"])
def test_any_pattern_of_missing_days_is_filled(survey, imputer):
    gaps = [{"day": 9}, {"day": 1}, {"day": 2, "weekday": 7, "chain": NOVEL}, {"day": 4, "chain": HOME}]
    persons = [
        {"person_id": "z", "attributes": {"Age": 34, "gender": "unheard of", "shoe": 9}, "days": gaps},
        {"person_id": 7, "days": [{"date": "2026-03-02"}, {"date": "2026-03-07"}]},
    ]
    answer = impute(survey, *persons, imputer=imputer).raise_for_status().json()
    assert answer["activities"] == "HWSAMLRECNO"
    first, second = answer["persons"]
    assert (first["person_id"], second["person_id"]) == ("z", "7")
    assert [(day["day"], day["weekday"], day["source"]) for day in first["days"] + second["days"]] == [
        *[(1, 6, "imputed"), (2, 7, "observed"), (4, 2, "observed"), (9, 7, "imputed")],
        *[(1, 1, "imputed"), (6, 6, "imputed")],
    ]
    absent, unseen = answer["warnings"]
    assert ("employment" in absent, "age" in absent, "gender" in unseen) == (True, False, True)
    reported = first["days"][1]
    assert reported["chain"] == NOVEL
    assert reported["profile"] == [[letter == activity for activity in "HWSAMLRECNO"] for letter in NOVEL]
    for day in first["days"] + second["days"]:
        for shares in (np.array(day["profile"]), np.array([day["membership"]])):
            assert shares.min() >= 0
            np.testing.assert_allclose(shares.sum(axis=1), 1, atol=1e-5)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"chains": [HOME, "HHW"]}, "row 2, column chain: The chain has 3 letters and needs 38"),
        ({"chains": ["Z" * 38]}, "unknown letter 'Z'"),
        ({"days": [{"person_id": "p", "date": "2026-01-01", "steps_total": 1}]}, "diary model"),
    ],
)
def test_a_bad_prediction_request_names_the_cause(survey, body, cause):
    assert cause in problem(survey.api.post(f"{survey.model['url']}/predict", json=body), 422)


def test_a_bad_imputation_request_names_the_cause(survey):
    person = {"person_id": "p", "days": [{"day": 1}]}
    assert "listed twice" in problem(impute(survey, person, person), 422)
    assert "different `day`" in problem(impute(survey, person | {"days": [{"day": 1}, {"day": 1}]}), 422)
    assert "Day 3" in problem(impute(survey, person | {"days": [{"day": 3, "chain": "HW"}]}), 422)


def test_an_alias_stands_for_a_model_and_is_resolved_on_submission(survey):
    api = survey.api
    api.put("/v1/aliases/current", json={"target": survey.model["id"]}).raise_for_status()
    assert predict(survey, [NOVEL], "current") == predict(survey, [NOVEL])
    accepted = api.submit("impute", dataset="survey", model="current")
    assert api.delete("/v1/aliases/current").status_code == 204
    assert api.read(api.result_of(accepted)["url"])["model_id"] == survey.model["id"]
    assert "current" in problem(api.get("/v1/models/current"), 404)
