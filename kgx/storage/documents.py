"""TOML and JSON documents, such as recipes, tours and studies. A fault in one is a message that says where."""

import json
import reprlib
import tomllib
from pathlib import Path
from typing import Any, TypeVar

import pydantic

from kgx.errors import KgxError
from kgx.storage.files import trying_to

ModelT = TypeVar("ModelT", bound=pydantic.BaseModel)


def read_toml(path: Path) -> dict[str, Any]:
    try:
        with trying_to(f"read {path}"):
            return tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise KgxError(f"{path.name} is not valid TOML in UTF-8: {error}.") from None


def parse_json(content: bytes, name: str) -> dict[str, Any]:
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise KgxError(f"{name} is damaged, or is not JSON in UTF-8: {error}.") from None
    if not isinstance(document, dict):
        raise KgxError(f"{name} is damaged: it must hold one JSON object.")
    return document


def check_format(name: str, found: object, newest: int) -> None:
    """Before any other check, since a later format may hold anything."""
    if isinstance(found, int) and found > newest:
        raise KgxError(f"{name} was saved by a newer kgx, in format {found}. Upgrade kgx to open it.")


def validated(kind: type[ModelT], content: object, lead: str) -> ModelT:
    """`content` as this model, or else a message that goes on from `lead` with the first fault."""
    try:
        return kind.model_validate(content)
    except pydantic.ValidationError as error:
        fault = error.errors()[0]
    # People count a list's entries from 1.
    keys = [str(key + 1 if isinstance(key, int) else key) for key in fault["loc"] if key != "[key]"]
    place, problem = ".".join(keys), fault["msg"].removeprefix("Value error, ")
    if fault["type"] == "extra_forbidden":
        problem = "unknown key" if keys[1:] else f"unknown key. The keys are {', '.join(kind.model_fields)}"
    elif fault["type"] != "value_error" and isinstance(fault["input"], str | int | float):
        problem = f"it can't be {reprlib.repr(fault['input'])}. {problem}"
    raise KgxError(f"{lead}{place}: {problem}." if place else f"{lead}{problem}.")
