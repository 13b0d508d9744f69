"""Numbers and times from text."""

import numpy as np
import pandas as pd

from kgx.arrays import Floats
from kgx.data.settings import DateOrder


def numbers(column: "pd.Series[str]", file: str) -> Floats:
    return column.where(column != "").astype("float64[pyarrow]").to_numpy(np.float64, na_value=np.nan)


def times(column: "pd.Series[str]", file: str, order: DateOrder) -> Floats:
    return numbers(column, file)
