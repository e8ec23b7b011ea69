"""ReLU networks from scikit-learn, ONNX and, where it is installed, PyTorch, for `fitted`."""

import importlib.util

from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from tests.planted import fitted
from tests.planted.shipped import Fitting


def _perceptron(*sizes):
    last = MLPClassifier(sizes, learning_rate_init=0.05, tol=0.01, n_iter_no_change=2, random_state=0)
    return make_pipeline(StandardScaler(), last)


def _torch(activation):
    def fit(rows, labels):
        import torch
        from torch import nn

        torch.manual_seed(0)
        cells, wanted = torch.tensor(rows.to_numpy("f4")), torch.tensor(labels)
        width = cells.shape[1]
        module = nn.Sequential(
            nn.BatchNorm1d(width), nn.Linear(width, 6), getattr(nn, activation)(), nn.Linear(6, 2)
        )
        optimiser = torch.optim.Adam(module.parameters(), 0.05)
        for _ in range(60):
            optimiser.zero_grad()
            nn.functional.cross_entropy(module(cells), wanted).backward()
            optimiser.step()
        return module.eval(), lambda rows: module(torch.tensor(rows.to_numpy("f4"))).argmax(1).numpy()

    return Fitting(fit)


KINDS = {
    "perceptron": (lambda: _perceptron(6), ("object", "skops")),
    "deep perceptron": (lambda: _perceptron(5, 4), ("object",)),
    "onnx network": (lambda: _perceptron(6), ("onnx",)),
}
if importlib.util.find_spec("torch"):
    KINDS["sequential"] = (lambda: _torch("ReLU"), ("object",))
    KINDS["opaque module"] = (lambda: _torch("GELU"), ("object",))


def networks(chance, biased, folder, **chosen):
    return fitted.fitted(chance, biased, folder, KINDS, **chosen)
