"""The `data.*` options."""

from typing import Literal

from pydantic import Field, field_validator

from kgx.io.tables.columns import DateOrder
from kgx.io.tables.limits import encodings
from kgx.settings import Names, Settings


class DataSettings(Settings):
    split: Literal["auto", "given", "random", "time", "kfold"] = Field(
        default="auto",
        description="How test items are chosen. auto: the given split if there is one, else random",
    )
    test_share: float = Field(
        default=0.1, ge=0, le=0.9, description="Share of each user's items held out by a random or time split"
    )
    folds: int = Field(default=5, ge=2, le=100, description="Number of folds of a kfold split")
    fold: int = Field(default=1, ge=1, le=100, description="Which fold is the test set, from 1")
    given_split: str = Field(
        default="", description="Which of MovieLens's own splits is the given one, such as u1, ua or r1"
    )
    validation: Literal["train", "apart"] = Field(
        default="train",
        description="Whether the rows of a given validation file join the training data, or stay apart from it",
    )
    threshold: float | None = Field(default=None, description="Lowest rating that counts as an interaction")
    exclude: Names = Field(default=(), description="Relations to leave out of the graph")
    encoding: str = Field(
        default="utf-8", description="Encoding of the text files, as cp1252, or of one, as items.csv:cp1252"
    )
    outside_encoding: str = Field(default="utf-8", description="Encoding of outside lists and explanations")
    date_order: DateOrder = Field(
        default="auto", description="How 03/04/2021 is read: day first (dmy) or month first (mdy)"
    )

    @field_validator("threshold", mode="before")
    @classmethod
    def _none_if_empty(cls, value: object) -> object:
        return None if value == "" else value

    @field_validator("encoding", "outside_encoding")
    @classmethod
    def _known_encoding(cls, stated: str) -> str:
        try:
            for name in encodings(stated).values():
                "x".encode(name)
        except (LookupError, ValueError):
            raise ValueError("Use a text encoding such as utf-8, cp1252, latin-1 or utf-16") from None
        return stated
