import random
from pkgutil import resolve_name

import numpy as np
import pytest
import torch

import kgx
from kgx.recommenders import RECOMMENDERS
from kgx.settings import resolve
from tests.folders import random_tables, write_folder

TRAINED = ("bpr", "ncf", "nfm", "cke", "cfkg", "kgat", "bganr")
CPU = torch.device("cpu")


def model_of(name, dataset, seed=0, **options):
    kind = RECOMMENDERS[name]
    options = {"device": "cpu", **options}
    if "warm_start" in kind.settings_type.model_fields:
        options = {"warm_start": 1, **options}
    return kind(
        dataset, resolve(kind.settings_type, name, {f"{name}.{k}": v for k, v in options.items()}), seed
    )


def fitted(name, dataset, seed=0, **options):
    model = model_of(name, dataset, seed, **options)
    model.learnt = model.fit()
    return model


def scrambled_network(name, dataset, **options):
    """A network whose every parameter is large enough to matter."""
    model, rng = model_of(name, dataset, **options), np.random.default_rng(0)
    network = resolve_name(f"kgx.recommenders.networks.{model.network}")(dataset, model.settings, rng, CPU)
    for value in network.parameters():
        if value.requires_grad:
            value.data = torch.tensor(rng.normal(0, 0.5, value.shape), dtype=torch.float32)
    network.use(dataset.train)
    network.start_epoch()
    return model, network


def same_arrays(first, second):
    return all(
        np.array_equal(value, second[key]) for key, value in first.items() if isinstance(value, np.ndarray)
    )


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return kgx.open(write_folder(tmp_path_factory.mktemp("small"), **random_tables(3))).dataset


@pytest.fixture(scope="session")
def camps_folder(tmp_path_factory):
    """Four camps of 15 users, each with 12 of its own 16 items. An item's camp is also its genre."""
    rng, train, test = random.Random(0), [], []
    for user in range(60):
        held, *own = rng.sample(range(user % 4, 64, 4), 13)
        train += [(user, item) for item in own]
        test.append((user, held))
    kg = [(item, "genre", f"genre {item % 4}") for item in range(64)]
    return write_folder(tmp_path_factory.mktemp("camps"), train=train, test=test, kg=kg)


@pytest.fixture(scope="session")
def camps(camps_folder):
    return kgx.open(camps_folder).dataset


def write_linked(folder, seed):
    """The RecBole layout: triples between items, between attributes and into items, and a shared entity."""
    rng = random.Random(seed)
    entities = [f"e{n}" for n in range(32)]
    triples = sorted({(rng.choice(entities), rng.choice("pqr"), rng.choice(entities)) for _ in range(45)})
    tables = {
        "inter": [
            ("user_id:token", "item_id:token"),
            *((u, i) for u in range(12) for i in rng.sample(range(21), 3)),
        ],
        "link": [("item_id:token", "entity_id:token"), *((item, f"e{item % 20}") for item in range(21))],
        "kg": [("head_id:token", "relation_id:token", "tail_id:token"), *triples],
    }
    for ending, rows in tables.items():
        (folder / f"linked.{ending}").write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return folder
