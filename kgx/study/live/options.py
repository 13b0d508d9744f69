"""How a study is served. The store keeps these, so that a restart can't forget the completion address."""

import re
from collections.abc import Mapping
from ipaddress import ip_network
from typing import Annotated, Any, Self
from urllib.parse import quote

from pydantic import AfterValidator, Field

from kgx.storage.documents import validated
from kgx.study.blinding import check_blind
from kgx.study.model import Study
from kgx.study.questionnaire import CONTROL, Frozen, LiveWords

_LEAD = "The study can't be served with this "


def _web_address(text: str) -> str:
    if text and not re.fullmatch(r"https?://[^\s/]\S{0,2000}", text):
        raise ValueError(f"{text!r} is not a web address, like https://example.org/complete?cc=ABC")
    return text


def _parameter(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9_.-]{1,50}", text):
        raise ValueError(f"{text!r} can't name a part of a link. Use letters and digits, as in workerId")
    return text


def _network(text: str) -> str:
    return str(ip_network(text)) if text else text


class Options(Frozen):
    port: int = Field(default=8600, ge=0, le=65535)
    id_parameter: Annotated[str, AfterValidator(_parameter)] = "PROLIFIC_PID"
    require_id: bool | None = None
    completion_address: Annotated[str, AfterValidator(_web_address)] = ""
    refusal_address: Annotated[str, AfterValidator(_web_address)] = ""
    idle_minutes: float = Field(default=15, gt=0, allow_inf_nan=False)
    replace_failed: bool = False
    rate: int = Field(default=1200, ge=20)  # requests in a minute from one address
    proxy: Annotated[str, AfterValidator(_network)] = ""  # one on this machine is always believed
    words: dict[str, Any] = Field({})  # changes to the study's `LiveWords`

    @property
    def needs_id(self) -> bool:
        """By default it does if there is a completion address, since nobody can be paid without an id."""
        return bool(self.completion_address) if self.require_id is None else self.require_id

    def changed(self, study: Study, changes: Mapping[str, Any]) -> Self:
        """A copy with these changes, none of which may tell participants a method."""
        new = validated(type(self), {**self.model_dump(), **changes}, _LEAD)
        new.reworded(study)
        methods = [one for one in (study.recommender, *study.explainers) if one.name != CONTROL]
        seen = [new.id_parameter, new.completion_address, new.refusal_address, *new.words.values()]
        check_blind([text for one in methods for text in (one.title, one.name)], seen)
        return new

    def reworded(self, study: Study) -> LiveWords:
        return validated(LiveWords, {**study.questionnaire.live.model_dump(), **self.words}, f"{_LEAD}live.")


def filled_address(address: str, platform_id: str, code: str = "") -> str:
    """The address with `{id}` and `{code}` replaced, for platforms that want to be told who finished."""
    return address.replace("{id}", quote(platform_id, safe="")).replace("{code}", code)
