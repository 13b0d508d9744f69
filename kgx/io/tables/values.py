"""Numbers and times from text. What could be read in two ways is refused, never guessed."""

import warnings
from collections.abc import Iterable
from contextlib import suppress

import numpy as np
import pandas as pd

from kgx.core.arrays import Bools, Floats
from kgx.errors import KgxError, Remedy
from kgx.io.tables.columns import DateOrder

_MISSING = ("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "nil", "-", "–", "—", "?", "\\n")
YES, NO = ("1", "1.0", "true", "yes", "y", "t"), ("0", "0.0", "false", "no", "n", "f")
_THUMBS = ("thumbs {}", "thumbs_{}", "thumbs-{}", "thumbs{}", "thumb {}", "{}vote", "{}")
_UP, _DOWN = ([thumb.format(way) for thumb in _THUMBS] for way in ("up", "down"))
LIKES = ("like", "liked", "love", "loved", "positive", "recommended", "👍", *_UP)
DISLIKES = ("dislike", "disliked", "hate", "hated", "negative", "not recommended", "👎", *_DOWN)
_TRUTHS = dict.fromkeys(YES + LIKES, "1") | dict.fromkeys(NO, "0") | dict.fromkeys(DISLIKES, "-1")
_PLAIN = r"[-+]?(?:(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?|inf|infinity)"
_GROUPED = r"[-+]?[1-9][0-9]{{0,2}}(?:[{0}][0-9]{{3}})+(?:[{1}][0-9]*)?"
_SPACES = " '’\u00a0\u202f\u2009"
_DAY_AND_MONTH = r"^([0-9]{1,2})[-/.] ?([0-9]{1,2})[-/.] ?([0-9]{4}|[0-9]{2})((?:[^0-9].*)?)$"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_HAS_DATE = (
    rf"(?i)^[0-9]{{4}}[-/.][0-9]|^[0-9]{{8}}T|{_MONTH}.*[0-9]{{4}}|[0-9].*{_MONTH}[a-z]*[-/., ]+[0-9]{{2}}"
)
_COMPACT_DATES = {8: "%Y%m%d", 14: "%Y%m%d%H%M%S"}
_LATEST = 1e11  # as seconds this is the year 5138, and as milliseconds 1973
_SERIAL_DAYS = (25569, 55000)  # how spreadsheets number the days from 1970 to 2050
_RECENT = (6e8, 4e9)  # seconds from 1989 to 2096


def _refuse(
    column: "pd.Series[str]", faulty: "Bools | pd.Series[bool]", file: str, *problem: str | Remedy
) -> None:
    if faulty.any():
        line, value = next(iter(column[faulty].items()))
        raise KgxError(f"{file}, line {line}: {column.name} {value[:40]!r} ", *problem)


def _floats(text: "pd.Series[str]") -> Floats:
    return text.astype("float64[pyarrow]").to_numpy(np.float64, copy=True, na_value=np.nan)


def _is_missing(column: "pd.Series[str]") -> "pd.Series[bool]":
    return column.str.lower().isin(_MISSING)


def _numbers_or_nan(column: "pd.Series[str]", file: str) -> Floats:
    with suppress(ValueError):  # nearly every file
        return _floats(column if (filled := column != "").all() else column.where(filled))
    text = column.str.lower().str.replace("−", "-")
    text = text.mask(text.isin(_TRUTHS), text[text.isin(_TRUTHS)].map(_TRUTHS))
    spaced = text.str.fullmatch(_GROUPED.format(_SPACES, ".,"))
    text = text.mask(spaced, text.str.replace(f"[{_SPACES}]", "", regex=True))
    commas_group, points_group = (text.str.fullmatch(_GROUPED.format(*marks)) for marks in (",.", ".,"))
    with_comma = text.str.fullmatch(r"[-+]?[0-9.]*,[0-9]+(?:e[-+]?[0-9]+)?")
    if (with_comma & ~commas_group).any() or (points_group & text.str.contains(r"\..*\.")).any():
        text = text.mask(points_group, text.str.replace(".", "")).str.replace(",", ".")
    elif (text.str.contains(r",.*,|\.") & (commas_group | text.str.fullmatch(_PLAIN))).any():
        text = text.mask(commas_group, text.str.replace(",", ""))
    else:
        problem = "may have a decimal comma or a thousands comma. Write it with a decimal point, or no comma."
        _refuse(column, commas_group, file, problem)
    return _floats(text.where(text.str.fullmatch(_PLAIN)).str.removeprefix("+"))


def numbers(column: "pd.Series[str]", file: str) -> Floats:
    """The column's numbers, NaN where there is none. Decimal commas and grouped digits are understood."""
    result = _numbers_or_nan(column, file)
    unread = column[np.isnan(result)]
    _refuse(unread, ~_is_missing(unread), file, "is not a number.")
    return result


def date_order(columns: Iterable["pd.Series[str]"], given: DateOrder) -> DateOrder:
    """Whether days or months come first, if it is given or some date in these columns settles it."""
    if given != "auto":
        return given
    for column in (column for column in columns if not column.str.isdecimal().all()):
        parts = column[column.str.match(_DAY_AND_MONTH)].drop_duplicates().str.extract(_DAY_AND_MONTH)
        if (parts[0].astype(int) > 12).any():
            return "dmy"
        if (parts[1].astype(int) > 12).any():
            return "mdy"
    return "auto"


def times(column: "pd.Series[str]", file: str, order: DateOrder) -> Floats:
    """Unix seconds, NaN where there is no time, from seconds, milliseconds or dates."""
    result = _numbers_or_nan(column, file)
    _refuse(column, np.isinf(result), file, "is not a time.")
    is_number = ~np.isnan(result)
    numbered = slice(None) if is_number.all() else is_number  # a slice copies nothing
    result[numbered] = _from_numbers(column[numbered], result[numbered])
    is_date = ~is_number
    is_date[~is_number] = ~_is_missing(column[~is_number])
    if is_date.any():
        result[is_date] = _from_dates(column[is_date], file, date_order([column[is_date]], order))
    problem = "is not a date or a time. Write dates as 2021-02-03, or give seconds or milliseconds."
    _refuse(column, (is_date & np.isnan(result)) | (result < -_LATEST / 2), file, problem)
    return result


def _seconds(dates: "pd.Series[pd.Timestamp]") -> Floats:
    moments = dates.dt.tz_localize(None).to_numpy("datetime64[us]")
    return np.asarray((moments - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


def _from_numbers(text: "pd.Series[str]", values: Floats) -> Floats:
    for digits, layout in _COMPACT_DATES.items():
        if (
            len(text)
            and len(text.iloc[0]) == digits
            and text.str.fullmatch(f"(?:19|20)[0-9]{{{digits - 2}}}").all()
        ):
            with suppress(ValueError):
                return _seconds(pd.to_datetime(text, format=layout, utc=True))
    if ((values > _SERIAL_DAYS[0]) & (values < _SERIAL_DAYS[1])).all():
        return np.round((values - _SERIAL_DAYS[0]) * 86400, 3)
    unit, largest = 1.0, max(values.max(initial=0), -values.min(initial=0))
    while largest / unit >= _LATEST:
        unit *= 1000
    if unit == 1:
        return values
    # Exports that were joined can mix seconds with milliseconds.
    return np.where((values > _RECENT[0]) & (values < _RECENT[1]), values, values / unit)


def _from_dates(column: "pd.Series[str]", file: str, order: DateOrder) -> Floats:
    distinct = column.drop_duplicates()
    text = _year_first(distinct, file, order)
    text = text.where(text.str.contains(_HAS_DATE), "")  # or a bare 12:30 would be read as today
    seconds = _seconds(pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce"))
    unread = np.isnan(seconds)
    with warnings.catch_warnings(action="ignore"), suppress(ValueError, OverflowError):
        seconds[unread] = _seconds(pd.to_datetime(text[unread], format="mixed", utc=True, errors="coerce"))
    return seconds[pd.Index(distinct).get_indexer(pd.Index(column))]


def _year_first(dates: "pd.Series[str]", file: str, order: DateOrder) -> "pd.Series[str]":
    """The dates, with `03/04/2021` rewritten as `2021-04-03` or `2021-03-04`."""
    numeric = dates.str.match(_DAY_AND_MONTH)
    if not numeric.any():
        return dates
    first, second, year, clock = (part for _, part in dates[numeric].str.extract(_DAY_AND_MONTH).items())
    if order == "auto":
        _refuse(
            dates[numeric],
            first.astype(int) != second.astype(int),
            file,
            "is ambiguous: the day or the month may come first, and no date in the column settles it. "
            "Say which, dmy or mdy, with ",
            Remedy("setting", "data.date_order", "dmy"),
            ".",
        )
    day, month = (second, first) if order == "mdy" else (first, second)
    problem = f"does not have the {'month' if order == 'mdy' else 'day'} first, as the other dates do."
    _refuse(dates[numeric], month.astype(int) > 12, file, problem)
    year = year.mask(year.str.len() == 2, ("20" + year).where(year < "69", "19" + year))
    return dates.mask(numeric, year + "-" + month.str.zfill(2) + "-" + day.str.zfill(2) + clock)
