"""The console, in real Chromium."""

import re
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect, sync_playwright

from dayloom.diaries.simulate import simulate_diaries
from dayloom.grid import ACTIVITY_NAMES
from dayloom.jobs.specs import parse_spec
from dayloom.reports.palette import ACTIVITY_COLOURS
from tests.service.backends import program

pytestmark = pytest.mark.only_on("embedded")

MARKUP = "<img src=x onerror=alert(1)>"
AWKWARD_ID = f"{MARKUP}\"'/#?%2F&amp;é"
# Without these Chromium calls its makers as it starts.
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]
PATIENCE = 240_000
DROP = """(zone, files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of Object.entries(files)) dataTransfer.items.add(new File([text], name));
    zone.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


class Console:
    """A tab that notes every error, dialog and request."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.errors, self.requests = [], []
        page.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error.message))
        page.on("dialog", lambda dialog: (self.errors.append(dialog.type), dialog.dismiss()))
        page.on("request", lambda request: self.requests.append(request.url))
        self.main, self.alert = page.get_by_role("main"), page.get_by_role("alert")
        self.report = page.frame_locator("iframe").frame_locator("iframe[sandbox=allow-downloads]")

    def open(self, address):
        self.page.goto(f"{self.url}/#/{address}")

    def enter_key(self, key):
        self.field("API key").fill(key)
        self.page.keyboard.press("Enter")

    def sign_in(self, api, address=""):
        self.open(address)
        self.enter_key(api.key)
        self.page.get_by_role("button", name="Sign out").wait_for()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def follow(self, name):
        self.main.get_by_role("link", name=name, exact=True).click()

    def drop(self, files):
        self.field("Drop files here, or browse").evaluate(DROP, files)

    def download(self, name):
        with self.page.expect_download() as started:
            self.press(name)
        return Path(started.value.path())

    def arrive(self, title):
        """Waits for this page, and fails at once if a problem is shown instead."""
        self.page.get_by_role("heading", level=1, name=title, exact=True).or_(self.alert).first.wait_for()
        assert self.alert.all_inner_texts() == []

    def expect_refusal(self, status):
        """Chromium logs each refused request as an error."""
        refusals = [error for error in self.errors if f"status of {status}" in error]
        assert refusals
        self.errors = [error for error in self.errors if error not in refusals]


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium")
    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=QUIET) as running:
        yield running


@pytest.fixture
def console(browser, server):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        tab = Console(context.new_page(), server.url)
        yield tab
    assert tab.errors == []
    assert [url for url in tab.requests if not url.startswith((f"{server.url}/", f"blob:{server.url}/", "data:"))] == []


def chains_csv(**chains):
    return "person_id,day,chain\n" + "".join(f"{person},1,{chain}\n" for person, chain in chains.items())


def test_files_become_a_report_and_completed_weeks_and_their_text_stays_text(console, api):
    diary = simulate_diaries(20, seed=1).diary
    renamed = pl.col("person_id").replace(diary.days.filter(status="missing")["person_id"][0], AWKWARD_ID)
    chains = diary.observed.select(renamed, "day", "chain")
    persons = diary.persons.select(renamed, pl.lit(MARKUP).alias(MARKUP))
    page = console.page

    console.sign_in(api)
    console.follow("New dataset")
    console.field("Name").fill("town")
    console.drop({f"{MARKUP} chains.csv": chains.write_csv(), "persons.csv": persons.write_csv()})
    expect(console.field("Chosen files")).to_contain_text(f"{MARKUP} chains.csv")
    console.field("Weekday of day 1").select_option("Thursday")
    console.press("Create and upload")
    console.arrive("town")
    (attribute,) = api.read("/v1/datasets/town")["attributes"]
    assert "<img" in attribute
    expect(console.main).to_contain_text(attribute)

    console.press("Complete the weeks")
    page.wait_for_url(re.compile("#/(jobs|results)/"))
    page.reload()
    console.arrive("Completed weeks")
    assert [job["kind"] for job in api.read("/v1/jobs")["items"]] == ["impute", "fit", "batch"]

    weeks = pl.read_csv(console.download("Download completed weeks (CSV)"))
    assert weeks.height == 7 * persons.height
    assert sorted(weeks.filter(source="observed").select(chains.columns).rows()) == sorted(chains.rows())
    assert set(weeks.filter(day=1, source="observed")["weekday"]) == {4}

    heading = console.report.get_by_role("heading", level=1).inner_text()
    assert heading in console.download("Download report").read_text()
    with page.expect_download() as chart:
        console.report.get_by_role("link", name="PNG").first.click()
    assert Path(chart.value.path()).read_bytes().startswith(b"\x89PNG")

    console.follow("Look at one person’s week")  # noqa: RUF001
    console.follow(AWKWARD_ID)
    expect(console.main).to_contain_text(f"Person {AWKWARD_ID}")
    expect(console.main.locator("img")).to_have_count(0)
    for title in ("Persons", "Completed weeks", "town"):
        page.go_back()
        console.arrive(title)


def test_a_week_shows_each_day_as_the_api_has_it(console, survey):
    url = survey.imputation["url"]
    person = next(day for day in survey.api.read(f"{url}/days")["items"] if day["source"] == "imputed")["person_id"]
    answer = survey.api.read(f"{url}/persons/{person}")
    console.page.set_viewport_size({"width": 360, "height": 700})
    console.sign_in(survey.api, f"results/{survey.imputation['id']}/persons")
    console.field("Person id").fill(person)
    console.page.keyboard.press("Enter")

    rows = console.page.locator(".day")
    expect(rows).to_have_count(7)
    for row, day in zip(rows.all(), answer["days"], strict=True):
        strip = row.get_by_role("img").first
        blocks = strip.evaluate(
            "strip => [...strip.children].map(b => [b.textContent, b.offsetWidth / strip.offsetWidth])"
        )
        assert "".join(letter * round(38 * width) for letter, width in blocks) == day["chain"]
        first, text = day["chain"][0], row.inner_text()
        assert strip.get_attribute("aria-label").startswith(f"{ACTIVITY_NAMES[first].capitalize()} 05:00")
        colour = f"rgb{tuple(bytes.fromhex(ACTIVITY_COLOURS[first][1:]))}"
        expect(strip.locator("span").first).to_have_css("background-color", colour)
        assert day["source"].capitalize() in text
        shown = [
            slot[answer["activities"].index(letter)] for slot, letter in zip(day["profile"], day["chain"], strict=True)
        ]
        assert (f"{sum(shown) / 38:.0%} sure" in text) == (day["source"] == "imputed")
    assert console.page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_failed_upload_lists_every_fault_and_can_be_put_right(console, api):
    home, work = "H" * 38, "W" * 38
    api.new_dataset("town", chains=pl.DataFrame({"person_id": "a", "day": 1, "chain": home}))
    console.sign_in(api, "datasets/town/upload")
    name = f"{MARKUP} chains.csv"
    console.drop({name: chains_csv(a="HW", b=home, c="X" * 38)})
    console.press("Upload")
    console.alert.wait_for()
    faults = api.read("/v1/jobs")["items"][0]["error"]["errors"]
    assert {fault["row"] for fault in faults} == {2, 4}
    for row, fault in zip(console.alert.locator("tbody tr").all(), faults, strict=True):
        assert row.locator("td").all_text_contents() == [name, "chains", str(fault["row"]), "chain", fault["message"]]

    console.press(f"Remove {name}")
    console.drop({"chains.csv": chains_csv(a=work).replace("person_id", "who")})
    console.field("Layout").select_option(label="A layout file of my own…")
    layout = b'{"tables": {"chains": {"columns": {"person_id": "who"}}}}'
    console.field("Layout file").set_input_files({"name": "own.json", "mimeType": "application/json", "buffer": layout})
    console.field("Replace earlier records").check()
    console.press("Upload")
    console.arrive("town")
    assert any(url.endswith("/batches?mode=replace") for url in console.requests)
    assert pl.read_csv(console.download("Usable days as CSV"))["chain"].to_list() == [work]


def test_a_retry_may_change_what_kind_of_dataset_is_made(console, api):
    console.sign_in(api, "datasets/_new")
    console.field("Name").fill("study")
    console.drop({"features.csv": "person_id,date,steps_total\na,2024-03-01,5000\n"})
    console.press("Create and upload")
    expect(console.alert).to_contain_text("sensor")
    console.field("Kind of data").select_option("sensor")
    console.field("Time zone").fill("Europe/Helsinki")
    console.press("Create and upload")
    console.arrive("study")
    assert api.read("/v1/datasets/study")["settings"]["time_zone"] == "Europe/Helsinki"


def test_each_analysis_form_sends_a_valid_spec(console, survey):
    forms = {
        "fit": ({"Number of day types": "5"}, {"day_types": 5}),
        "impute": ({"Sampled weeks": "3"}, {"draws": 3}),
        "select": ({"Numbers to try": "4, 6"}, {"day_types": [4, 6]}),
        "evaluate": ({"Folds": "2"}, {"folds": 2}),
        "signature": ({"Window in days": "3"}, {"window_days": 3}),
        "compare": ({"First group": "weekend:no; age>=18"}, {"first_filter": ["weekend:no", "age>=18"]}),
    }
    console.sign_in(survey.api)
    # The jobs are caught on their way and checked here, since running them all is slow.
    console.page.route("**/v1/jobs", lambda route: route.fulfill(status=409, json={"detail": "Caught"}))
    for kind, (typed, options) in forms.items():
        console.open(f"datasets/survey/start/{kind}")
        for label, text in typed.items():
            console.field(label).fill(text)
        with console.page.expect_request("**/v1/jobs") as request:
            console.press("Start")
        spec = request.value.post_data_json
        assert spec.items() >= options.items()
        assert parse_spec(spec).kind == kind
        expect(console.alert).to_contain_text("Caught")
    console.expect_refusal(409)


def test_a_job_under_way_is_found_from_its_dataset_and_cancelled(console, api):
    api.new_dataset("town", **simulate_diaries(200).tables)
    console.sign_in(api)
    job = api.submit("fit", dataset="town", effort=10).headers["Location"]
    console.open("datasets/town")
    console.main.locator(".notice").get_by_role("link", name="Fit a model").click()
    console.press("Cancel")
    expect(console.alert).to_contain_text("Cancelled")
    assert api.read(job)["status"] == "dismissed"


def test_erasing_waits_for_a_confirmation(console, api):
    api.new_dataset("town", chains=pl.DataFrame({"person_id": ["a", "b", "c"], "day": 1, "chain": "H" * 38}))
    console.sign_in(api, "datasets/town/start/erase")
    console.field("Person ids").fill("a\n c \n")
    console.press("Erase")
    console.field("I understand that this cannot be undone").check()
    assert [job["kind"] for job in api.read("/v1/jobs")["items"]] == ["batch"]
    console.press("Erase")
    console.arrive("Erasure")
    expect(console.report.get_by_role("heading", level=1)).to_be_visible()
    assert [day["person_id"] for day in api.read("/v1/datasets/town/days")["items"]] == ["b"]


@pytest.mark.parametrize(
    ("scope", "lacks"),
    [
        ("read-aggregates", {"datasets/survey": "submit", "datasets/_new": "submit", "results/{}": "read-persons"}),
        ("submit", {"datasets/survey": "read-persons", "results/{}": "read-aggregates"}),
    ],
)
def test_a_narrow_key_is_told_what_it_lacks(console, survey, scope, lacks):
    with survey.api.new_key(scope) as narrow:
        console.sign_in(narrow)
    for address, needed in (lacks | {"results/{}/persons": "read-persons"}).items():
        console.open("jobs")
        expect(console.page).to_have_title("Jobs · Dayloom")
        console.open(address.format(survey.imputation["id"]))
        expect(console.main).to_contain_text(f"one with the scope {needed}.")


def test_the_key_stays_in_the_tab_until_it_is_revoked_or_signed_out(console, api):
    page = console.page
    console.open("jobs")
    console.enter_key("not-a-key")
    expect(console.alert).to_contain_text("unknown")
    key = api.post("/v1/keys", json={"name": MARKUP, "scopes": ["submit"]}).json()
    console.enter_key(key["key"])
    expect(page.get_by_role("banner")).to_contain_text(MARKUP)
    console.arrive("Jobs")
    assert page.context.storage_state() == {"cookies": [], "origins": []}
    assert not any(key["key"] in url for url in console.requests)

    api.delete(f"/v1/keys/{key['id']}").raise_for_status()
    page.reload()
    expect(console.main).to_contain_text("no longer accepted")
    console.expect_refusal(401)

    console.enter_key(api.key)
    console.press("Sign out")
    page.wait_for_url(f"{console.url}/")
    console.arrive("Sign in")
    assert page.evaluate("sessionStorage.length") == 0


def test_the_policy_refuses_markup_made_from_text(console):
    console.open("")
    attempt = "() => { try { document.body.innerHTML = '<b>bold</b>' } catch (error) { return error.message } }"
    with console.page.expect_console_message():
        assert "TrustedHTML" in console.page.evaluate(attempt)
    console.errors = [error for error in console.errors if "TrustedHTML" not in error]


def test_only_the_consoles_own_files_are_served(api):
    assert api.get("/console/main.js").headers["Content-Type"].startswith("text/javascript")
    assert [api.get(f"/console/{path}").status_code for path in ("%2e%2e/app.py", "pages", "none.js")] == [404] * 3


def test_the_api_reference_renders_offline(console):
    console.page.goto(f"{console.url}/docs")
    expect(console.page.get_by_text("/v1/jobs/{id}/cancel")).to_be_visible()
