// Recognise a recording and show the result.

import { $, call } from "./api.js";
import { holdToRecord } from "./microphone.js";
import { drawSpectrogram, drawWarps, listEnergies } from "./plots.js";
import { listVocabularies } from "./vocabularies.js";

const REFUSALS = { no_match: "Not understood", no_speech: "Nothing was said" };
const percent = (share) => `${(100 * share).toFixed(1)}%`;
let latestAudio = null;
let latestRequest = 0;

function show(reading, className, detail) {
  Object.assign($("reading"), { textContent: reading, className });
  $("detail").textContent = detail;
  $("evidence").hidden = true;
}

const showError = (error) => show("That did not work", "refused", error.message);

function showResult({ status, digits, text, confidence, alternatives: [closest] }) {
  if (status === "match") {
    show(digits || text, "match", `“${text}”, confidence ${percent(confidence)}`);
  } else {
    const near = status === "no_match" && closest;
    const detail = near ? `Closest: “${closest.text}”, confidence ${percent(confidence)}` : "";
    show(REFUSALS[status], "refused", detail);
  }
}

function showEvidence(explanation) {
  if (!explanation.spans?.length) return;
  drawSpectrogram($("spectrogram"), explanation);
  const buttons = explanation.spans.map((span) => {
    const button = document.createElement("button");
    button.textContent = span.warps[0].word;
    button.addEventListener("click", () => {
      for (const other of buttons) other.setAttribute("aria-pressed", other === button);
      listEnergies($("energies"), span.energies);
      drawWarps($("warp"), span);
    });
    return button;
  });
  $("spans").replaceChildren(...buttons);
  buttons[0].click();
  $("evidence").hidden = false;
}

async function recognise(audio) {
  const request = ++latestRequest;
  latestAudio = audio;
  const query = new URLSearchParams([...new FormData($("options"))].filter(([, value]) => value));
  const post = (route) => call(`v1/${route}?${query}`, { method: "POST", body: audio });
  show("…", "quiet", "");
  try {
    const explanation = await post("explain").catch(async (error) => {
      if (error.code !== "too_long") throw error;
      return { result: await post("recognize") };
    });
    if (request !== latestRequest) return;
    showResult(explanation.result);
    showEvidence(explanation);
  } catch (error) {
    if (request === latestRequest) showError(error);
  }
}

async function connect() {
  const { grammars, default_grammar } = await call("v1/model");
  const select = $("options").elements.grammar;
  select.replaceChildren(...grammars.map((name) => new Option(name)));
  select.value = default_grammar;
  await listVocabularies();
}

holdToRecord($("speak"), recognise, showError);
$("file").addEventListener("change", ({ target }) => {
  if (target.files.length) recognise(target.files[0]);
  target.value = "";
});
$("options").addEventListener("submit", (event) => event.preventDefault());
$("options").addEventListener("change", () => latestAudio && recognise(latestAudio));
$("key").addEventListener("change", () => connect().then(() => show("Ready", "quiet", ""), showError));
for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    event.preventDefault();
    document.body.classList.toggle("dragging", name === "dragover");
    if (name === "drop" && event.dataTransfer.files.length) recognise(event.dataTransfer.files[0]);
  });
}
connect().catch((error) =>
  error.code === "unauthorized" ? show("Enter the API key", "quiet", "") : showError(error),
);
