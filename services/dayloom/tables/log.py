"""What is found while a batch is read: faults that fail it, and notes on what was left out."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dayloom.errors import MAX_FAULTS, Fault, InvalidInputError
from dayloom.quality import EXAMPLES, Finding

FAULTS_PER_CHECK = 10
"""So that one bad column does not crowd the others out of the list."""

_NOTES = {
    "files_ignored": "Files or sheets that hold none of the tables were not read.",
    "columns_ignored": "Columns that the table or the layout has no use for were not read.",
    "rows_filtered": "Rows were left out by the layout's filters.",
    "missing_codes": "Cells that hold a code for no answer were read as blank.",
    "label_case": "Labels that differ only in case were given one spelling.",
    "person_from_file": "Files with no person column gave their names to their persons.",
    "one_day": "Records with clock times and no day or date column were read as day 1.",
    "imputed_chains": "Chains whose source is `imputed` were left blank, so that they do not pass for reported days.",
    "blank_records": "Sensor records with no time or no reading were left out.",
    "household_not_sent": "Persons got no household attributes from this batch, since their household is not in it. "
    "Send the households table with them.",
    "household_without_persons": "Households were not used, since nobody is known to belong to them. "
    "Send them with their persons.",
    "household_filter_skipped": "The layout's filter on households could not be applied, since they were not sent.",
}


class Log:
    def __init__(self) -> None:
        self.faults: list[Fault] = []
        self.files: list[str] = []
        """Rows carry their file as a position in this list."""
        self._notes: dict[str, Finding] = {}

    @property
    def notes(self) -> list[Finding]:
        return list(self._notes.values())

    def note(self, code: str, count: int, *examples: dict[str, Any]) -> None:
        if count:
            note = self._notes.setdefault(code, Finding(code=code, description=_NOTES[code], count=0, examples=[]))
            note.count += count
            note.examples = [*note.examples, *(new for new in examples if new not in note.examples)][:EXAMPLES]

    def fault(self, fault: Fault) -> None:
        if fault not in self.faults:
            self.faults.append(fault)

    @property
    def full(self) -> bool:
        return len(self.faults) >= MAX_FAULTS

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Keeps the faults of a file that cannot be read, so that the other files are still checked."""
        try:
            yield
        except InvalidInputError as error:
            self.faults += error.faults

    def raise_faults(self, advice: str | None = None) -> None:
        """`advice` is for the batch as a whole, and goes with the first fault, which is the one always shown."""
        if self.faults:
            first, *rest = sorted(self.faults[:MAX_FAULTS], key=lambda fault: (fault.file or "", fault.row or 0))
            if advice:
                first = first.model_copy(update={"message": f"{advice} {first.message}"})
            raise InvalidInputError.of([first, *rest])
