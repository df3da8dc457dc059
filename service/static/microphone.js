// A button that records while it is held, by pointer or by keyboard.

const TAIL_MS = 250; // people let go a moment before they finish the word

export function holdToRecord(button, onRecording, onError) {
  const idleText = button.textContent;
  let held = false;
  let busy = false;
  let recorder = null;

  async function press() {
    if (busy) return;
    held = busy = true;
    try {
      if (!navigator.mediaDevices) throw new Error("microphones need HTTPS or localhost");
      const stream = await navigator.mediaDevices.getUserMedia({ audio: true });
      const close = () => {
        stream.getTracks().forEach((track) => track.stop());
        button.classList.remove("recording");
        button.textContent = idleText;
        busy = false;
      };
      if (!held) return close(); // let go while the browser asked for permission
      const chunks = [];
      recorder = new MediaRecorder(stream);
      recorder.ondataavailable = (event) => chunks.push(event.data);
      recorder.onstop = () => {
        close();
        onRecording(new Blob(chunks));
      };
      recorder.start();
      button.classList.add("recording");
      button.textContent = "Listening…";
    } catch (error) {
      held = busy = false;
      onError(error);
    }
  }

  function release() {
    const stopping = recorder;
    held = false;
    recorder = null;
    if (stopping) setTimeout(() => stopping.stop(), TAIL_MS);
  }

  const onKey = (action) => (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    action();
  };
  button.addEventListener("pointerdown", (event) => {
    button.setPointerCapture(event.pointerId);
    press();
  });
  button.addEventListener("keydown", onKey(press));
  button.addEventListener("keyup", onKey(release));
  for (const name of ["pointerup", "pointercancel", "blur"]) button.addEventListener(name, release);
}
