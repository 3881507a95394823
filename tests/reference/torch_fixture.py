"""Writes one state dict in each of torch.save's forms, to tests/store/fixtures."""

import io
import zipfile
from pathlib import Path

import torch

FOLDER = Path(__file__).parents[1] / "store/fixtures"


def state() -> dict[str, torch.Tensor]:
    numbers = torch.arange(140.0)
    tensors = torch.nn.Identity().state_dict()  # an OrderedDict with attributes
    tensors |= {"whole": numbers, "shared": numbers, "slice": numbers[5:8]}
    tensors |= {"turned": numbers.view(2, 70).T, "stepped": numbers[1::50]}
    tensors |= {"repeated": numbers[9].expand(3), "scalar": numbers[7], "empty": numbers[:0]}
    tensors |= {"half": torch.tensor([1, -2.5]).half(), "brain": torch.tensor([3, -0.5]).bfloat16()}
    tensors |= {"parameter": torch.nn.Parameter(torch.tensor([4.0])), "counts": torch.arange(2)}
    tensors["marked"] = torch.tensor([6.0])
    tensors["marked"].note = "an attribute"
    return tensors


def main() -> None:
    torch.save(state(), FOLDER / "zip.bin")
    torch.save(state(), FOLDER / "protocol5.bin", pickle_protocol=5)
    torch.save(state(), FOLDER / "legacy.bin", _use_new_zipfile_serialization=False)
    saved = io.BytesIO()
    torch.save(state(), saved)
    records = zipfile.ZipFile(saved)
    zipfile.ZIP64_LIMIT = 0  # every size and offset is then written as if beyond 4 GB
    with zipfile.ZipFile(FOLDER / "zip64.bin", "w") as archive:
        for name in records.namelist():
            archive.writestr(name, records.read(name))


if __name__ == "__main__":
    main()
