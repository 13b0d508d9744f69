"""From a reader's text to sorted, distinct arrays. Ids become indices here and nowhere else."""

from collections import Counter
from itertools import starmap

import numpy as np
import pandas as pd

from kgx import progress
from kgx.core.arrays import Bools, Ints
from kgx.core.vocabulary import in_natural_order
from kgx.errors import KgxError
from kgx.io import joining
from kgx.io.folders import READING
from kgx.io.labels import disambiguated, lookalike_warning
from kgx.io.raw import Raw, stacked
from kgx.io.triples import distinct_rows, without_inverses
from kgx.storage.cache import Record

MAX_RELATIONS = 10_000
NO_GRAPH = "This dataset has no facts about its items, such as a kg.csv holds, so nothing can be explained."


def assemble(raw: Raw, threshold: float | None, verbatim: bool) -> Record:
    """The record that `loading` caches. Nothing in it depends on the order of a file's rows."""
    if not verbatim:
        joining.join_floats(raw)
    dropped, triples = raw.dropped, joining.one_graph(raw)
    hierarchy = stacked(raw.hierarchy, "attribute", "broader")
    rows = _keep(
        raw.interactions,
        _complete(raw.interactions[["user", "item"]]),
        dropped,
        "interactions with no user or no item",
    )
    triples = _keep(triples, _complete(triples), dropped, "triples with an empty cell")
    hierarchy = _keep(hierarchy, _complete(hierarchy), dropped, "hierarchy rows with an empty cell")
    if rows["in_test"].all():
        raise KgxError("There are no interactions to train on: the file has no complete rows.")
    described = triples["head"] if raw.links is None else raw.links["item"]
    joining.check_overlap(joining.distinct(rows["item"]), joining.distinct(described))
    rows = _positive_rows(rows, threshold, dropped, verbatim)

    progress.report(READING, 0.2)
    user_ids, (users,) = _number(rows["user"])
    item_ids, (items, described_items) = _number(rows["item"], described)
    relation_ids, (relations,) = _number(triples["relation"])
    _check_relations(relation_ids)
    columns = (triples["tail"], hierarchy["attribute"], hierarchy["broader"])
    if raw.links is None:
        attribute_ids, (tails, narrow, broad) = _number(*columns)
        entities: Ints = np.arange(len(item_ids), dtype=np.int32) + len(attribute_ids)
        heads: Ints = entities[described_items]
    else:
        attribute_ids, (tails, narrow, broad, heads, linked) = _number(
            *columns, triples["head"], raw.links["entity"]
        )
        entities = _item_entities(len(item_ids), len(attribute_ids), described_items, linked, dropped)

    edges = distinct_rows(heads, relations, tails)
    dropped["repeated triples"] += len(heads) - len(edges)
    inverses: dict[str, str] = {}
    if raw.links is not None:
        n_stored = len(edges)
        edges, relation_ids, inverses = without_inverses(edges, relation_ids, entities)
        dropped["triples that state a fact again, the other way round"] += n_stored - len(edges)
    classes = distinct_rows(narrow[narrow != broad], broad[narrow != broad])
    dropped["hierarchy rows that repeat, or name a class as its own parent"] += len(narrow) - len(classes)

    progress.report(READING, 0.6)
    pairs = _distinct_pairs(users, items, rows, dropped)
    progress.report(READING, 0.9)
    has_facts = np.isin(edges[:, ::2], entities).any()
    notices = raw.notices if has_facts else [NO_GRAPH, *raw.notices]
    if raw.item_labels and raw.item_labels.keys().isdisjoint(item_ids):
        notices.append(
            f"Items show as ids: their names are listed under other ids, such as {min(raw.item_labels)!r}."
        )
    if not verbatim:
        raw.item_labels = joining.readable(item_ids) | raw.item_labels
        raw.entity_labels = joining.readable(attribute_ids) | raw.entity_labels
    item_labels, attribute_labels = _labels(raw, item_ids, attribute_ids, entities)
    vocabularies = {"user": user_ids, "item": item_ids, "relation": relation_ids, "attribute": attribute_ids}
    notices += starmap(lookalike_warning, vocabularies.items())
    users_table = pd.DataFrame() if raw.users is None else raw.users[~raw.users.index.duplicated()]
    return {
        **pairs,
        **({} if raw.tags is None else _tags(raw.tags, user_ids, item_ids)),
        "triples": edges,
        "inverses": inverses,
        "stored_degrees": np.bincount(np.concatenate([heads, tails])).astype(np.int32),
        "entities": entities,
        "hierarchy": classes,
        "user_ids": user_ids,
        "item_ids": item_ids,
        "item_labels": item_labels,
        "attribute_ids": attribute_ids,
        "attribute_labels": None if attribute_labels == attribute_ids else attribute_labels,
        "relation_ids": relation_ids,
        "user_columns": users_table.reindex(user_ids, fill_value="").to_dict("list"),
        "kind": raw.kind,
        "notice": " ".join(filter(None, notices)),
        "dropped": {reason: int(count) for reason, count in dropped.items() if count},
    }


def _check_relations(names: list[str]) -> None:
    if len(names) > MAX_RELATIONS:
        raise KgxError(
            f"The graph has {len(names):,} relations, such as {names[0]!r}, and the limit is {MAX_RELATIONS:,}. "
            "Are its relation and attribute columns the right way round?"
        )


def _complete(frame: pd.DataFrame) -> Bools:
    return frame.ne("").all(axis=1).to_numpy()


def _keep(frame: pd.DataFrame, wanted: Bools, dropped: Counter[str], reason: str) -> pd.DataFrame:
    dropped[reason] += len(frame) - int(wanted.sum())
    return frame if wanted.all() else frame[wanted]


def _positive_rows(
    rows: pd.DataFrame, threshold: float | None, dropped: Counter[str], verbatim: bool
) -> pd.DataFrame:
    ratings = rows["rating"].to_numpy()
    rated = ratings[~np.isnan(ratings)]
    if threshold is not None:
        if not len(rated):
            raise KgxError("data.threshold needs ratings, and these interactions have none.")
        rows = _keep(rows, ~np.isnan(ratings), dropped, "interactions without a rating to compare")
        rows = _keep(rows, rated >= threshold, dropped, f"ratings below {threshold:g}")
    elif np.isin(rated, (0, 1)).all():
        rows = _keep(rows, ratings != 0, dropped, "zeros in a rating column of only 0 and 1")
    elif rated.min() < 0 and not verbatim:
        rows = _keep(
            rows, ~(ratings <= 0), dropped, "dislikes: ratings of 0 or less, on a scale that goes below 0"
        )
    if rows["in_test"].all():
        raise KgxError(
            f"No rating counts as an interaction: they run from {rated.min():g} to {rated.max():g}."
        )
    return rows


def _number(*columns: pd.Series) -> tuple[list[str], list[Ints]]:
    """The distinct ids of all the columns in their natural order, and each column as indices."""
    coded = [column.factorize() for column in columns]
    names = [list(map(str, distinct.tolist())) for _, distinct in coded]
    ids = in_natural_order(set().union(*names))
    index = {id_: position for position, id_ in enumerate(ids)}
    return ids, [
        np.array([index[name] for name in distinct], np.int32)[codes]
        for (codes, _), distinct in zip(coded, names, strict=True)
    ]


def _item_entities(n_items: int, n_entities: int, items: Ints, linked: Ints, dropped: Counter[str]) -> Ints:
    """Each item's entity. An item that is linked to none gets one of its own, without triples."""
    entities = np.full(n_items, n_entities, np.int32)
    np.minimum.at(entities, items, linked)
    unlinked = entities == n_entities
    dropped["further links of an item that already has an entity"] += len(items) - int((~unlinked).sum())
    entities[unlinked] += np.arange(unlinked.sum(), dtype=np.int32)
    return entities


def _distinct_pairs(users: Ints, items: Ints, rows: pd.DataFrame, dropped: Counter[str]) -> Record:
    """Each pair once, with its latest time. A pair in both parts is training data, with that part's time."""
    in_test, times = rows["in_test"].to_numpy(bool), rows["time"].to_numpy(np.float64)
    keys = (users * np.int64(items.max() + 1) + items) * 2 + in_test
    order = np.argsort(keys)
    keys.sort()
    is_first = np.concatenate([[True], keys[1:] != keys[:-1]])
    keys >>= 1
    is_new_pair = np.concatenate([[True], keys[1:] != keys[:-1]])
    del keys
    latest, only_valid = times[order], rows["in_valid"].to_numpy(bool)[order]
    if not is_new_pair.all():
        starts = np.flatnonzero(is_first)
        fresh = is_new_pair[starts]
        dropped["repeated interactions"] += len(order) - len(starts)
        dropped["test interactions that are also in training"] += int((~fresh).sum())
        latest = np.fmax.reduceat(latest, starts)[fresh]
        only_valid = np.logical_and.reduceat(only_valid, starts)[fresh]
        order = order[is_new_pair]
    latest += 0.0  # one zero and one NaN, bit for bit
    latest[np.isnan(latest)] = np.nan
    marks = {"in_valid": only_valid, "in_test": in_test[order]}
    return {"users": users[order], "items": items[order], "times": latest, **marks}


def _tags(tags: pd.DataFrame, user_ids: list[str], item_ids: list[str]) -> Record:
    """The dated tags of the dataset's users, as sorted columns."""
    users, items = (
        pd.Index(ids).get_indexer(pd.Index(tags[name])).astype(np.int32)
        for name, ids in (("user", user_ids), ("item", item_ids))
    )
    times = tags["time"].to_numpy(np.float64)
    order = np.lexsort((times, items, users))
    order = order[(users[order] >= 0) & ~np.isnan(times[order])]
    return {"tag_users": users[order], "tag_items": items[order], "tag_times": times[order]}


def _labels(raw: Raw, items: list[str], attributes: list[str], entities: Ints) -> tuple[list[str], list[str]]:
    labels = [raw.item_labels.get(id_) or id_ for id_ in items]
    if raw.links is None:
        # An artist named as another's influence is that same artist; a film and its series are not.
        names = [raw.entity_labels.get(id_) or id_ for id_ in attributes]
        taken = set() if raw.kind == "artist" else set(names)
        labels = [f"{label} ({raw.kind})" if label in taken else label for label in labels]
        return disambiguated(items, labels), disambiguated(attributes, names)
    labels = disambiguated(items, labels)
    of_items = dict(zip(reversed(entities.tolist()), reversed(labels), strict=True))
    names = [of_items.get(at) or raw.entity_labels.get(id_) or id_ for at, id_ in enumerate(attributes)]
    taken = set(labels)
    names = [
        f"{name} (id {attributes[at]})" if name in taken and at not in of_items else name
        for at, name in enumerate(names)
    ]
    return labels, disambiguated(attributes, names)
