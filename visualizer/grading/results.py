"""The result of grading one submission, and summaries of a class's results."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum, auto
from pathlib import Path

from visualizer.model.array_types import FloatArray
from visualizer.tables import write_table

REPORT_COLUMNS = ("file", "status", "diagnosis", "first_mismatch_step", "message")


class Status(StrEnum):
    """The verdict on a submission, from best to worst."""

    CORRECT = auto()
    INCOMPLETE = auto()
    INCORRECT = auto()
    UNREADABLE = auto()


class Diagnosis(StrEnum):
    """A known mistake that reproduces the submitted numbers."""

    SUM_INSTEAD_OF_MEAN = auto()
    GRADIENT_SIGN = auto()
    LEARNING_RATE = auto()
    LOG_BASE = auto()
    BIAS_NOT_UPDATED = auto()
    STEP_COUNT = auto()
    PENALTY = auto()
    NOT_FINITE = auto()


@dataclass(frozen=True, eq=False)
class Grade:
    """The verdict on one submission, with its numbers in the key's layout for an overlay."""

    status: Status
    message: str
    diagnosis: Diagnosis | None = None
    first_mismatch_step: int | None = None  # as the submission numbers it
    file: str = ""
    curve: FloatArray | None = None  # n × 2: the key's step and the submitted loss, both finite
    weights: FloatArray | None = None  # [W b] in axis units, with a row for each class of the key

    def to_record(self) -> dict[str, str | int | None]:
        """Return the fields of `REPORT_COLUMNS`."""
        return {column: getattr(self, column) for column in REPORT_COLUMNS}


def count_diagnoses(grades: Iterable[Grade]) -> Counter[Diagnosis]:
    """Count the `grades` that have each diagnosis."""
    return Counter(grade.diagnosis for grade in grades if grade.diagnosis)


def write_report(grades: Sequence[Grade], path: Path) -> None:
    """Write `grades` to `path` as CSV, in which no cell is a spreadsheet formula."""
    columns = [
        ["" if (value := getattr(grade, column)) is None else str(value) for grade in grades]
        for column in REPORT_COLUMNS
    ]
    write_table(path, REPORT_COLUMNS, columns)


def is_report(path: Path) -> bool:
    """Return whether `path` is a CSV file that starts with the header of `write_report`."""
    header = ",".join(REPORT_COLUMNS).encode("utf-8-sig")
    if path.suffix.lower() == ".csv" and path.is_file():
        with suppress(OSError), path.open("rb") as file:
            return file.read(len(header)) == header
    return False
