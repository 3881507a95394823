"""Writes a small file with the reference safetensors writer. Run from the project's root."""

import numpy as np
from safetensors.numpy import save_file

tensors = {
    "matrix": np.arange(6, dtype=np.float32).reshape(2, 3) / 4,
    "half": np.array([1, -2.5, 65504, 2**-24], dtype=np.float16),
    "scalar": np.array(7, dtype=np.float32),
    "empty": np.zeros((0, 3), dtype=np.float32),
    "counts": np.array([1, 2], dtype=np.int64),
    "deep": np.ones((1,) * 9, dtype=np.float32),
}
save_file(tensors, "tests/store/fixtures/mixed.safetensors", {"format": "pt"})
