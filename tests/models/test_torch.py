"""PyTorch modules. `make test-torch` runs these, and elsewhere they are skipped."""

import warnings
from itertools import product

import numpy as np
import pandas as pd
import pytest

import tndpq

torch = pytest.importorskip("torch")
nn = torch.nn

ROWS = pd.DataFrame(product(range(-3, 4), range(4), range(3)), columns=["pay", "debt", "group"])
ASKED = {"inputs": list(ROWS), "target": "y", "protected": "group", "twins_only": True}
NETWORKS = {
    "sigmoid": lambda: [nn.Linear(3, 6), nn.ReLU(), nn.Linear(6, 1), nn.Sigmoid(), nn.Flatten(0)],
    "softmax": lambda: [nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2, bias=False), nn.Softmax(dim=1)],
    "log-softmax": lambda: [nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 2), nn.LogSoftmax(dim=1)],
    "logits": lambda: [nn.Linear(3, 4), nn.ReLU(), nn.Dropout(), nn.Linear(4, 2)],
    "regression": lambda: [nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 1)],
    "normalised": lambda: [
        nn.BatchNorm1d(3),
        nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.ReLU()),
        nn.Sequential(nn.Linear(4, 4), nn.ReLU(), nn.BatchNorm1d(4)),
        *(nn.Linear(4, 1), nn.Sigmoid()),
    ],
}


def drawn(*layers, seed=0):
    torch.manual_seed(seed)
    module = nn.Sequential(*layers)
    for weights in module.parameters():
        nn.init.normal_(weights, std=0.7)
    module(torch.tensor(ROWS.to_numpy("f4")))  # Batch normalisation learns from this.
    return module


def widest(module, by_softmax=False):
    with torch.no_grad():
        output = module.eval()(torch.tensor(ROWS.to_numpy(), dtype=next(module.parameters()).dtype))
    output = torch.softmax(output, 1) if by_softmax else output
    return float(np.ptp(output.numpy().reshape(len(ROWS), -1)[:, -1].reshape(-1, 3), axis=1).max())


def require_enclosed(model, gap, folder):
    tolerance, proof = round(min(1.05 * gap + 0.003, max(gap + 0.1, 1)), 3), folder / "c.tndpq"
    result = tndpq.verify(ROWS, model=model, tolerance=tolerance, everywhere=True, certificate=proof, **ASKED)
    bounds = result.to_dict()["findings"][0]["everywhere"]
    assert result.verdict == "fair" and result.to_dict()["model"]["proved"]
    assert bounds["low"] - 1e-5 <= gap <= bounds["high"] + 1e-5 and gap > 0.001
    assert tndpq.check(proof, model=model).ok
    return result


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", NETWORKS)
def test_the_bounds_enclose_the_gap_that_pytorch_gives(name, seed, tmp_path):
    module = drawn(*NETWORKS[name](), seed=seed).to(torch.float64 if seed == 2 else torch.float32)
    gap = widest(module, name in ("logits", "log-softmax"))
    result = require_enclosed(module.train(), gap, tmp_path)
    assert module.training and ("logits" in result.headline) == (name == "logits")


@pytest.mark.parametrize("name", ["softmax", "regression", "normalised"])
def test_an_exported_network_is_read(name, tmp_path):
    module, path = drawn(*NETWORKS[name]()).eval(), tmp_path / "m.onnx"
    with warnings.catch_warnings(action="ignore"):
        rows = {"input_names": ["x"], "dynamic_axes": {"x": [0]}}
        torch.onnx.export(module, (torch.zeros(1, 3),), path, dynamo=False, **rows)
    require_enclosed(path, widest(module), tmp_path)


def test_metrics_and_compare_say_that_outputs_are_taken_for_logits():
    old, new = (drawn(*NETWORKS["logits"](), seed=seed) for seed in range(2))
    asked = {"inputs": list(ROWS), "protected": "group"}
    for result in (
        tndpq.metrics(ROWS, model=old, target="y", **asked),
        tndpq.compare(ROWS, model=[old, new], **asked),
    ):
        assert "logits" in repr(result) and "logits" in str(result.to_dict())


def test_one_with_no_relu_is_a_linear_model():
    module = drawn(nn.Linear(3, 4), nn.Linear(4, 1), nn.Sigmoid())
    slope = abs(float((module[1].weight @ module[0].weight).detach()[0, 2]))
    bounds = tndpq.verify(ROWS, model=module, **ASKED).to_dict()["findings"][0]["everywhere"]
    assert bounds["high"] == pytest.approx(np.tanh(2 * slope / 4))


class Residual(nn.Module):
    def __init__(self, outputs):
        super().__init__()
        self.inner, self.last = nn.Linear(3, 3), nn.Linear(3, outputs)

    def forward(self, rows):
        return self.last(rows + self.inner(rows).tanh()).squeeze(1)


class Shifted(nn.Sequential):
    def forward(self, rows):
        return super().forward(rows[:, :2]) + 0.2 * (rows[:, 2:] == 1)


def blind():
    module = drawn(*NETWORKS["regression"]())
    module[0].weight.data[:, 2] = 0
    return module


def hooked():
    module = blind()
    module[0].register_forward_hook(lambda _, inputs, output: output + inputs[0][:, 2:])
    return module


def patched():
    module = blind()
    module.forward = lambda rows: nn.Sequential.forward(module, rows) + rows[:, 2:]
    return module


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: Residual(1), "`Residual`"),
        (lambda: Residual(3), "`Residual`"),
        (lambda: Shifted(nn.Linear(2, 1)), "`Shifted`"),
        (lambda: drawn(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1), nn.Sigmoid()), "`Tanh`"),
        (lambda: drawn(nn.Linear(3, 4), nn.ReLU(), nn.Linear(4, 3)), "more than two classes"),
        (hooked, "hook"),
        (patched, "replaced"),
    ],
)
def test_any_other_module_is_opaque_and_works(make, why, tmp_path):
    result = tndpq.verify(ROWS, model=(module := make()), certificate=tmp_path / "c.tndpq", **ASKED)
    assert result.verdict == "unfair" and why in result.to_dict()["model"]["opaque"]
    assert tndpq.check(tmp_path / "c.tndpq", model=module).ok


def test_a_module_that_ignores_the_group_passes():
    assert "for every input:" in tndpq.verify(ROWS, model=blind(), **ASKED).headline
    opaque = nn.Sequential(nn.Linear(2, 3), nn.Tanh(), nn.Linear(3, 1), nn.Sigmoid())
    assert tndpq.verify(ROWS, model=opaque, **ASKED | {"inputs": ["pay", "debt"]}).verdict == "fair"


def test_what_cannot_be_asked_is_refused_with_its_cause(tmp_path):
    torch.save(blind(), tmp_path / "m.pt")
    for rows, model, inputs, words in (
        (ROWS, tmp_path / "m.pt", list(ROWS), "PyTorch file"),
        (ROWS, blind(), None, "does not name its 3 columns"),
        (ROWS.assign(debt="much"), blind(), list(ROWS), "not every cell of `debt`"),
    ):
        with pytest.raises(tndpq.TndpqError, match=words):
            tndpq.verify(rows, model=model, **ASKED | {"inputs": inputs})
