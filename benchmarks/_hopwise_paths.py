"""hopwise's side of `benchmarks.outside_paths`. Run by another interpreter, without kgx.

    python _hopwise_paths.py PUBLISHED LINES FOLDER

PUBLISHED holds pgpr-paths.csv and tokens.json, and LINES is the manual's code for saving a model's paths.
FOLDER gets metrics.json, and a folder of what those lines wrote for each model.
"""

import ast
import json
import os
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from hopwise.config import Config
from hopwise.data import create_dataset, data_preparation
from hopwise.evaluator import Evaluator
from hopwise.evaluator.collector import ExplainableCollector
from hopwise.utils import get_model, init_seed

METRICS = ["LIR", "SEP", "LID", "SED", "PTD", "PTC", "PPT", "LITD", "SETD", "Fidelity"]
NO_VECTORS = ["additional_feat_suffix", "preload_weight"]
NO_VECTORS += [f"alias_of_{kind}_id" for kind in ("user", "entity", "relation")]


def prepared(model):
    """hopwise's example set under its default split, which is that of the published paths."""
    options = {"metrics": METRICS, "valid_metric": "LIR@10", "metric_decimal_place": 6, "use_gpu": False}
    config = Config(model, "ml-100k", config_dict=options | dict.fromkeys(NO_VECTORS))
    init_seed(config["seed"], config["reproducibility"])
    dataset = create_dataset(config)
    return config, dataset, *data_preparation(config, dataset)


def evaluated(published, config, dataset, train_data):
    for field, ids in json.loads((published / "tokens.json").read_text()).items():
        assert dataset.field2id_token[field].tolist() == ids, f"hopwise numbers {field} otherwise here"
    rows = pd.read_csv(published / "pgpr-paths.csv")
    rows["path"] = [ast.literal_eval(re.sub(r"np\.int64", "", path)) for path in rows["path"]]
    collector = ExplainableCollector(config)
    collector.train_data_collect(train_data)
    collector.data_struct.set("rec.paths", rows.to_numpy().tolist())
    found = Evaluator(config).evaluate(collector.data_struct)
    return {name.partition("@")[0].lower(): float(value) for name, value in found.items()}


def save_paths(lines, config, dataset, train_data, valid_data, test_data):
    """Run the manual's lines for a few users. The model is untrained: only the form of its output matters."""
    random = np.random.default_rng(0)
    train_data.dataset.get_preload_weight = lambda field: random.normal(
        size=(dataset.num(field.replace("_embedding", "")), 16), scale=0.1
    )
    model = get_model(config["model"])(config, train_data.dataset)
    Path(config["model"]).mkdir()
    os.chdir(config["model"])
    names = {"train_data": train_data, "valid_data": valid_data, "test_data": test_data}
    exec(lines, {"config": config, "dataset": dataset, "model": model, "users": list(range(1, 21)), **names})
    os.chdir("..")


if __name__ == "__main__":
    published, lines, folder = sys.argv[1:]
    del sys.argv[1:]  # hopwise reads the command line too
    os.chdir(folder)
    parts = prepared("PGPR")
    Path("metrics.json").write_text(json.dumps(evaluated(Path(published), *parts[:3])))
    save_paths(lines, *parts)
    save_paths(lines, *prepared("CAFE"))
