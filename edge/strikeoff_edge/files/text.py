"""Text, numbers and names as people type them."""

import math
import re
import unicodedata
from pathlib import Path

from strikeoff_edge.errors import InputError

MAX_TYPED_BYTES = 4_000_000
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2},\d{3}")
# Thousands that cannot be taken for decimals: 1 234,5 and 1.234,5 and 1,234.5 and 1'234.5.
_THOUSANDS = re.compile(
    r"[+-]?[1-9]\d{0,2}(?:([ '’])\d{3}(?:\1\d{3})*(?:[.,]\d+)?|([.,])\d{3}(?:\2\d{3})*(?!\2)[.,]\d+)"
)


def read_text(path: str | Path) -> str:
    """The file as UTF-8, with or without a byte-order mark, every line ending made a line feed."""
    path = Path(path)
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_TYPED_BYTES + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8") from error
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text; save it again as UTF-8")
    if len(text) > MAX_TYPED_BYTES:
        raise InputError(f"{path}: larger than {MAX_TYPED_BYTES // 10**6} MB, the limit for a typed file")
    return text


def parse_number(text: str, unit: str = "", decimal_comma: bool = False) -> float:
    """A number with a decimal point or comma, and perhaps its unit. Raises ValueError with the cause.

    `1,250` could be either, so it is refused unless the file is known to use a `decimal_comma`.
    """
    digits = unicodedata.normalize("NFKC", text).replace("−", "-").strip().lower().removesuffix(unit).strip()
    if grouped := _THOUSANDS.fullmatch(digits):
        digits, decimal_comma = digits.replace(grouped[1] or grouped[2], ""), True
    if not _NUMBER.fullmatch(digits) or not math.isfinite(value := float(digits.replace(",", "."))):
        raise ValueError(f"{text.strip()[:40]!r} is not a number" + (f" of {unit}" if unit else ""))
    if not decimal_comma and _GROUPED.fullmatch(digits):
        raise ValueError(f"{digits!r} is ambiguous; write {digits.replace(',', '')} or {digits.replace(',', '.')}")
    return value


def fold_name(name: str) -> str:
    """A key or heading without its case, spacing or hyphens: `Diameter (mm)` is `diameter_mm`."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", name).casefold()))
