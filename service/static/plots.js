// The pictures of an explanation.

const FONT = "26px system-ui, sans-serif";
const COLOURS = ["#1857c9", "#c2570c"];
const LABEL_HEIGHT = 44;

function cleared(canvas) {
  const pen = canvas.getContext("2d");
  pen.reset();
  pen.font = FONT;
  return pen;
}

export function drawSpectrogram(canvas, { spectrogram, spans, frame_seconds }) {
  const pen = cleared(canvas);
  const [frames, bands] = [spectrogram.length, spectrogram[0].length];
  const image = new ImageData(frames, bands);
  spectrogram.forEach((frame, x) =>
    frame.forEach((level, band) => {
      const colour = [level ** 2 / 255 + 14, level + 16, 60 + 130 * Math.sin(level / 90), 255];
      image.data.set(colour, 4 * ((bands - 1 - band) * frames + x));
    }),
  );
  const small = new OffscreenCanvas(frames, bands);
  small.getContext("2d").putImageData(image, 0, 0);
  const height = canvas.height - LABEL_HEIGHT;
  pen.drawImage(small, 0, 0, canvas.width, height);
  const x = (seconds) => (seconds / frame_seconds / frames) * canvas.width;
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 3, textAlign: "center" });
  for (const { start, end, warps } of spans) {
    pen.strokeRect(x(start), -3, x(end - start), height + 6);
    pen.fillText(warps[0].word, x((start + end) / 2), canvas.height - 12, x(end - start));
  }
}

export function drawWarps(canvas, { start, end, warps }) {
  const pen = cleared(canvas);
  const [left, top, width, height] = [56, 24, canvas.width - 84, canvas.height - 84];
  pen.strokeStyle = "#d4d9e2";
  pen.strokeRect(left, top, width, height);
  warps.forEach(({ word, positions, template_length }, rank) => {
    pen.strokeStyle = pen.fillStyle = COLOURS[rank];
    pen.lineWidth = rank ? 3 : 6;
    pen.setLineDash(rank ? [10, 8] : []);
    pen.beginPath();
    positions.forEach((position, frame) =>
      pen.lineTo(
        left + (width * (frame + 0.5)) / positions.length,
        top + height * (1 - (position + 0.5) / template_length),
      ),
    );
    pen.stroke();
    pen.fillText(rank ? `${word} (closest rival)` : word, left + 16, top + 36 + 34 * rank);
  });
  Object.assign(pen, { fillStyle: "#5a6475", textAlign: "center" });
  pen.fillText(`time, ${start.toFixed(2)} to ${end.toFixed(2)} s`, left + width / 2, canvas.height - 18);
  pen.rotate(-Math.PI / 2);
  pen.fillText("place in the template", -top - height / 2, 36);
}

export function listEnergies(table, energies) {
  const values = Object.values(energies);
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  table.replaceChildren();
  // Sorted here, because JavaScript reorders keys that look like numbers.
  for (const [word, energy] of Object.entries(energies).sort((a, b) => a[1] - b[1])) {
    const row = table.insertRow();
    row.append(Object.assign(document.createElement("th"), { textContent: word, scope: "row" }));
    const bar = { min: lowest - 0.05 * (highest - lowest), max: highest, value: energy };
    row.insertCell().append(Object.assign(document.createElement("meter"), { max: highest }, bar));
    row.insertCell().textContent = energy.toFixed(1);
  }
}
