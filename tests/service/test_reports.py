"""Reports over HTTP, and what each kind of key sees in them."""

import pytest

from dayloom.diaries.simulate import simulate_diaries
from dayloom.sensors.simulate import simulate_sensors
from tests.reports.documents import pictures, texts
from tests.service.server import problem

pytestmark = pytest.mark.only_on("embedded")


@pytest.fixture(scope="module")
def aggregate(survey):
    with survey.api.new_key("read-aggregates") as caller:
        yield caller


def report(api, url, **query):
    response = api.get(f"{url}/report", params=query or None)
    assert response.status_code == 200, response.text
    assert response.headers["Content-Type"] == "text/html; charset=utf-8"
    assert response.headers["Content-Security-Policy"].startswith("default-src 'none'")
    return response.text


def audited(api):
    return [entry["route"] for entry in api.read("/v1/audit", limit=1000)["items"] if "/report" in entry["route"]]


def test_only_a_person_reader_sees_medoids_and_points_and_is_audited(survey, aggregate):
    url, before = survey.model["url"], len(audited(survey.api))
    page = report(aggregate, url)
    assert len(audited(survey.api)) == before
    assert "medoid" not in page
    assert "Each dot" not in page
    assert "income" not in page
    types = aggregate.read(url)["day_types"]
    named = {text.split()[1] for svg in pictures(page).values() for text in texts(svg) if text.startswith("Type ")}
    assert named == {str(each["day_type"]) for each in types if not each.get("withheld")}
    assert 0 < len(named) < len(types)

    page = report(survey.api, url)
    assert len(audited(survey.api)) == before + 1
    assert all(words in page for words in ("medoid", "Each dot", "income", "Synthetic data"))


def test_charts_download_by_name(survey):
    charts = f"{survey.model['url']}/report/charts"
    png, svg = survey.api.get(f"{charts}/sizes"), survey.api.get(f"{charts}/sizes", params={"format": "svg"})
    assert (png.headers["Content-Type"], png.content[:4]) == ("image/png", b"\x89PNG")
    assert svg.headers["Content-Disposition"] == 'attachment; filename="sizes.svg"'
    assert "Source: survey (synthetic data)" in texts(svg.text)
    assert "day-types, sizes, map" in problem(survey.api.get(f"{charts}/pie"), 404)


def test_an_imputation_is_broken_down_only_by_attributes_that_the_key_may_use(survey, aggregate):
    url = survey.imputation["url"]
    page = report(survey.api, url, by="Gender")
    assert "By gender" in page
    assert f"reported {survey.simulated.diary.observed.height} of 350 days" in page
    page = report(aggregate, url)
    assert "Weekdays and weekends" in page
    assert "<h2>By " not in page
    assert "not a published" in problem(aggregate.get(f"{url}/report", params={"by": "gender"}), 403)


def test_a_comparison_says_what_it_compares(survey):
    sides = {"first_filter": ["weekend:no"], "second_filter": ["weekend:yes"]}
    comparison = survey.api.run("compare", dataset="survey", model=survey.model["id"], **sides)
    assert "survey where weekend:no (first) with survey where weekend:yes" in report(survey.api, comparison["url"])


def test_an_imputation_says_what_its_dataset_lacks(survey):
    api = survey.api
    api.new_dataset("bare", chains=survey.simulated.diary.observed.select("person_id", "day", "chain"))
    page = report(api, api.run("impute", dataset="bare", model=survey.model["id"])["url"])
    assert "No weekday is known" in page
    assert "bare lacks" in page
    assert api.read(survey.imputation["url"])["warnings"] == []
    api.delete("/v1/datasets/bare", params={"cascade": True}).raise_for_status()


def test_example_rows_are_for_person_readers(api):
    tables = simulate_diaries(12, seed=1).tables
    api.new_dataset(
        "repeats", **tables | {"trips": tables["trips"].vstack(tables["trips"].head(1).with_columns(arrive=None))}
    )
    assert "person_id: synthetic-1-p" in report(api, "/v1/datasets/repeats")
    with api.new_key("read-aggregates") as aggregate:
        assert "synthetic-1-p" not in report(aggregate, "/v1/datasets/repeats")
    assert "no days yet" in report(api, f"/v1/datasets/{api.new_dataset('empty')}")


def test_sensor_results_and_an_erasure_have_reports(api):
    tables = simulate_sensors(24, days=40, seed=2).tables
    model = api.run("fit", dataset=api.new_dataset("study", "sensor", **tables), day_types=3)
    assert set(pictures(report(api, model["url"]))) == {"centroids", "weekends", "transitions"}
    signature = api.run("signature", dataset="study", model=model["id"], attributes=["conscientiousness"])
    page = report(api, signature["url"])
    assert "persons" in pictures(page)
    assert "conscientiousness" in page
    with api.new_key("read-aggregates") as aggregate:
        page = report(aggregate, signature["url"])
    assert "persons" not in pictures(page)
    assert "conscientiousness" not in page
    selection = api.run("select", dataset="study", day_types=[2, 3], covariances=["diag"], resamples=0)
    assert set(pictures(report(api, selection["url"]))) == {"curves"}

    person = tables["persons"]["person_id"][0]
    page = report(api, api.run("erase", person_ids=[person])["url"])
    assert "1 person from study" in page
    assert person not in page
    problem(api.get(f"{model['url']}/report"), 410)
