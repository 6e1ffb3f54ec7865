"""An evaluation in the diary paper's terms: one later day, predicted from some earlier ones."""

from collections.abc import Sequence

import altair as alt

from dayloom.diaries.evaluation.schema import Evaluation, PaperCell
from dayloom.reports import charts
from dayloom.reports.charts import Cell
from dayloom.reports.outline import Figure, Section, Table
from dayloom.reports.wording import number, percent

METHODS = {
    "contextual": "Contextual imputer",
    "lagrangian": "Lagrangian imputer",
    "weekday_mean": "Mean for the weekday",
    "own_mean": "Person's own mean",
    "yesterday": "Same as yesterday",
    "paper_layer": "Paper's layer",
    "constant": "Constant",
    "random_forest": "Random forest",
    "neural_network": "Neural network",
}


def paper_section(evaluation: Evaluation) -> Section:
    cells = sorted(evaluation.paper_tables, key=lambda cell: (len(cell.input_days), cell.input_days, cell.target_day))
    return Section("Day by day", [_heatmaps(cells), _longest(cells)] if cells else [])


def _days(days: Sequence[int]) -> str:
    is_run = len(days) > 2 and days[-1] - days[0] == len(days) - 1
    return f"{days[0]} to {days[-1]}" if is_run else ", ".join(map(str, days))


def _heatmaps(cells: Sequence[PaperCell]) -> Figure:
    errors = {
        method: [
            Cell(_days(cell.input_days), str(cell.target_day), score.rmse.value)
            for cell in cells
            for score in cell.scores
            if score.method == method
        ]
        for method in ("contextual", "lagrangian")
    }
    every = [cell.value for each in errors.values() for cell in each]
    targets = [str(day) for day in sorted({cell.target_day for cell in cells})]
    titles = ("Days given", "Day predicted", "RMSE of memberships")
    plots = [
        charts.heatmap(
            each, titles, digits=3, columns=targets, extent=(min(every), max(every) + 1e-6), width=300
        ).properties(title=charts.heading(METHODS[method]))
        for method, each in errors.items()
        if each
    ]
    caption = (
        "Paler is better. Each cell rests on the persons who reported all of its days, "
        "so cells differ in who they count."
    )
    return Figure(
        "rmse", "Error in a day's type, by the days given", caption, alt.HConcatChart(hconcat=plots, spacing=36)
    )


def _longest(cells: Sequence[PaperCell]) -> Table:
    longest = sorted({cell.target_day: cell for cell in cells}.items())
    methods = list(dict.fromkeys(score.method for _, cell in longest for score in cell.scores))
    rows = []
    for target, cell in longest:
        scores = {each.method: f"{number(each.rmse.value, 3)} ({percent(each.accuracy.value)})" for each in cell.scores}
        rows.append(
            (str(target), _days(cell.input_days), f"{cell.person_count:,}", *(scores.get(m, "") for m in methods))
        )
    header = ("Day", "Given", "Persons", *(METHODS[method] for method in methods))
    caption = "RMSE of memberships, and in brackets how often the likeliest day type is the right one."
    return Table("Every method, given the most days", header, rows, text_columns=2, caption=caption)
