"""Simulated participants, and their answers as each tool writes them.

They know only what a person would: the stimuli. Which side is the liked one they tell from its sentences.
"""

import csv
import io
import json

import numpy as np

from kgx.study.forms import forms

PLANTED = {"understanding": 1.2, "familiarity": -1.2}  # in points of the scale, for the liked explainer


def answers(study, liked, seed=0):
    """Each code's points by column. Other questions get answers that lean to the left side, or to nothing."""
    random, found = np.random.default_rng(seed), {}
    for form, participant in zip(forms(study), study.participants, strict=True):
        known = study.profiles[participant.profile].stimuli[liked].sentences
        found[form.code] = {}
        for sides, prompts in zip(form.pages, study.prompts(), strict=True):
            has = [side.sentences == known for side in sides]
            pull = has[1] - has[0] if len(sides) == 2 else 1 if has[0] else -0.5
            for prompt in prompts:
                mean = 3 + pull * PLANTED.get(prompt.question, 0) - (prompt.question == "trust")
                found[form.code][prompt.name] = prompt.expected or int(
                    np.clip(round(random.normal(mean, 0.7)), 1, 5)
                )
    return found


def questionnaire_files(study, points, folder):
    folder.mkdir(exist_ok=True)
    for code, own in points.items():
        record = {"study": study.id, "code": code, "consent": "1", **{k: str(v) for k, v in own.items()}}
        (folder / f"answers-{code}.json").write_text(json.dumps([record]))
    return folder


def _prompts(study):
    return [prompt for page in study.prompts() for prompt in page]


def csv_text(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def qualtrics_row(study, code, own, labels=False, /, **changes):
    text = study.questionnaire
    row = {
        "StartDate": "2026-03-02 10:00:00",
        "EndDate": "2026-03-02 10:04:00",
        "Status": "IP Address" if labels else "0",
        "Progress": "100",
        "Duration (in seconds)": "240",
        "Finished": "True" if labels else "1",
        "RecordedDate": "2026-03-02 10:04:01",
        "ResponseId": f"R_{code}x",
        "ExternalReference": "",
        "DistributionChannel": "gl",
        "consent": text.words.agree if labels else "1",
    }
    for prompt in _prompts(study):
        point = own.get(prompt.name)
        row[prompt.name] = "" if not point else text.scale[point - 1] if labels else point
    return row | {"comment": "", "study": study.id, "code": code} | changes


def qualtrics_csv(study, rows, **dialect):
    texts = {"Status": "Response Type", "ResponseId": "Response ID", "consent": "Do you agree to take part?"}
    texts |= {prompt.name: prompt.text for prompt in _prompts(study)}
    header = list(rows[0])
    imports = [json.dumps({"ImportId": name, "timeZone": "UTC"}, separators=",:") for name in header]
    return csv_text(
        [header, [texts.get(name, name) for name in header], imports, *map(dict.values, rows)], **dialect
    )


def limesurvey_csv(study, points, headings="code", labels=False, unfinished=(), separator=","):
    text = study.questionnaire
    columns = [
        *(
            ("id", "Response ID"),
            ("submitdate", "Date submitted"),
            ("lastpage", "Last page"),
            ("seed", "Seed"),
        ),
        *(("study", study.id), ("welcome", text.consent), ("code", text.words.code)),
        ("consent", text.words.consent),
        ("show1P001", "Imagine that you have enjoyed these films."),
        *((prompt.name, prompt.text) for prompt in _prompts(study)),
        ("comment", text.comment),
    ]
    rows = [[{"code": code, "full": full, "both": f"{code}. {full}"}[headings] for code, full in columns]]
    for number, (code, own) in enumerate(points.items(), 1):
        given = [text.scale[own[p.name] - 1] if labels else f"A{own[p.name]}" for p in _prompts(study)]
        date, agreed = (
            "1980-01-01 00:00:00" * (code not in unfinished),
            text.words.agree if labels else "A1",
        )
        rows.append([number, date, 3, 1234, study.id, "", code, agreed, "", *given, 'Fine,\n"really"; yes'])
    return "\ufeff" + csv_text(rows, quoting=csv.QUOTE_ALL, delimiter=separator) + "\r\n"
