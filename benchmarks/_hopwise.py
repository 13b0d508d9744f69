"""hopwise's PGPR, for `benchmarks.walkers`. Run by an interpreter that has hopwise, without kgx.

    python _hopwise.py DATA FOLDER

DATA holds ml-100k with its given split. FOLDER is worked in, and gets result.json: for TransE, and for PGPR with and
without `fix_scores_sorting_bug`, the seconds on the clock and of the CPU, and NDCG@10 on the test file.
"""

import json
import os
import sys
import time
from pathlib import Path

import numpy as np
from hopwise.config import Config
from hopwise.data import create_dataset, data_preparation
from hopwise.utils import get_model, get_trainer, init_seed

OPTIONS = {
    "data_path": ".",
    "benchmark_filename": ["train", "valid", "test"],
    "use_gpu": False,
    "show_progress": False,
}


def clocks():
    return np.array([time.perf_counter(), time.process_time()])


def run(name, options, vectors=None):
    """The trained model, and its figures. Reading the files is not timed."""
    config = Config(name, "ml-100k", config_dict=OPTIONS | options)
    init_seed(config["seed"], config["reproducibility"])
    # Read as for TransE, so that ids agree, and PGPR is handed its vectors without a detour through files.
    train, valid, test = data_preparation(
        config, create_dataset(Config("TransE", "ml-100k", config_dict=OPTIONS))
    )
    train.dataset.get_preload_weight = lambda field: vectors[field.removesuffix("_id")]
    started = clocks()
    model = get_model(name)(config, train.dataset)
    trainer = get_trainer(config["MODEL_TYPE"], name)(config, model)
    # TransE's trainer must validate once. PGPR's is spared that, which would double its time.
    trainer.fit(train, None if vectors else valid, verbose=False, saved=False)
    trained = clocks()
    ndcg = trainer.evaluate(test, load_best_model=False)["ndcg@10"]
    return model, {"train": list(trained - started), "rank": list(clocks() - trained), "ndcg": float(ndcg)}


if __name__ == "__main__":
    data, folder = (Path(given).resolve() for given in sys.argv[1:])
    del sys.argv[1:]  # hopwise reads the command line too
    os.chdir(folder)
    Path("ml-100k").symlink_to(data)
    results = {}
    transe, results["TransE"] = run("TransE", {"embedding_size": 64, "epochs": 30, "eval_step": 30})
    learnt = {
        name: layer.weight.detach().double().numpy()
        for name, layer in transe.named_children()
        if name != "loss"
    }
    for title, is_fixed in (("PGPR", False), ("PGPR with fix_scores_sorting_bug", True)):
        results[title] = run("PGPR", {"epochs": 20, "fix_scores_sorting_bug": is_fixed}, learnt)[1]
    Path("result.json").write_text(json.dumps(results))
