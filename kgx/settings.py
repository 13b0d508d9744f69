"""Typed settings, and reading them from `name.option=value` pairs."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, TypeVar

import pydantic

from kgx.errors import KgxError


def _split_names(value: object) -> object:
    return [name.strip() for name in value.split("|") if name.strip()] if isinstance(value, str) else value


# Several values in one setting, typed as `a|b`: names of relations contain commas.
Names = Annotated[tuple[str, ...], pydantic.BeforeValidator(_split_names)]
Sizes = Annotated[tuple[pydantic.PositiveInt, ...], pydantic.BeforeValidator(_split_names)]


Presets = Mapping[str, Mapping[str, Any]]

_FILE: dict[str, Any] = {"path": True}
_AUTOMATIC: dict[str, Any] = {"automatic": True}


class Settings(pydantic.BaseModel):
    """The options of one algorithm, as a pydantic model. Each field's bounds and description make its widget."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    # Named sets of values, chosen with `name.preset=...`; options given beside a preset win.
    presets: ClassVar[Presets] = {}

    @classmethod
    def file_options(cls) -> list[str]:
        """The options that were made with `file_setting`."""
        return [option for option, field in cls.model_fields.items() if field.json_schema_extra == _FILE]

    @classmethod
    def is_automatic(cls, option: str) -> bool:
        """Whether the option was made with `automatic`."""
        return option in cls.model_fields and cls.model_fields[option].json_schema_extra == _AUTOMATIC

    @classmethod
    def shown(cls, option: str, value: object) -> str:
        """An option's value as people read it, and can type it."""
        return "auto" if not value and cls.is_automatic(option) else as_text(value)

    def files(self) -> dict[str, str]:
        """The files that these settings name, by option."""
        return {option: file for option in self.file_options() if (file := getattr(self, option))}


SettingsT = TypeVar("SettingsT", bound=Settings)


def file_setting(default: str = "", description: str | None = None) -> Any:
    """A field of `Settings` that names a file.

    Results are cached by the file's content, the file travels to a cluster, and no visitor can choose it.
    """
    return pydantic.Field(default, description=description, exclude=True, json_schema_extra=_FILE)


def automatic(description: str, most: int | None = None) -> Any:
    """A count that kgx chooses unless it is given. It then holds 0, and is shown and typed as `auto`."""
    return pydantic.Field(0, ge=0, le=most, description=description, json_schema_extra=_AUTOMATIC)


def default(kind: type[Settings], name: str, value: object) -> Any:
    """An inherited setting with another default, and the same bounds and description."""
    inherited = kind.model_fields[name]
    field: Any = pydantic.Field(value, description=inherited.description)
    field.metadata = list(inherited.metadata)
    return field


def resolve(kind: type[SettingsT], name: str, options: Mapping[str, object]) -> SettingsT:
    """The settings of `name`: its defaults, changed by the options that start with `name.`."""
    given = {
        key.rpartition(".")[2]: value for key, value in options.items() if key.rpartition(".")[0] == name
    }
    if "regularisation" in kind.model_fields and "regularization" in given:  # either spelling will do
        given["regularisation"] = given.pop("regularization")
    given |= {option: 0 for option, value in given.items() if kind.is_automatic(option) and value == "auto"}
    preset = given.pop("preset", None)
    if preset is not None and str(preset) not in kind.presets:
        raise KgxError(f"{name} has no preset {preset!r}. Its presets: {', '.join(kind.presets) or 'none'}.")
    try:
        return kind(**{**kind.presets.get(str(preset), {}), **given})
    except pydantic.ValidationError as error:
        problem = error.errors()[0]
        option = ".".join([name, *map(str, problem["loc"][:1])])
        if problem["type"] == "extra_forbidden":
            known = ", ".join(kind.model_fields) or "none"
            raise KgxError(f"There is no setting {option}. The options of {name}: {known}.") from None
        reason = problem["msg"].removeprefix("Value error, ")
        raise KgxError(f"{option} can't be {problem['input']!r}. {reason}.") from None


def as_text(value: object) -> str:
    """A setting's value as it is typed after `=`."""
    if isinstance(value, tuple | list):
        return "|".join(map(str, value))
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else f"{value:.12g}" if isinstance(value, float) else str(value)
