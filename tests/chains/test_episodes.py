from datetime import date

import pytest

from dayloom.grid import Grid
from tests.chains.builders import batch, chain, day_row, diary_of, episode, outcomes, repairs

MIDNIGHT = Grid(start_minute=0, slot_minutes=60, slots=24)
FOUR = Grid(start_minute=240, slot_minutes=60, slots=24)


def episodes(text, day=1, **more):
    """'00:00 H 08:00 W 17:00' is two episodes, back to back. A dash is a gap, and ? has no activity."""
    words = text.split()
    spans = zip(words[:-1:2], words[2::2], words[1::2], strict=True)
    return [episode(day, a, b, None if name == "?" else name, **more) for a, b, name in spans if name != "-"]


@pytest.mark.parametrize(
    ("text", "grid", "expected"),
    [
        ("00:00 H 08:00 W 17:00 H 24:00", Grid(), "H 08:00 W 17:00 H"),
        ("00:00 R 01:00 N 08:00 W 17:00 H 24:00", MIDNIGHT, "R 01:00 N 08:00 W 17:00 H"),
        ("00:00 R 03:00 N 08:00 W 17:00 H 24:00", MIDNIGHT, "R 03:00 N 08:00 W 17:00 H"),
        ("00:00 W 07:00 H 00:00", Grid(), "W 07:00 H"),
        ("00:00 W 07:00 R 23:59", Grid(), "W 07:00 R"),
        ("00:00 N 00:00", MIDNIGHT, "N"),
        ("04:00 N 04:00", FOUR, "N"),
        ("04:00 N 08:00 W 23:00 R 01:00 H 04:00", FOUR, "N 08:00 W 23:00 R 25:00 H"),
        ("04:00 N 08:00 R 00:00 H 04:00", FOUR, "N 08:00 R 24:00 H"),
        ("04:00 N 06:00 R 00:00 H 09:00", FOUR, "N 06:00 R 24:00 H"),
        ("04:00 N 06:00 R 03:20 H 11:00", FOUR, "N 06:00 R 27:00 H"),
        ("03:00 W 09:00 H 00:00 R 03:00", Grid(), "W 09:00 H"),
        ("05:00 H 08:00 - 09:00 W 17:00 H 24:00", Grid(), "H 08:00 W 17:00 H"),
        ("05:00 H 08:00 ? 09:00 W 17:00 ? 22:00 H 24:00", Grid(), "H 08:00 W 17:00 O 22:00 H"),
        ("08:00 W 16:00 - 20:00 R 22:00", Grid(), "H 08:00 W 16:00 H 20:00 R 22:00 H"),
    ],
)
def test_a_day_of_episodes(text, grid, expected):
    assert outcomes(diary_of(batch(episodes=episodes(text)), grid=grid)) == {1: chain(expected, grid)}


def test_gaps_are_counted():
    diary = diary_of(batch(episodes=episodes("08:00 W 12:00 - 12:30 L 13:00 - 18:00 R 22:00")))
    assert repairs(diary) == {"assumed_home_start": 1, "short_gap": 1, "assumed_home_gap": 2}


def test_an_episode_resumes_after_one_inside_it():
    nested = episodes("00:00 H 24:00") + episodes("09:00 W 17:00") + episodes("12:00 L 13:00")
    assert outcomes(diary_of(batch(episodes=nested))) == {1: chain("H 09:00 W 12:00 L 13:00 W 17:00 H")}


@pytest.mark.parametrize("end", [None, "07:50"])
def test_an_episode_with_no_usable_end_runs_to_the_next(end):
    sent = [episode(1, "08:00", end, "W"), episode(1, "17:00", None, "R")]
    diary = diary_of(batch(episodes=sent, days=[day_row(1, start_activity="N")]))
    assert outcomes(diary) == {1: chain("N 08:00 W 17:00 R")}


@pytest.mark.parametrize(
    ("sent", "reason"),
    [
        (episodes("10:00 M 11:00"), "too_little_covered"),
        (episodes("03:30 M 04:00"), "too_little_covered"),
        (episodes("05:00 H 12:00") + episodes("11:00 W 24:00"), "overlap"),
        ([episode(1, f"{5 + step}:00", f"{24 - step}:00", "H") for step in range(7)], "overlap"),
        (episodes("05:00 H 24:00") + episodes("05:00 W 24:00"), "contradiction"),
    ],
)
def test_rejections(sent, reason):
    assert outcomes(diary_of(batch(episodes=sent))) == {1: reason}


def test_a_night_shift_reaches_the_next_day_but_does_not_report_it():
    night = "05:00 H 22:00 W 07:00"
    days = outcomes(diary_of(batch(episodes=episodes(night) + episodes("07:00 H 24:00", 2) + episodes(night, 4))))
    assert days == {1: chain("H 22:00 W"), 2: chain("W 07:00 H"), 4: chain("H 22:00 W")}


def test_timestamps_from_midnight_with_a_stay_that_covers_a_whole_day():
    friday, sunday = date(2024, 3, 8), date(2024, 3, 10)
    sent = episodes("00:00 H 01:00 W 18:00 N 68:00", friday, exact=True) + episodes("20:00 H 24:00", sunday, exact=True)
    diary = diary_of(batch(episodes=sent))
    assert outcomes(diary) == {1: chain("W 18:00 N"), 2: chain("N"), 3: chain("N 20:00 H")}
    assert diary.days["date"][0] == friday
