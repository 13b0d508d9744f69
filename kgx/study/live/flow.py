"""A participant's way through a live study: what they are shown next, and what becomes of their answers."""

import logging
import re
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from markupsafe import Markup
from pydantic import Field, StringConstraints

from kgx.errors import KgxError
from kgx.study.answers import passes_checks
from kgx.study.forms import LONGEST_COMMENT, Form, LiveStep, form, survey
from kgx.study.handouts import questionnaire_html
from kgx.study.live.database import Database, Person, points_in
from kgx.study.live.options import Options, filled_address
from kgx.study.live.picker import Picker
from kgx.study.live.places import Places, new_code
from kgx.study.model import MAX_LIKES, Item, Profile, Study, asked_of, text_of
from kgx.study.questionnaire import Frozen, questionnaire
from kgx.text.phrasebook import Part

_PLATFORM_ID = re.compile(r"[A-Za-z0-9][\w.@+-]{0,127}", re.ASCII)  # not a placeholder such as {{%ID%}}
_LINE_ENDS = re.compile(r"</(?:p|h2|li|th|td|legend|label|figcaption)>")
_LONGEST_SECONDS = 1e7

_log = logging.getLogger("kgx")


class Visitor(NamedTuple):
    key: str  # tells their browser from every other
    platform_id: str


class Submission(Frozen):
    step: str
    answers: dict[str, Annotated[str, StringConstraints(max_length=LONGEST_COMMENT)]] = Field({})
    likes: list[str] = Field(default=[], max_length=MAX_LIKES)
    seconds: float = Field(default=0, ge=0, le=_LONGEST_SECONDS)


class Unacceptable(Exception):
    """What was sent can't be stored. The message is for the participant."""


class OutOfStep(Exception):
    """The page that was answered is not the one that this visitor should have, so it is loaded again."""


class Flow:
    """All of its state is in the store, so a reload or a restart changes nothing."""

    def __init__(self, study: Study, database: Database, options: Options, picker: Picker | None) -> None:
        self.options, self.words = options, options.reworded(study)
        self._study, self._database, self._picker = study, database, picker
        self._survey = survey(study)._replace(
            text=study.questionnaire.model_copy(update={"live": self.words})
        )
        self._places = Places(study, database, options)
        self._pages = {f"page{number}": prompts for number, prompts in enumerate(self._survey.prompts, 1)}
        ending = ["comment"] * bool(study.questionnaire.comment)
        self._steps = ["consent", *["likes"] * bool(picker), *self._pages, *ending]
        self._unexplained = questionnaire(study.design, None, "item", "items").words.unexplained

    def page(self, visitor: Visitor, nonce: str) -> str:
        """The HTML that this visitor is to see now."""
        with self._database.transaction():
            person = self._database.person("key", visitor.key)
            if notice := self._notice(visitor, person):
                code = person.code if person else ""
                onward = self._onward(notice, visitor, code)
                return self.notice_page(LiveStep(nonce, code=code, notice=notice, onward=onward))
            step = self._current(person) if person else "consent"
            html = self._html(step, visitor, person, nonce)
            if person:
                self._database.show(person.code, step, _words_in(html))
            return html

    def notice_page(self, step: LiveStep) -> str:
        return questionnaire_html(self._survey, None, live=step)

    def search(self, visitor: Visitor, text: str) -> list[Item]:
        """Only those who have agreed to take part may search the catalogue."""
        if not self._picker or not self._database.person("key", visitor.key):
            raise Unacceptable(self.words.unsent)
        return self._picker.search(text)

    def submit(self, visitor: Visitor, sent: Submission) -> str:
        """Store a step's answers, unless it has some, and return any address to send the visitor on to."""
        if sent.step == "reconsider":
            self._database.take_back_refusal(visitor.key)
            return ""
        if sent.step == "consent":
            return self._consent(visitor, sent)
        person = self._database.person("key", visitor.key)
        if person and sent.step == "leave" and not person.finished:
            self._database.erase(person, "left")
            return ""
        # Outside the transaction, so that nobody else waits for the explainers.
        is_picking = person and sent.step == "likes" and self._current(person) == "likes"
        picked = self._explain(person, sent) if person and is_picking else None
        with self._database.transaction():
            person = self._database.person("key", visitor.key)
            shown = self._database.steps(person.code).get(sent.step) if person else None
            if not person or not shown:
                raise OutOfStep
            if not shown.answered:
                self._answer(person, sent, picked)
            is_done = person.finished or sent.step == self._steps[-1]
        return self._onward("done", visitor, person.code) if is_done else ""

    def _notice(self, visitor: Visitor, person: Person | None) -> str:
        """The name of the words that this visitor gets in place of a step, if any."""
        if person:
            return "done" if person.finished else "" if self._places.keep(person) else "expired"
        if not self._has_fit_id(visitor):
            return "no_id"
        if gone := self._database.why_gone(visitor.key):
            return gone
        # Knowing an id is not enough to go on as that person.
        if self._database.person("platform_id", visitor.platform_id):
            return "taken"
        return "full" if self._places.for_newcomer(visitor.platform_id) is None else ""

    def _has_fit_id(self, visitor: Visitor) -> bool:
        if self._places.invited:
            return visitor.platform_id in self._places.invited
        return bool(_PLATFORM_ID.fullmatch(visitor.platform_id)) or not (
            visitor.platform_id or self.options.needs_id
        )

    def _onward(self, notice: str, visitor: Visitor, code: str = "") -> str:
        addresses = {"done": self.options.completion_address, "declined": self.options.refusal_address}
        return filled_address(addresses.get(notice, ""), visitor.platform_id, code)

    def _current(self, person: Person) -> str:
        """The first step that they have not answered; empty if there is none."""
        answered = {name for name, step in self._database.steps(person.code).items() if step.answered}
        return next((step for step in self._steps if step not in answered), "")

    def _html(self, step: str, visitor: Visitor, person: Person | None, nonce: str) -> str:
        code, number = person.code if person else "", self._steps.index(step) + 1
        live = LiveStep(nonce, step, number, len(self._steps), code, visitor.platform_id)
        if self._picker:
            live = live._replace(fewest=self._picker.fewest, most=self._picker.most)
        stimuli = self._form(person) if person and step in self._pages else None
        return questionnaire_html(self._survey, stimuli, live=live)

    def _form(self, person: Person) -> Form:
        part = self._study.participants[person.part]
        profile = self._database.profile(person.code) or self._study.profiles[part.profile]
        return form(self._study, part, picked=_without_jargon(profile, self._unexplained))

    def _consent(self, visitor: Visitor, sent: Submission) -> str:
        answer = sent.answers.get("consent")
        if answer not in ("1", "2"):
            raise Unacceptable(self._survey.text.words.missing)
        with self._database.transaction():
            if self._database.person("key", visitor.key):
                if answer == "2":  # from a second tab, which is behind
                    raise OutOfStep
                return ""
            notice = self._notice(visitor, None)
            if answer == "2" and notice in ("", "full", "declined"):
                if self._database.size("leavers") < self._places.most_arrivals:
                    self._database.count_leaver(visitor.key, "declined")
                return self._onward("declined", visitor)
            if notice or (place := self._places.for_newcomer(visitor.platform_id)) is None:
                raise OutOfStep
            # Named people keep their code, so that someone who also answers on paper counts once.
            code = self._study.participants[place].code if self._places.invited else new_code()
            self._database.add(code, visitor.key, visitor.platform_id, place)
            self._database.show(
                code, "consent", _words_in(self._html("consent", visitor, None, "")), sent.seconds
            )
            self._database.answer(code, "consent", {"consent": 1}, sent.seconds)
        return ""

    def _explain(self, person: Person, sent: Submission) -> Profile:
        if not self._picker or not self._picker.accepts(sent.likes):
            raise Unacceptable(self.words.no_list)
        try:
            return self._picker.profile(person.code, sent.likes)
        except KgxError as error:  # its message may name a method
            _log.warning("A participant got no list. %s", error)
            raise Unacceptable(self.words.no_list) from None

    def _answer(self, person: Person, sent: Submission, picked: Profile | None) -> None:
        if not self._places.keep(person):
            raise OutOfStep
        answers: Mapping[str, Any]
        if picked:
            self._database.keep_profile(person.code, picked)
            answers = {"likes": sent.likes}
        elif sent.step in self._pages:
            asked = [prompt.name for prompt in asked_of(self._pages[sent.step], self._form(person).items)]
            points = {str(point): point for point in range(1, len(self._survey.text.scale) + 1)}
            answers = {name: points.get(sent.answers.get(name, "")) for name in asked}
            if None in answers.values():
                raise Unacceptable(self._survey.text.words.missing)
        elif sent.step == "comment":
            answers = {"comment": sent.answers.get("comment", "").strip()}
        else:
            raise OutOfStep
        self._database.answer(person.code, sent.step, answers, sent.seconds)
        if sent.step == self._steps[-1]:
            self._database.finish(person.code)
            passed = passes_checks(self._survey.prompts, points_in(self._database.steps(person.code)))
            if self.options.replace_failed and not passed:
                self._database.seat(person.code, None)


def _words_in(html: str) -> str:
    """A page's own words, with a line for each paragraph, cell and answer."""
    section = html[html.index("<section") : html.rindex("</section>")]
    return "\n".join(filter(None, (Markup(part).striptags() for part in _LINE_ENDS.split(section))))


def _without_jargon(profile: Profile, unexplained: str) -> Profile:
    """Studies of format 1 say "The knowledge graph has no facts…", which means nothing to participants."""
    stimuli = {}
    for name, stimulus in profile.stimuli.items():
        sentences = tuple(
            (Part(unexplained),) if not explained and "knowledge graph" in text_of(sentence) else sentence
            for sentence, explained in zip(stimulus.sentences, stimulus.explained, strict=True)
        )
        stimuli[name] = stimulus.model_copy(update={"sentences": sentences})
    return profile.model_copy(update={"stimuli": stimuli})
