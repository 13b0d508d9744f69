"""A graph in N-Triples, Turtle or their relatives. Labels name things, and subclasses make the hierarchy."""

import re
from collections import Counter

import pandas as pd
import pyoxigraph

from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.layouts import item_tables
from kgx.io.layouts.reader import Reader
from kgx.io.raw import TRIPLE
from kgx.io.recognition import Source
from kgx.io.tables import limits
from kgx.io.tables.limits import ending

_LABELS = ("label", "prefLabel", "name", "type.object.name", "title")  # best first
_BROADER = ("subClassOf", "broader", "P279")
_ELSEWHERE = ("sameAs", "seeAlso", "isPrimaryTopicOf", "wasDerivedFrom", "depiction", "wikiPageExternalLink")


def add(reader: Reader, source: Source) -> None:
    raw, account = reader.raw, reader.account("graph", source)
    rows = _statements(source, reader.text("graph", source))
    is_foreign = ~rows["language"].str.fullmatch("(en(-.*)?)?")
    # Text in another language stays if there is none in English.
    is_spare = is_foreign & ~is_foreign.groupby([rows["head"], rows["relation"]]).transform("all")
    raw.dropped["texts that the graph also has in English"] += int(is_spare.sum())
    facts, labels, stated = [rows.iloc[:0]], {}, reader.folder.manifest.facts
    names = _short_names(joining.distinct(rows["relation"]))
    for uri, group in rows[~is_spare].groupby("relation"):
        name, word = names[str(uri)], _last_word(str(uri))
        if word in _LABELS and group["is_text"].all():
            labels[_LABELS.index(word), name] = group
            account.use(name, "label")
        elif word in _BROADER:
            raw.hierarchy.append(pd.DataFrame({"attribute": group["head"], "broader": group["tail"]}))
            account.use(name, "broader")
        else:
            reason = item_tables.reason_against_facts(word, group["tail"]) if group["is_text"].all() else ""
            reason = "URLs" if word in _ELSEWHERE or item_tables.is_link(word) else reason
            reader.fact_columns.add(name)
            if stated.get(name, not reason):
                facts.append(group.assign(relation=name))
                account.use(name, "facts")
            else:
                account.skip(name, reason or "not chosen as facts")
    for _, group in sorted(labels.items(), reverse=True):
        raw.entity_labels |= dict(
            sorted(zip(group["head"].tolist(), group["tail"].tolist(), strict=True), reverse=True)
        )
    raw.triples.append(pd.concat(facts, ignore_index=True)[list(TRIPLE)])
    raw.short_names |= {short: uri for uri, short in _short_names(_resources(rows)).items()}


def _resources(rows: pd.DataFrame) -> set[str]:
    return joining.distinct(rows["head"]) | joining.distinct(rows["tail"][~rows["is_text"]])


def _last_word(uri: str) -> str:
    return re.split("[/#]", uri.rstrip("/#"))[-1]


def _short_names(uris: set[str]) -> dict[str, str]:
    """Each URI's last word, or the whole URI where two end alike."""
    counts = Counter(map(_last_word, uris))
    return {uri: _last_word(uri) if counts[_last_word(uri)] == 1 else uri for uri in uris}


def _statements(source: Source, text: str) -> pd.DataFrame:
    limits.check_shape(source.name, text.count("\n"), 3)
    kind = pyoxigraph.RdfFormat.from_extension(ending(source.path)[1:])
    # Turtle reads N-Triples too, and allows the prefixes that people add to them.
    kind = (
        kind
        if kind in (pyoxigraph.RdfFormat.N_QUADS, pyoxigraph.RdfFormat.TRIG)
        else pyoxigraph.RdfFormat.TURTLE
    )
    blanks: dict[str, str] = {}

    def id_of(term: object) -> str:
        if isinstance(term, pyoxigraph.BlankNode):  # the parser names these at random
            return blanks.setdefault(term.value, f"unnamed {len(blanks) + 1} of {source.name}")
        return str(getattr(term, "value", term))

    rows, size = [], 0
    try:
        for subject, predicate, tail, _ in pyoxigraph.parse(text, kind, lenient=True):
            ends = id_of(subject), id_of(predicate), id_of(tail).strip()
            rows.append((*ends, isinstance(tail, pyoxigraph.Literal), getattr(tail, "language", None) or ""))
            # The text can grow, since a long prefix can be used often.
            limits.check_size(source.name, size := size + sum(map(len, ends)))
    except (SyntaxError, ValueError) as error:
        line = f", line {error.lineno}," if isinstance(error, SyntaxError) and error.lineno else ""
        problem = str(getattr(error, "msg", error)).split(": ", 1)[-1][:200]
        raise KgxError(f"{source.name}{line} is not valid {kind.name}: {problem}.") from None
    if not rows:
        raise KgxError(f"{source.name} is empty.")
    return pd.DataFrame(rows, columns=[*TRIPLE, "is_text", "language"])
