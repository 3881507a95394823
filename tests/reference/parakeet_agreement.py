"""Checks a Parakeet from `asr finetune` in transformers and PEFT.

parakeet_agreement.py ASR FOLDER AUDIO.wav...    # each under 30 s of 16 kHz mono
"""

import subprocess
import sys
from pathlib import Path

import peft
import soundfile
import torch
import transformers


def check_adapter(folder: Path, model: torch.nn.Module) -> None:
    base = peft.PeftConfig.from_pretrained(folder).base_model_name_or_path
    original = type(model).from_pretrained(base, dtype=torch.float32)
    merged = peft.PeftModel.from_pretrained(original, folder).merge_and_unload().state_dict()
    idle = "k_proj.bias", "num_batches_tracked"
    ours = {name: values for name, values in model.state_dict().items() if not name.endswith(idle)}
    gap = max((merged[name] - values).abs().max() for name, values in ours.items())
    print(f"PEFT's merged weights differ by at most {gap:.1e}")
    assert gap < 1e-4


def main() -> None:
    asr, folder = sys.argv[1], Path(sys.argv[2])
    torch.set_grad_enabled(False)
    kind = transformers.AutoConfig.from_pretrained(folder).model_type.split("_")[1].upper()
    family = getattr(transformers, f"ParakeetFor{kind}")
    model, loading = family.from_pretrained(folder, output_loading_info=True)
    assert not any(loading.values()), loading
    processor = transformers.AutoProcessor.from_pretrained(folder)
    command = [asr, "transcribe", "-m", str(folder), "--precision", "f32", "--no-vad"]
    for audio in sys.argv[3:]:
        ours = " ".join(subprocess.check_output([*command, audio], text=True).split())
        output = model.generate(**processor(soundfile.read(audio)[0], sampling_rate=16000))
        tokens = output if kind == "CTC" else output.sequences
        theirs = processor.batch_decode(tokens, skip_special_tokens=True)[0].strip()
        print(f"asr:          {ours}\ntransformers: {theirs}")
        assert ours == theirs
    if (folder / "adapter").exists():
        check_adapter(folder / "adapter", model)


if __name__ == "__main__":
    main()
