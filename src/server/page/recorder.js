/** Records from the microphone. */

/**
 * @typedef {object} Recording
 * @property {() => void} stop
 * @property {Promise<File>} file settles when it is stopped, or the microphone goes away
 */

/** @returns {Promise<Recording>} */
export async function startRecording() {
  if (!navigator.mediaDevices) {
    throw new Error("browsers allow it only on localhost or over HTTPS. Choose a file instead.");
  }
  const microphone = await navigator.mediaDevices.getUserMedia({ audio: true });
  const recorder = new MediaRecorder(microphone);
  /** @type {Promise<File>} */
  const file = new Promise((resolve) => {
    // With no time slice, everything comes in one piece at the end.
    recorder.addEventListener("dataavailable", ({ data }) => {
      for (const track of microphone.getTracks()) track.stop();
      const extension = data.type.match(/\/(\w+)/)?.[1] ?? "webm";
      resolve(new File([data], `recording.${extension}`, { type: data.type }));
    });
  });
  recorder.start();
  return { stop: () => recorder.stop(), file };
}
