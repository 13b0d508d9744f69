"""A participant's questionnaire as slides show it. The page draws it in a frame, which no recording sees into."""

from kgx.figures.table import Column, Table
from kgx.study.forms import Form, Survey
from kgx.text.sentences import Part
from kgx.ui.screen import recording


def record_form(survey: Survey, form: Form) -> None:
    """Record the history, and the first page's sentences, pictures and questions."""
    record, words, sides = recording(), survey.text.words, form.pages[0]
    more = [words.more.replace("{count}", str(form.unseen_history))] * bool(form.unseen_history)
    record.heading(survey.about_history)
    record.paragraph([Part(" · ".join([*form.history, *more]))])
    titles = [f"{words.explanation} {side.letter}".strip() for side in sides]
    rows = [[item, *(side.sentences[rank] for side in sides)] for rank, item in enumerate(form.items)]
    record.table(Table("stimuli", list(map(Column, [words.recommended, *titles])), rows))
    for title, side in zip(titles, sides, strict=True):
        if side.picture:
            record.heading(title)
            record.graph(side.picture)
    questions = [[text] for text in dict.fromkeys(prompt.text for prompt in survey.prompts[0])]
    record.table(Table("questions", [Column("Questions")], questions, legend=" · ".join(survey.text.scale)))
