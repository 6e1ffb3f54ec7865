"""Synthetic routines. Everyone's days are lived at once, one leg at a time from morning to night.

Arrays have shape (persons, days), or (persons, 1) for a habit, which stays with a person. Times are minutes after
the day's midnight.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dayloom.diaries.simulate_people import FULL_TIME, INCOMES, PART_TIME, STUDENT, People
from dayloom.grid import Codes, Grid

HOME, WORK, SCHOOL, ESCORT, SHOPPING, MEAL, RECREATION, ERRANDS, MODE_CHANGE, OVERNIGHT, OTHER = range(
    len(Grid().activities)
)
_OUTINGS = np.array([SHOPPING, MEAL, RECREATION, ERRANDS, OTHER], np.uint8)
_USUAL_STAY = np.array([0, 0, 0, 15, 45, 65, 125, 50, 0, 0, 70], np.float32)
_FIRST_DEPARTURE, _LAST_OUTING, _LAST_DEPARTURE = 200, 1380, 1500

Mask = NDArray[np.bool_]
Numbers = NDArray[np.float32]


@dataclass(frozen=True)
class Trips:
    """Arrays of shape (trips,), in order of day and departure. `day` counts through all the person-days."""

    day: NDArray[np.int32]
    depart: NDArray[np.int16]
    arrive: NDArray[np.int16]
    purpose: Codes
    origin: Codes


class _Dice:
    """Draws never depend on earlier outcomes, so an option changes only the days that it is about."""

    def __init__(self, people: People, days: int, rng: np.random.Generator) -> None:
        self.rng, self.household, self.shape = rng, people.household, (len(people.household), days)

    def chance(self, probability: ArrayLike) -> Mask:
        return np.less(self.rng.random(self.shape, np.float32), probability)

    def noise(self, spread: float | NDArray[np.floating]) -> Numbers:
        return self.rng.standard_normal(self.shape, np.float32) * spread

    def habit(self, mean: float, spread: float) -> Numbers:
        return mean + spread * self.rng.standard_normal((self.shape[0], 1), np.float32)

    def trait(self, probability: ArrayLike) -> Mask:
        return np.less(self.rng.random((self.shape[0], 1)), probability)

    def weekly(self, weekday: NDArray[np.int8]) -> Numbers:
        """Uniform draws that come round again on the same weekday."""
        return np.take_along_axis(self.rng.random((self.shape[0], 7), np.float32), weekday - 1, axis=1)

    def outing(self, cumulative_tastes: Numbers) -> Codes:
        draw = self.rng.random(self.shape, np.float32)
        return _OUTINGS[np.sum([draw > edge[:, None] for edge in cumulative_tastes.T[:-1]], axis=0, dtype=np.uint8)]


class _Travellers:
    """Where everyone is, from when they are free to leave, and the trips so far."""

    def __init__(self, start: Codes, end: Codes, dice: _Dice) -> None:
        self.dice = dice
        self.base = np.where((start == OVERNIGHT) & (end == OVERNIGHT), OVERNIGHT, HOME)
        self.at = start.copy()
        self.free = np.full(start.shape, _FIRST_DEPARTURE, np.float32)
        self.legs: list[tuple[NDArray[np.generic], ...]] = []

    def go(self, who: Mask, purpose: ArrayLike, *, at: ArrayLike = 0, stay: ArrayLike = 10) -> None:
        """Leaves at `at` or as soon as free, but late at night only for bed. `stay` includes the journey."""
        depart = np.maximum(self.free, np.minimum(at, _LAST_DEPARTURE)).round()
        day = np.flatnonzero(who & ((depart < _LAST_OUTING) | np.isin(purpose, (HOME, WORK, OVERNIGHT))))
        leaves, goal, lasts = (np.broadcast_to(values, who.shape).flat[day] for values in (depart, purpose, stay))
        lasts = np.maximum(lasts, 6).round()
        journey = np.minimum(4 + (day * 7 + leaves) % 23, lasts // 2)
        times = (minutes.astype(np.int16) for minutes in (leaves, leaves + journey))
        self.legs.append((day.astype(np.int32), *times, goal.astype(np.uint8), self.at.flat[day]))
        self.at.flat[day] = goal
        self.free.flat[day] = np.maximum(np.minimum(leaves + lasts, _LAST_DEPARTURE), leaves + journey + 1)

    def tour(self, who: Mask, tastes: Numbers, *, at: ArrayLike = 0) -> None:
        """One to three stops in a row."""
        for goes_on in (1, 0.6, 0.45):
            who, purpose = who & self.dice.chance(goes_on), self.dice.outing(tastes)
            self.go(who, purpose, at=at, stay=_USUAL_STAY[purpose] * np.exp(self.dice.noise(0.55)))

    def go_back(self, who: Mask) -> None:
        self.go(who & (self.at != self.base), self.base, stay=40 * np.exp(self.dice.noise(0.4)))

    def trips(self) -> Trips:
        day, *rest = (np.concatenate(column) for column in zip(*self.legs, strict=True))
        order = np.argsort(day, kind="stable")
        return Trips(day[order], *(column[order] for column in rest))


def live(people: People, weekday: NDArray[np.int8], home_shift: float, rng: np.random.Generator) -> tuple[Codes, Trips]:
    """Where each day begins, and its trips."""
    dice = _Dice(people, weekday.shape[1], rng)
    weekend = weekday >= 6
    # The night before day 1 is drawn too, or day 1 would differ from the others.
    away = _nights_away(dice, weekday)
    shifted = dice.chance(home_shift * (people.income == len(INCOMES) - 1)[:, None])
    on_duty = _duty_days(people, dice, weekday) & ~shifted & ~away[:, 1:]
    works_nights = dice.trait(0.045 * (people.employment == FULL_TIME)[:, None])
    night_shift = works_nights & np.hstack([dice.trait(np.where(weekday[:, :1] % 6 == 1, 0.2, 0.75)), on_duty])
    beds = np.select([away, night_shift], [OVERNIGHT, WORK], HOME).astype(np.uint8)
    start, end = beds[:, :-1], beds[:, 1:]

    travellers = _Travellers(start, end, dice)
    travellers.go(start == WORK, HOME, at=dice.habit(390, 40) + dice.noise(12), stay=420)
    travellers.go((start == OVERNIGHT) & (end != OVERNIGHT), HOME, at=720 + dice.noise(170), stay=60)
    commutes = on_duty & ~works_nights & (start == HOME)
    _commute(people, travellers, commutes, weekend)
    _outings(people, travellers, commutes, ~shifted, weekday)
    travellers.go(end == WORK, WORK, at=dice.habit(1290, 45) + dice.noise(10))
    travellers.go((end == OVERNIGHT) & (travellers.at != OVERNIGHT), OVERNIGHT, at=1020 + dice.noise(150))
    return start, travellers.trips()


def _nights_away(dice: _Dice, weekday: NDArray[np.int8]) -> Mask:
    """Shape (persons, days + 1), from the night before day 1. Households go away together."""
    nights = (weekday[:, :1] + np.arange(-3, weekday.shape[1]) - 1) % 7 + 1
    luck = dice.rng.random(nights.shape, np.float32)[dice.household]
    away: Mask = luck < np.where((nights == 5) | (nights == 6), 0.045, 0.01)
    for night in range(1, nights.shape[1]):
        away[:, night] |= away[:, night - 1] & (luck[:, night] > 0.6)
    return away[:, 2:]


def _duty_days(people: People, dice: _Dice, weekday: NDArray[np.int8]) -> Mask:
    """The days of going to work or school."""
    employment = people.employment[:, None]
    on_rota = dice.trait(0.26 - 0.06 * people.income[:, None]) & (employment != STUDENT)
    share = np.select([employment == FULL_TIME, employment == PART_TIME, employment == STUDENT], [1, 0.6, 0.97])
    hybrid = dice.trait(0.08 + 0.1 * people.education[:, None]) & (employment == FULL_TIME)
    office = np.where(weekday >= 6, 0.03, np.where(hybrid, np.where(weekday == 5, 0.35, 0.65), 1))
    usual: Mask = dice.weekly(weekday) < share * np.where(on_rota, 0.7, office)
    return usual & dice.chance(0.94)


def _commute(people: People, travellers: _Travellers, who: Mask, weekend: Mask) -> None:
    dice, employment = travellers.dice, people.employment[:, None]
    place = np.where(employment == STUDENT, SCHOOL, WORK)
    looseness = np.exp(dice.habit(2.8, 0.6))
    late = dice.trait(np.select([employment == PART_TIME, employment == FULL_TIME], [0.4, 0.08]))
    leave = 470 + dice.habit(0, 55) * np.where(place == WORK, 1, 0.4) + 290 * late + 30 * weekend
    hours = np.select([employment == FULL_TIME, employment == PART_TIME], [535, 320], 420) + dice.habit(0, 40)
    leave, hours = leave + dice.noise(looseness), hours + dice.noise(1.6 * looseness)
    escorts = who & ~weekend & dice.trait(0.55 * people.parent[:, None])
    rides = who & dice.trait(0.5 - 0.1 * people.borough[:, None]) & dice.chance(0.85)
    ride = dice.habit(20, 6)
    lunch = who & (hours > 400) & ~late & (place == WORK) & dice.chance(dice.habit(0.2, 0.25))

    travellers.go(escorts & dice.chance(0.85), ESCORT, at=leave - 20, stay=20 + dice.noise(5))
    travellers.go(rides, MODE_CHANGE, at=leave, stay=ride + dice.noise(4))
    travellers.go(who, place, at=leave, stay=60)
    travellers.go(lunch, MEAL, at=dice.habit(735, 25) + dice.noise(18), stay=42 + dice.noise(12))
    travellers.go(lunch, place, stay=60)
    travellers.free = np.maximum(travellers.free, who * np.minimum(leave + hours, _LAST_DEPARTURE))
    travellers.go(rides, MODE_CHANGE, stay=ride + dice.noise(4))
    travellers.go(escorts & dice.chance(0.6), ESCORT, stay=22 + dice.noise(6))


def _outings(people: People, travellers: _Travellers, commutes: Mask, willing: Mask, weekday: NDArray[np.int8]) -> None:
    dice, weekend = travellers.dice, weekday >= 6
    tastes = dice.rng.dirichlet([2.2, 1.4, 1.8, 1.5, 0.3], dice.shape[0]).cumsum(axis=1).astype(np.float32)
    energy = np.exp(dice.habit(0, 0.25) + dice.habit(0, 0.2)[dice.household] - 0.03 * people.age[:, None])
    willing = willing & (commutes | dice.chance(0.9 * energy + 0.12))
    days_off = willing & ~commutes

    travellers.tour(commutes & dice.chance(0.56 * energy), tastes)
    travellers.go_back(commutes)

    rhythm = dice.habit(0, 60) + 35 * weekend
    for usual_minute, likelihood in ((590, 0.68), (880, 0.68 + 0.1 * (weekday == 6))):
        travellers.tour(days_off & dice.chance(likelihood * energy), tastes, at=usual_minute + rhythm + dice.noise(70))
        travellers.go_back(days_off)

    club = willing & (dice.weekly(weekday) < dice.habit(0.08, 0.14)) & dice.chance(0.85)
    travellers.go(club, RECREATION, at=dice.habit(1110, 45) + dice.noise(8), stay=dice.habit(105, 20))
    # A household's members share one evening plan, and each mostly joins in.
    family = dice.household
    planned = dice.chance(np.where((weekday == 5) | (weekday == 6), 0.5, 0.28))[family]
    evening = willing & ~club & planned & dice.chance(0.8)
    purpose, leave = dice.outing(tastes)[family], 1130 + dice.noise(55)[family]
    travellers.go(evening, purpose, at=leave, stay=1.2 * _USUAL_STAY[purpose] * np.exp(dice.noise(0.4)[family]))
    travellers.go(evening & dice.chance(0.2), RECREATION, stay=130 + dice.noise(55))
    travellers.go_back(club | evening)
