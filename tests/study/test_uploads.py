"""Archives of answers, as the Study page receives them."""

import io
import json

import pytest

import kgx
from kgx.study import analyse, create
from kgx.ui.study_parts import on_disk
from tests.data.samples import zipped


@pytest.mark.parametrize("participants", [1, 250])
def test_an_archive_of_any_number_of_answers_is_read(participants):
    study = create(kgx.open(), ["explod", "pem"], participants, n_personas=1, pictures=False)
    points = {prompt.name: prompt.expected or 2 for page in study.prompts() for prompt in page}
    files = {
        f"{one.code}.json": json.dumps([{"code": one.code, "consent": 1, **points}])
        for one in study.participants
    }
    upload = io.BytesIO(zipped(files))
    upload.name = "answers.zip"
    with on_disk([upload]) as received:
        assert len(analyse(study, received).kept) == participants
