"""Checks a folder from `asr finetune` in transformers, PEFT and CTranslate2.

finetune_agreement.py ASR FOLDER AUDIO.wav    # under 30 s of 16 kHz mono
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import soundfile
import torch
from ctranslate2.converters import TransformersConverter
from faster_whisper import WhisperModel
from peft import PeftConfig, PeftModel
from transformers import WhisperForConditionalGeneration, WhisperProcessor


def check_probabilities(asr: str, folder: Path, audio: str, model: torch.nn.Module) -> None:
    """A word's probability is the mean of its tokens', among text tokens, with the text forced."""
    options = ["--precision", "f32", "--full-context", "--no-vad", "--word-times", "-f", "json"]
    ours = json.loads(subprocess.check_output([asr, "transcribe", "-m", folder, *options, audio]))
    processor, settings = WhisperProcessor.from_pretrained(folder), model.generation_config
    mel = processor(
        soundfile.read(audio)[0], sampling_rate=16000, return_tensors="pt"
    ).input_features
    end = settings.eos_token_id
    text = [token for segment in ours["segments"] for token in segment["tokens"] if token < end]
    language = settings.lang_to_id[f"<|{settings.language}|>"]
    prompt = [
        end + 1,
        language,
        settings.task_to_id[settings.task],
        settings.no_timestamps_token_id,
    ]
    logits = model(mel, decoder_input_ids=torch.tensor([prompt + text])).logits[0, 3:-1, :end]
    chances = logits.softmax(-1)[range(len(text)), text].tolist()
    gaps, first = [], 0
    for word in ours["words"]:
        last = first + 1
        while processor.decode(text[first:last]).strip() != word["word"].strip():
            last += 1
        if word["word"].strip().isalpha():
            gaps.append(abs(sum(chances[first:last]) / (last - first) - word["probability"]))
        first = last
    print(f"asr: {ours['text']}\ntransformers: {processor.decode(model.generate(mel)[0])}")
    print(f"{len(gaps)} words' probabilities differ by at most {max(gaps):.1e}")
    assert max(gaps) < 2e-3


def check_adapter(folder: Path, model: torch.nn.Module) -> None:
    base = PeftConfig.from_pretrained(folder).base_model_name_or_path
    original = WhisperForConditionalGeneration.from_pretrained(base, dtype=torch.float32)
    merged = PeftModel.from_pretrained(original, folder).merge_and_unload().state_dict()
    gap = max((merged[name] - ours).abs().max() for name, ours in model.state_dict().items())
    print(f"PEFT's merged weights differ by at most {gap:.1e}")
    assert gap < 1e-5


def main() -> None:
    asr, folder, audio = sys.argv[1], Path(sys.argv[2]), sys.argv[3]
    torch.set_grad_enabled(False)
    model = WhisperForConditionalGeneration.from_pretrained(folder).eval()
    check_probabilities(asr, folder, audio, model)
    if (folder / "adapter").exists():
        check_adapter(folder / "adapter", model)
    with tempfile.TemporaryDirectory() as converted:
        files = ["tokenizer.json", "preprocessor_config.json"]
        TransformersConverter(str(folder), copy_files=files).convert(converted, force=True)
        samples = soundfile.read(audio, dtype="float32")[0]
        segments, _ = WhisperModel(converted).transcribe(samples, model.generation_config.language)
        print("faster-whisper:", *(segment.text for segment in segments))


if __name__ == "__main__":
    main()
