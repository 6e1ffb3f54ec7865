"""Users' text stays text, and a page stands alone."""

import shutil
from xml.etree import ElementTree

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from dayloom.quality import Finding, Quality
from dayloom.reports.comparison import comparison_report
from dayloom.reports.drawing import draw_apart
from dayloom.reports.imputation import imputation_report
from dayloom.reports.outline import Source
from dayloom.reports.records import quality_report
from dayloom.reports.render import to_html, to_image
from dayloom.reports.sensor_model import sensor_model_report
from dayloom.reports.signature import signature_report
from tests.reports import documents
from tests.reports.documents import pictures, texts

MARKUP = "</text><script>x()</script>"
AWKWARD = [
    MARKUP,
    '"><img src=x onerror=x()>',
    "'+datum.x+'",
    "a.b[0]\\",
    "{{ 7*7 }}",
    "__proto__",
    "constructor",
    "&é",
]
SOURCE = Source([MARKUP])


def awkward_reports():
    groups = [documents.compared(name, 0.1, by=MARKUP) for name in AWKWARD]
    example = Finding(code="a", description=MARKUP, count=1, examples=[dict.fromkeys(AWKWARD, MARKUP)])
    return {
        "groups-1": imputation_report(documents.completion(by=MARKUP, groups=AWKWARD), SOURCE),
        "centroids": sensor_model_report(documents.sensor_model(features=AWKWARD), SOURCE),
        "families-by-group": comparison_report(documents.comparison(*groups), SOURCE, (MARKUP, "b"), {"0": MARKUP}),
        "ranks": signature_report(documents.signature(terms=[(name, 1, 0.001) for name in AWKWARD]), SOURCE),
        "days": quality_report(Quality(observed=1, repairs=[example]), SOURCE, person_count=1, row_counts={}),
    }


@pytest.mark.parametrize("chart", ["groups-1", "centroids", "families-by-group", "ranks", "days"])
def test_users_text_stays_text(chart):
    page = to_html(awkward_reports()[chart])
    html, charts = BeautifulSoup(page, "html.parser"), pictures(page)
    assert not html.select("script, [onerror]")
    assert len(html.select("img")) == len(charts)
    assert all(tag.get("src", tag.get("href")).startswith("data:") for tag in html.select("[src], [href]"))
    assert html.select_one(".datasets").text.strip() == MARKUP
    shown = " ".join([html.text, *texts(charts[chart])])
    assert [name for name in AWKWARD if name not in shown] == []
    if chart not in ("ranks", "days"):
        assert set(AWKWARD) <= set(texts(charts[chart]))
    for svg in charts.values():
        assert f"Source: {MARKUP}" in texts(svg)
        assert not {"script", "image", "a"} & {each.tag.split("}")[1] for each in ElementTree.fromstring(svg).iter()}


def test_control_characters_and_long_text_do_not_break_a_chart():
    report = imputation_report(documents.completion(by="a\x0bb", groups=["c\x00\u202ed", "e" * 100_000]), SOURCE)
    assert "c  d" in texts(to_image(report, "groups-1", "svg", draw_apart).decode())
    assert "e" * 1000 not in to_html(report)


def test_synthetic_data_is_labelled_on_the_page_and_on_each_chart():
    for source, labelled in ((Source(["a"], synthetic=["a"]), True), (Source(["a"]), False)):
        page = to_html(sensor_model_report(documents.sensor_model(), source))
        assert ("Synthetic data" in page) == labelled
        assert {"Source: a (synthetic data)" in texts(svg) for svg in pictures(page).values()} == {labelled}


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is not on the PATH")
def test_a_page_works_from_disk_and_in_a_sandboxed_frame_and_fetches_nothing(tmp_path):
    report, saved = awkward_reports()["centroids"], tmp_path / "report.html"
    saved.write_text(to_html(report), "utf-8")
    (tmp_path / "host.html").write_text('<iframe sandbox="allow-downloads" width="900" height="900"></iframe>')
    requests, complaints = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: complaints.append(message.text))
        page.goto(saved.as_uri())
        assert page.evaluate("[...document.images].map(image => image.naturalWidth > 100)") == [True] * 3
        assert page.evaluate("getComputedStyle(document.body).maxWidth") == "900px"
        with page.expect_download() as download:
            page.click("#centroids >> text=PNG")
        assert download.value.path().read_bytes().startswith(b"\x89PNG")

        page.goto((tmp_path / "host.html").as_uri())
        show = (
            "html => document.querySelector('iframe').src = URL.createObjectURL(new Blob([html], {type: 'text/html'}))"
        )
        page.evaluate(show, saved.read_text("utf-8"))
        with page.expect_download() as download:
            page.frame_locator("iframe").locator("#centroids >> text=SVG").click()
        assert download.value.suggested_filename == "centroids.svg"
        assert download.value.path().read_text("utf-8") == pictures(saved.read_text("utf-8"))["centroids"]
    assert [url for url in requests if not url.startswith(("data:", "blob:", tmp_path.as_uri()))] == []
    assert complaints == []
