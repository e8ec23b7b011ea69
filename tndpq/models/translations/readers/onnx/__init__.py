"""ONNX graphs. Each tensor is read as what it holds for one row. Start reading at `model.py`."""
