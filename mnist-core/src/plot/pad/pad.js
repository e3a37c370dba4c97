// Draws with the pointer, posts the pixels to the kernel, and shows what comes back.
(() => {
  /** @typedef {{label: number, outputs: number[], input: number[]}} Answer */
  const SIDE = 280;
  const root = /** @type {HTMLElement} */ (document.currentScript?.previousElementSibling);
  const notice = /** @type {HTMLElement} */ (root.querySelector(".notice"));
  const address = root.dataset.address ?? "";

  /**
   * @template {keyof HTMLElementTagNameMap} Tag
   * @param {HTMLElement} parent
   * @param {Tag} tag
   * @param {string} style
   * @param {string} text
   */
  function add(parent, tag, style, text = "") {
    const element = parent.appendChild(document.createElement(tag));
    element.style.cssText = style;
    element.textContent = text;
    return element;
  }

  const card = add(root, "div", "display:none;flex-wrap:wrap;gap:24px;width:fit-content;padding:16px;background:#fff;color:#181f2e;font:13px sans-serif");
  /** @param {string} title */
  const column = (title) => {
    const box = add(card, "div", "display:flex;flex-direction:column;gap:6px;align-items:flex-start");
    return { box, heading: add(box, "b", "", title) };
  };
  const [drawing, seeing, answering] = ["Draw a digit", "What the network sees", "No answer yet"].map(column);
  const canvas = add(drawing.box, "canvas", `width:${SIDE}px;height:${SIDE}px;background:#f3f5f8;touch-action:none;cursor:crosshair`);
  const seen = add(seeing.box, "canvas", "width:140px;height:140px;background:#f3f5f8;image-rendering:pixelated");
  const bars = add(answering.box, "div", "width:230px");
  const clear = add(drawing.box, "button", "padding:4px 14px", "Clear");
  canvas.width = canvas.height = SIDE;
  seen.width = seen.height = 28;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  Object.assign(pen, { lineWidth: 16, lineCap: "round", strokeStyle: "#181f2e" });

  /** @param {Answer | null} answer */
  function show(answer) {
    answering.heading.textContent = answer ? `Answer ${answer.label}` : "No answer yet";
    const image = new ImageData(28, 28);
    answer?.input.forEach((ink, pixel) => image.data.set([24, 31, 46, 255 * ink], 4 * pixel));
    seen.getContext("2d")?.putImageData(image, 0, 0);
    bars.replaceChildren();
    answer?.outputs.forEach((output, label) => {
      const row = add(bars, "div", "display:flex;gap:6px;align-items:center;height:22px", String(label));
      add(row, "div", `height:14px;width:${1 + 170 * output}px;background:${label === answer.label ? "#2563ce" : "#aeb4bf"}`);
      add(row, "span", "color:#606a7a", output.toFixed(2));
    });
  }

  /** @param {RequestInit} request */
  async function ask(request) {
    let works = true;
    try {
      show(await (await fetch(address, request)).json());
    } catch {
      works = false;
    }
    card.style.display = works ? "flex" : "none";
    notice.hidden = works;
  }

  let busy = false;
  let changed = false;
  // One request at a time, and always one for the newest drawing.
  async function send() {
    changed = true;
    while (changed && !busy) {
      [busy, changed] = [true, false];
      const rgba = pen.getImageData(0, 0, SIDE, SIDE).data;
      await ask({ method: "POST", body: new Uint8Array(SIDE * SIDE).map((_, pixel) => rgba[4 * pixel + 3]) });
      busy = false;
    }
  }

  /** @type {[number, number] | null} */
  let last = null;
  /** @param {PointerEvent} event */
  function drawTo(event) {
    pen.beginPath();
    pen.moveTo(...(last ?? [event.offsetX, event.offsetY]));
    last = [event.offsetX, event.offsetY];
    pen.lineTo(...last);
    pen.stroke();
    send();
  }
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    drawTo(event);
  };
  canvas.onpointermove = (event) => last && drawTo(event);
  canvas.onlostpointercapture = () => (last = null);
  clear.onclick = () => {
    pen.clearRect(0, 0, SIDE, SIDE);
    send();
  };
  ask({ method: "GET" });
})();
