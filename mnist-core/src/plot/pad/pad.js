// Draws with the pointer, posts the pixels to the kernel, and shows what comes back.
(() => {
  /** @typedef {{label: number, names: string[], outputs: number[], input: number[], width: number}} Answer */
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
  const bars = add(answering.box, "div", "min-width:230px");
  const clear = add(drawing.box, "button", "padding:4px 14px", "Clear");
  canvas.width = canvas.height = SIDE;
  const caption = add(card, "div", "flex-basis:100%;max-width:700px;color:#606a7a");
  const holds = `This pad holds a copy of the network (${root.dataset.shape}) from when its cell ran. After more training, run its cell again.`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d", { willReadFrequently: true }));
  Object.assign(pen, { lineWidth: 16, lineCap: "round", strokeStyle: "#181f2e" });

  /** @param {Answer | null} answer */
  function show(answer) {
    answering.heading.textContent = answer ? `Answer ${answer.names[answer.label]}` : "No answer yet";
    [seen.width, seen.height] = answer ? [answer.width, answer.input.length / answer.width] : [1, 1];
    const image = new ImageData(seen.width, seen.height);
    answer?.input.forEach((ink, pixel) => image.data.set([24, 31, 46, 255 * ink], 4 * pixel));
    seen.getContext("2d")?.putImageData(image, 0, 0);
    bars.replaceChildren();
    answer?.outputs.forEach((output, label) => {
      const row = add(bars, "div", "display:flex;gap:6px;align-items:center;height:22px");
      add(row, "span", `flex:none;width:${Math.max(...answer.names.map((name) => name.length))}ch`, answer.names[label]);
      add(row, "div", `height:14px;width:${1 + 170 * output}px;background:${label === answer.label ? "#2563ce" : "#aeb4bf"}`);
      add(row, "span", "color:#606a7a", output.toFixed(2));
    });
  }

  /** @param {string} ink The drawing that the kernel has, a byte for each pixel, in base 64. */
  function restore(ink) {
    const image = new ImageData(SIDE, SIDE);
    [...atob(ink)].forEach((byte, pixel) => image.data.set([24, 31, 46, byte.charCodeAt(0)], 4 * pixel));
    pen.putImageData(image, 0, 0);
  }

  /** @param {RequestInit} request */
  async function ask(request) {
    try {
      const reply = await (await fetch(address, request)).json();
      if (reply.ink) restore(reply.ink);
      show(reply.answer);
      caption.textContent = holds;
      card.style.display = "flex";
      notice.hidden = true;
    } catch {
      show(null);
      caption.textContent = "The kernel did not answer. Draw on to try again. If it was restarted, run the cells from the top down to this one.";
    }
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
  // One pointer draws at a time, and only with its main button.
  /** @type {number | null} */
  let pointer = null;
  canvas.onpointerdown = (event) => {
    if (pointer !== null || event.button !== 0) return;
    pointer = event.pointerId;
    canvas.setPointerCapture(pointer);
    drawTo(event);
  };
  canvas.onpointermove = (event) => {
    if (event.pointerId !== pointer) return;
    if (event.buttons & 1) drawTo(event);
    else pointer = last = null;
  };
  canvas.onpointerup = canvas.onpointercancel = (event) => {
    if (event.pointerId === pointer) pointer = last = null;
  };
  clear.onclick = () => {
    pen.clearRect(0, 0, SIDE, SIDE);
    send();
  };
  ask({ method: "GET" });
})();
