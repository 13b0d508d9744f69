"""implicit's BPR and RecBole's KGAT, for the benchmarks. Run by another interpreter, without kgx.

    python _peers.py implicit|recbole FOLDER

FOLDER holds data.npz, and gets result.npz.
"""

import os
import sys
import time
from pathlib import Path

import numpy as np
from scipy import sparse


def implicit_bpr(data):
    from implicit.cpu.bpr import BayesianPersonalizedRanking

    matrix = sparse.csr_matrix(
        (np.ones(len(data["users"]), np.float32), (data["users"], data["items"])), data["shape"]
    )
    model = BayesianPersonalizedRanking(factors=64, random_state=0, num_threads=int(data["threads"]))
    started, cpu_started = time.perf_counter(), time.process_time()
    model.fit(matrix, show_progress=False)
    return {
        "seconds": time.perf_counter() - started,
        "cpu_seconds": time.process_time() - cpu_started,
        "users": model.user_factors,
        "items": model.item_factors,
    }


def recbole_kgat(data):
    """One epoch with RecBole's defaults. It needs dgl only for its first weights, which SciPy gives here."""
    import torch
    from recbole.config import Config
    from recbole.data import create_dataset, data_preparation
    from recbole.data.dataset import KnowledgeBasedDataset
    from recbole.model.knowledge_aware_recommender import KGAT
    from recbole.trainer import KGATTrainer

    def first_weights(model):
        graph = model.ckg
        weights = 1 / np.bincount(graph.row)[graph.row]
        return torch.sparse_coo_tensor(
            np.stack([graph.row, graph.col]), weights.astype(np.float32), graph.shape
        )

    as_asked = KnowledgeBasedDataset.ckg_graph
    KnowledgeBasedDataset.ckg_graph = lambda self, form, value_field: as_asked(self, "coo", value_field)
    KGAT.init_graph = first_weights
    Path("data").mkdir()
    for ending, names, rows in (
        ("inter", "user item", np.column_stack([data["users"], data["items"]])),
        ("link", "item entity", np.column_stack([np.arange(data["shape"][1]), data["item_entities"]])),
        ("kg", "head relation tail", data["triples"]),
    ):
        header = "\t".join(f"{name}_id:token" for name in names.split())
        np.savetxt(f"data/data.{ending}", rows, "%d", "\t", header=header, comments="")
    options = {"data_path": ".", "use_gpu": False, "eval_args": {"split": {"RS": [0.9, 0.05, 0.05]}}}
    config = Config("KGAT", "data", config_dict=options)
    train = data_preparation(config, create_dataset(config))[0]
    trainer, started = KGATTrainer(config, KGAT(config, train._dataset)), time.perf_counter()
    trainer._train_epoch(train, 0)
    return {"seconds": time.perf_counter() - started}


if __name__ == "__main__":
    peer, folder = sys.argv[1:]
    del sys.argv[1:]  # RecBole reads the command line too
    os.chdir(folder)
    np.savez("result.npz", **{"implicit": implicit_bpr, "recbole": recbole_kgat}[peer](np.load("data.npz")))
