"""Live streams beside a long upload, through OpenAI's own client. `make bench-live` runs this.

Each stream sends its own speech at the pace of the clock. The delay of a turn runs from the sending
of its last audio to its whole text. It fails if a stream falls behind, if the upload stands still,
or if the streams' text is worse than that of `asr stream` on the same speech.
"""

import argparse
import base64
import itertools
import json
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path

import openai
import workloads
from openai.resources.realtime.realtime import RealtimeConnection
from process import BenchError, cpu_name, measure, usable_cores
from serving import resident_megabytes, serving
from workloads import Recording

RATE = 24000
PIECE_SECONDS = 0.1
PIECE_BYTES = round(2 * RATE * PIECE_SECONDS)
UPLOAD_TIMES = 60  # the length of a stream
MOST_DELAY_SECONDS = 4
MOST_EXTRA_WER = 1.5


@dataclass
class Heard:
    texts: list[str] = field(default_factory=list)
    delays: list[float] = field(default_factory=list)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--asr", type=Path, required=True)
    parser.add_argument("--model", default="base")
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--manifest", type=lambda text: Path(text).expanduser().absolute())
    parser.add_argument("--streams", type=int, default=4)
    parser.add_argument("--length", type=float, default=60, help="seconds of each stream")
    parser.add_argument("--turns", choices=["server", "none"], default="server")
    return parser.parse_args()


def make_speech(args: argparse.Namespace, scratch: Path) -> tuple[list[Recording], Recording]:
    """The streams, and the upload."""
    files = workloads.make(args.manifest, args.streams * args.length, scratch)["files"]
    shares: list[list[Recording]] = [[] for _ in range(args.streams)]
    for file in files:
        min(shares, key=lambda share: sum(it.seconds for it in share)).append(file)
    if not all(shares):
        raise BenchError("there are fewer sentences than streams")

    def join(name: str, parts: list[Recording]) -> Recording:
        text = " ".join(part.text for part in parts)
        return workloads.write_wav(scratch / name, text, workloads.with_pauses(parts))

    streams = [join(f"stream-{i}.wav", share) for i, share in enumerate(shares)]
    return streams, join("upload.wav", files * max(1, UPLOAD_TIMES // args.streams))


def to_pcm(recording: Recording, rate: int) -> bytes:
    return measure(
        ["ffmpeg", "-v", "error", "-i", recording.audio, "-ar", rate, "-f", "s16le", "-"]
    ).output


def speak(connection: RealtimeConnection, pcm: bytes, start: float) -> None:
    for count, at in enumerate(range(0, len(pcm), PIECE_BYTES), 1):
        time.sleep(max(0, start + count * PIECE_SECONDS - time.perf_counter()))
        audio = base64.b64encode(pcm[at : at + PIECE_BYTES]).decode()
        connection.input_audio_buffer.append(audio=audio)
    connection.input_audio_buffer.commit()
    connection.input_audio_buffer.clear()


def converse(client: openai.OpenAI, pcm: bytes, detects_turns: bool) -> Heard:
    heard, ends = Heard(), {}
    with client.realtime.connect(extra_query={"intent": "transcription"}) as connection:
        detection = {"type": "server_vad"} if detects_turns else None
        settings = {"transcription": {"language": "en"}, "turn_detection": detection}
        connection.session.update(session={"type": "transcription", "audio": {"input": settings}})
        start = time.perf_counter()
        threading.Thread(target=speak, args=(connection, pcm, start), daemon=True).start()
        for event in connection:
            if event.type == "input_audio_buffer.speech_stopped":
                ends[event.item_id] = event.audio_end_ms / 1000
            elif event.type == "conversation.item.input_audio_transcription.completed":
                end = ends.get(event.item_id, len(pcm) / 2 / RATE)
                heard.delays.append(time.perf_counter() - start - end)
                heard.texts.append(event.transcript)
            elif event.type == "input_audio_buffer.cleared":
                return heard
            elif event.type == "error" and event.error.code != "input_audio_buffer_commit_empty":
                raise BenchError(event.error.message)
    raise BenchError("the server closed a stream")


def upload(
    client: openai.OpenAI, recording: Recording, positions: list[float], done: threading.Event
) -> None:
    """Notes how far its text has got, and begins again if it ends before the streams."""
    for round_number in itertools.count():
        with client.audio.transcriptions.create(
            model="whisper-1", file=recording.audio, response_format="verbose_json", stream=True
        ) as events:
            for event in events:
                if done.is_set():
                    return
                end = getattr(event, "end", recording.seconds)
                positions.append(round_number * recording.seconds + end)


def word_error_rate(asr: Path, streams: list[Recording], texts: list[str], scratch: Path) -> float:
    tables = []
    for name, lines in ("said", [stream.text for stream in streams]), ("heard", texts):
        rows = "".join(f"{i}\t{' '.join(line.split())}\n" for i, line in enumerate(lines))
        tables.append(scratch / f"{name}.tsv")
        tables[-1].write_text("id\ttext\n" + rows)
    return json.loads(measure([asr, "score", "--json", *tables]).output)["wer"]


def benchmark(args: argparse.Namespace, scratch: Path) -> bool:
    streams, long = make_speech(args, scratch)
    options = [str(it) for it in ("-m", args.model, "-l", "en", "-t", args.threads)]
    audio = [to_pcm(stream, RATE) for stream in streams]
    print(f"{cpu_name()}; model {args.model}, threads {args.threads}")
    print(f"{len(streams)} streams of {', '.join(f'{it.seconds:.0f}' for it in streams)} s")
    with (
        ThreadPoolExecutor(len(streams) + 1) as pool,
        serving([args.asr, "serve", "--port", 0, *options]) as (port, process),
    ):
        client = openai.OpenAI(base_url=f"http://127.0.0.1:{port}/v1", api_key="unused")
        positions: list[float] = []
        done = threading.Event()
        uploading = pool.submit(upload, client, long, positions, done)
        while not positions and not uploading.done():
            time.sleep(0.05)
        start, before = time.perf_counter(), max(positions, default=0)
        heard = list(pool.map(lambda pcm: converse(client, pcm, args.turns == "server"), audio))
        speed = (max(positions, default=0) - before) / (time.perf_counter() - start)
        peak = resident_megabytes(process, "VmHWM")
        done.set()
        uploading.result()

    delays = sorted(delay for it in heard for delay in it.delays)
    print(f"Delay of {len(delays)} turns: median {statistics.median(delays):.2f} s", end=", ")
    print(f"worst {delays[-1]:.2f} s; of the last:", *(f"{it.delays[-1]:.2f}" for it in heard))
    print(f"The upload meanwhile: {speed:.1f} times real time. Peak {peak:.0f} MB", flush=True)
    alone = [
        subprocess.check_output([args.asr, "stream", *options], input=to_pcm(it, workloads.RATE))
        for it in streams
    ]
    ours = word_error_rate(args.asr, streams, [" ".join(it.texts) for it in heard], scratch)
    theirs = word_error_rate(args.asr, streams, [text.decode() for text in alone], scratch)
    print(f"WER: {ours:.1f}, and {theirs:.1f} from asr stream")
    verdicts = {
        "a stream fell behind": delays[-1] > MOST_DELAY_SECONDS,
        "the upload stood still": speed <= 0,
        "worse text": ours > theirs + MOST_EXTRA_WER,
    }
    failed = [name for name, holds in verdicts.items() if holds]
    print(f"FAILED: {', '.join(failed)}" if failed else "All hold.")
    return not failed


def main() -> None:
    args = parse_arguments()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            sys.exit(0 if benchmark(args, Path(scratch)) else 1)
    except (BenchError, OSError, openai.OpenAIError, subprocess.SubprocessError) as error:
        sys.exit(f"bench: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
