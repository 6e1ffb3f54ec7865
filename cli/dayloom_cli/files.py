"""Users' paths as the parts of an upload."""

from collections.abc import Iterable
from pathlib import Path

from dayloom_cli.errors import ClientError

_TABLE_SUFFIXES = {
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".gz",
    ".json",
    ".jsonl",
    ".parquet",
    ".xlsx",
    ".xls",
    ".ods",
    ".zip",
}


def named_files(paths: Iterable[str | Path]) -> list[tuple[str, Path]]:
    """Each file under its stem. A folder stands for the tables in it, and `trips=week.csv` gives a name."""
    files = []
    for given in paths:
        name, _, rest = str(given).partition("=")
        if (path := Path(given)).is_dir():
            found = [each for each in sorted(path.iterdir()) if _is_table(each)]
            if not found:
                raise ClientError(f"The folder {path} holds no tables.")
            files += [(_stem(each), each) for each in found]
        elif path.is_file():
            files.append((_stem(path), path))
        elif rest and Path(rest).is_file():
            files.append((name, Path(rest)))
        else:
            raise ClientError(f"There is no file or folder {given}.")
    return files


def _is_table(path: Path) -> bool:
    # Excel keeps a lock file beginning with ~$ beside an open workbook.
    return path.is_file() and path.suffix.lower() in _TABLE_SUFFIXES and not path.name.startswith((".", "~$"))


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem
