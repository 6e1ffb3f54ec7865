"""A block of a source's rows, from which typed fields are read. What cannot be read is logged and left null."""

from collections.abc import Mapping

import polars as pl

from dayloom.errors import Fault
from dayloom.quality import EXAMPLES
from dayloom.tables.fields import NO_ANSWER, TIME_FIELDS
from dayloom.tables.layout import Column
from dayloom.tables.log import FAULTS_PER_CHECK, Log
from dayloom.tables.numbers import THOUSANDS_POINT, divided, marks_shown, plain_numbers, read_with
from dayloom.tables.sheet import FILE, ROW
from dayloom.tables.source import Source
from dayloom.tables.spelling import among, blank, fold, quoted, tidy, translate


class Cells:
    def __init__(self, source: Source, frame: pl.DataFrame, log: Log) -> None:
        self.source, self.frame, self.log = source, frame, log
        self.layout = source.layout
        self._columns: dict[str, pl.Series] = {}

    def where(self, keep: pl.Series) -> "Cells":
        return self if keep.all() else Cells(self.source, self.frame.filter(keep), self.log)

    @property
    def rows(self) -> pl.Series:
        return self.frame[ROW]

    def note_left_out(self, code: str, keep: pl.Series) -> pl.Series:
        """Counts the rows that are not kept, and returns `keep`."""
        if not keep.all():
            left_out = self.frame.select(FILE, ROW).filter(~keep)
            examples = ({"file": self.log.files[file], "row": row} for file, row in left_out.head(EXAMPLES).iter_rows())
            self.log.note(code, left_out.height, *examples)
        return keep

    def has(self, field: str) -> bool:
        return field in self.source.present

    def spec(self, field: str) -> Column:
        return self.source.wanted.get(field) or Column(column=field)

    def origin(self, field: str) -> str:
        """The column that a field comes from."""
        spec = self.spec(field)
        return self.source.main_column(field, spec) or spec.hour or ", ".join(spec.join) or field

    def constant(self, value: object, dtype: pl.DataType) -> pl.Series:
        return pl.Series([value], dtype=dtype).new_from_index(0, self.frame.height)

    def refuse(
        self, bad: pl.Series, column: str, message: str, cells: pl.Series | None = None, *, most: int = FAULTS_PER_CHECK
    ) -> None:
        """Logs a fault for the first bad rows, unlike ones first. `{}` in the message stands for the cell."""
        if not bad.any():
            return
        rows = self.frame.select(FILE, ROW).with_columns(cell=pl.lit("") if cells is None else cells.cast(pl.String))
        rows = rows.filter(bad).sort(pl.col("cell").is_first_distinct(), descending=True, maintain_order=True)
        for file, row, cell in rows.head(most).iter_rows():
            text = message.replace("{}", quoted(cell or ""), 1)
            place = {"table": self.source.into, "file": self.log.files[file], "column": self.source.header(column)}
            self.log.fault(Fault(message=text, row=row, **place))

    def column(self, name: str) -> pl.Series:
        """One of the file's columns, as text."""
        position = self.source.find(name)[0]
        if position not in self._columns:
            self._columns[position] = tidy(self.frame[position])
        return self._columns[position]

    def raw(self, field: str) -> pl.Series:
        """A field's text before codes are applied; all null if the file does not have it."""
        spec = self.spec(field)
        if self.source.lacks(field, spec):
            return self.constant(None, pl.String())
        if name := self.source.main_column(field, spec):
            return self.column(name)
        if spec.join:
            return pl.select(
                pl.concat_str([pl.lit(self.column(name)) for name in spec.join], separator="-")
            ).to_series()
        if spec.from_file:
            return pl.Series(self.log.files).str.extract(spec.from_file).gather(self.frame[FILE])
        return self.constant(spec.value, pl.String())

    def answered(self, cells: pl.Series, field: str) -> pl.Series:
        """Blanks the codes for no answer."""
        spec = self.spec(field)
        listed = {fold(code) for code in spec.codes}
        # The layout's codes spare times, where 995 is as good a minute as any.
        shared = [] if field in TIME_FIELDS else self.layout.missing
        unanswered = cells.is_in([code for code in NO_ANSWER if fold(code) not in listed])
        if codes := [*spec.missing, *(code for code in shared if fold(code) not in listed)]:
            unanswered |= among(cells, codes) & cells.is_not_null()
        if count := int(unanswered.sum()):
            example = {"table": self.source.into, "column": self.source.header(self.origin(field))}
            self.log.note("missing_codes", count, example | {"code": cells.filter(unanswered)[0]})
        return blank(cells, unanswered)

    def text(self, field: str) -> pl.Series:
        """A field's text after the layout's missing codes, cases, codes and bands."""
        spec, origin = self.spec(field), self.origin(field)
        if self.source.lacks(field, spec):
            return self.raw(field)
        cells = self.answered(self.raw(field), field)
        ruled = self.constant(None, pl.String())
        for case in reversed(spec.cases):
            fits = pl.select(
                pl.all_horizontal(pl.lit(among(self.column(name), codes)) for name, codes in case.when.items())
            )
            ruled = ruled.set(fits.to_series(), case.then)
        if spec.cases:
            cells = blank(cells, ruled.is_not_null())
        if spec.bands:
            labels, bounds = zip(*sorted(spec.bands.items(), key=lambda band: band[1]), strict=True)
            numbers = self.parse_numbers(cells, origin)
            self.refuse(
                numbers < bounds[0], origin, "{} is below the layout's lowest band. List it under `missing`.", cells
            )
            band = pl.Series(bounds).search_sorted(numbers.fill_null(bounds[0]), side="right")
            cells = blank(pl.Series([None, *labels]).gather(band), numbers.is_null())
        elif spec.codes or spec.otherwise is not None:
            folded = {fold(code): meaning for code, meaning in spec.codes.items()}
            meant = translate(
                cells, lambda code: spec.codes.get(code, folded.get(fold(code), spec.otherwise)), pl.String()
            )
            message = f"The code {{}} is unknown. Add it to the layout, under `codes` or `missing` of {field}."
            self.refuse(cells.is_not_null() & meant.is_null(), origin, message, cells)
            cells = meant
        return ruled.fill_null(cells) if spec.cases else cells

    def word(self, field: str, words: Mapping[str, object], dtype: pl.DataType, choices: str) -> pl.Series:
        """A field that holds one of a few words, which are given folded."""
        if not self.has(field):
            return self.constant(None, dtype)
        cells = self.text(field)
        meant = translate(cells, lambda cell: words.get(fold(cell)), dtype)
        message = f"The code {{}} is unknown. Use {choices}, or give its meaning under `codes` in a layout."
        self.refuse(cells.is_not_null() & meant.is_null(), self.origin(field), message, cells)
        return meant

    def number(self, field: str, *, lowest: float | None = None) -> pl.Series:
        spec, origin, cells = self.spec(field), self.origin(field), self.text(field)
        numbers = divided(self.parse_numbers(cells, origin), spec.divide_by) + spec.add
        if spec.zero_beside and self.has(field):
            beside = plain_numbers(self.column(spec.zero_beside).str.replace_all("[ ,.]", ""))
            numbers = numbers.set(numbers.is_null() & (beside >= 0).fill_null(False), 0)
        if lowest is not None:
            message = (
                f"The {field} is {{}} and must be at least {lowest:g}. "
                "If that stands for no answer, list it under `missing` in a layout."
            )
            self.refuse(numbers < lowest, origin, message, cells)
        return numbers

    def whole(self, field: str, lowest: int, highest: int) -> pl.Series:
        numbers = self.number(field, lowest=lowest)
        bad = (numbers != numbers.floor()) | (numbers > highest)
        self.refuse(
            bad,
            self.origin(field),
            f"The {field} must be a whole number from {lowest} to {highest}, not {{}}.",
            self.raw(field),
        )
        return blank(numbers, bad | (numbers < lowest)).cast(pl.Int32)

    def parse_numbers(self, cells: pl.Series, column: str) -> pl.Series:
        numbers = plain_numbers(cells)
        typed = self.source.numeric.issuperset(self.source.find(column))
        # A point may group thousands only where commas are free to be decimal marks.
        points_are_decimal = typed or (self.source.first.separator == "," and self.layout.decimal_mark != ",")
        if numbers.null_count() == cells.null_count() and (
            points_are_decimal or not cells.str.contains(THOUSANDS_POINT).any()
        ):
            return numbers
        point, comma = read_with(cells, "."), read_with(cells, ",")
        numbers = point.fill_null(comma)
        doubtful = (point != comma).fill_null(False)
        if typed:
            doubtful &= ~cells.str.contains(THOUSANDS_POINT)
        if doubtful.any():
            marks = (
                {self.layout.decimal_mark}
                if self.layout.decimal_mark
                else marks_shown(cells) or self.source.decimal_marks
            )
            if marks == {","}:
                numbers = comma.zip_with(doubtful, numbers)
            elif marks != {"."} and (marks or self.source.first.separator == ";" or cells.str.contains(",").any()):
                message = (
                    "In {} the mark could be decimal or group thousands. "
                    'Set `decimal_mark` in the layout to "." or ",".'
                )
                self.refuse(doubtful, column, message, cells, most=1)
        message = "{} is not a number. Correct it, leave it blank, or list it under `missing` in a layout."
        self.refuse(cells.is_not_null() & numbers.is_null(), column, message, cells)
        return numbers
