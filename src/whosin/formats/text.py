"""Text and JSON files."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import charset_normalizer

from whosin.errors import DataError

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "cp1252"]
MAX_TEXT_BYTES = 1_000_000_000


def read_bytes(file: Path, limit: int = MAX_TEXT_BYTES) -> bytes:
    try:
        if file.stat().st_size > limit:
            raise DataError(f"{file} is larger than the limit of {limit // 10**6:,} MB.")
        return file.read_bytes()
    except OSError as error:
        raise DataError(f"{file} cannot be read: {error.strerror}.") from error


def read_text(file: Path) -> str:
    data = read_bytes(file)
    text = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=1).best()
    if text is None or "\0" in str(text):
        raise DataError(f"{file} is not a text file; save it as UTF-8 text.")
    return str(text).replace("\r\n", "\n").replace("\r", "\n")


def is_json(text: str) -> bool:
    return text[:1000].lstrip().startswith(("{", "[{", "[]", "[\n", "[ "))


def json_records(file: Path, text: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yield each object of JSON Lines or of one JSON array, with the line that it starts on."""
    decoder, line, start = json.JSONDecoder(), 1, 0
    while (found := text.find("{", start)) >= 0:
        if text[start:found].strip("[], \t\n"):
            break
        line += text.count("\n", start, found)
        try:
            record, start = decoder.raw_decode(text, found)
        except json.JSONDecodeError as error:
            raise DataError(
                f"{file}, line {error.lineno}: not valid JSON ({error.msg})."
            ) from error
        except (RecursionError, ValueError) as error:
            raise DataError(
                f"{file}, line {line}: its JSON is nested too deeply, or a number is too long."
            ) from error
        yield line, record
        line += text.count("\n", found, start)
    if rest := text[start:].lstrip("[], \t\n"):
        line += text.count("\n", start, len(text) - len(rest))
        raise DataError(f"{file}, line {line}: a JSON object was expected.")


@contextmanager
def fields_of(file: Path, line: int) -> Iterator[None]:
    """Name the record whose fields are missing or of the wrong kind."""
    try:
        yield
    except KeyError as error:
        raise DataError(f"{file}, line {line}: the field {error} is missing.") from error
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise DataError(f"{file}, line {line}: malformed ({error}).") from error
