"""One colour for each activity, in every chart and in the console."""

ACTIVITY_COLOURS = {
    # Home fills most of every day, so it is the pale ground on which the rest stand out.
    "H": "#e4e1d8",
    "W": "#1f4e8c",
    "S": "#6fb7e9",
    "A": "#882255",
    "M": "#e69f00",
    "L": "#c4500a",
    "R": "#1b9677",
    "E": "#f0e442",
    "C": "#1a1a1a",
    "N": "#8a6fd1",
    "O": "#a8a8ae",
}
_SPARE = (
    *("#117733", "#cc6677", "#332288", "#99ddcc", "#664400", "#ffbbcc", "#999933", "#aa4499"),
    *("#555555", "#00628b", "#bbcc33", "#ff7755", "#bbaaff", "#550011", "#33cccc"),
)

INK = "#22262b"
MUTED = "#666d76"
FAINT = "#b9bec5"
RULE = "#e5e7ea"
# For what is not an activity, so neither is an activity's colour.
ACCENT = "#17657d"
CONTRAST = "#d2693c"


def activity_colours(activities: str) -> dict[str, str]:
    """The colour of each letter of an alphabet. A user's own letters take the colours that it leaves free."""
    unused = [colour for letter, colour in ACTIVITY_COLOURS.items() if letter not in activities]
    free = iter([*unused, *_SPARE])
    return {letter: ACTIVITY_COLOURS.get(letter) or next(free) for letter in activities}
