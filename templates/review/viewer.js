// The panes: which there are in each mode, what each shows, and the pointer over them.
const DIVIDER_REACH = 24; // CSS pixels
const firstCanvas = () => $("panes").querySelector("canvas");
const muted = (text) => element("span", "muted", text);
const bold = (text) => element("b", "", text);

const legendEntry = ({ kind, pixels }, { colour, texture }) =>
  element("span", "", swatch(colour, texture), `${pixels.toLocaleString("en")} ${kind}`);

function shadeLegend() {
  const shown = view.shown[state.index];
  if (!state.shaded || !shown) return [];
  return [shown.unchecked ? legendEntry(shown.unchecked, SHADE) : muted("nothing unchecked")];
}

// A pane has a caption, and paints itself or names the reason that it can't.
const dumpPane = (frame) => ({
  caption: [bold("Dump"), muted(frame?.frame ?? ""), ...shadeLegend()],
  paint: paintDump,
});

function matchPane(frame, wanted) {
  const which = frame ? matchToShow(frame, wanted) : wanted;
  const match = frame?.[MATCHES[which].key];
  return {
    which,
    caption: [bold(MATCHES[which].words), muted(match ? matchName(match) : "")],
    empty: match ? null : "No reference frame matches this dump.",
    paint: (context, { matches }) => paintPicture(context, matches[which]),
  };
}

function differencePane(frame) {
  const legend = (view.shown[state.index]?.marks ?? []).map((mark) => legendEntry(mark, MARKS[mark.kind]));
  const shade = state.mode === "difference" ? shadeLegend() : []; // else the dump's pane has it
  const nothing = frame?.reference_match ? "no pixel is marked wrong" : "not compared";
  return {
    caption: [bold("Difference"), ...(legend.length ? legend : [muted(nothing)]), ...shade],
    paint: paintDifference,
  };
}

function panesFor(frame) {
  const [dump, match] = [dumpPane(frame), matchPane(frame, state.against)];
  if (state.mode === "flip") return [state.flipped ? match : dump];
  if (state.mode === "difference") return [differencePane(frame)];
  if (state.mode === "swipe") {
    const paint = (context, pictures) => paintSwipe(context, pictures, pictures.matches[match.which]);
    return [{ which: match.which, caption: [...dump.caption, "◂ ▸", ...match.caption], paint }];
  }
  if (!hasMatches) return [dump];
  const other = showsOtherScene && state.against !== GLOBAL ? [matchPane(frame, GLOBAL)] : [];
  return [dump, match, ...other, differencePane(frame)];
}

function layOut(count) {
  while ($("panes").children.length > count) $("panes").lastChild.remove();
  while ($("panes").children.length < count) {
    const canvas = element("canvas");
    canvas.setAttribute("role", "img");
    $("panes").append(element("figure", "", element("figcaption"), canvas));
  }
  return [...$("panes").children].map((figure) => [...figure.children]);
}

let latestDrawing = 0;

async function drawViewer() {
  const drawing = ++latestDrawing;
  const frame = frames[state.index];
  const panes = panesFor(frame);
  const figures = layOut(panes.length);
  $("viewer").setAttribute("aria-busy", true);
  const pictures = await picturesOf(state.index, panes.map((pane) => pane.which));
  if (drawing !== latestDrawing) return;

  $("panes").className = `${state.mode} ${camera.zoom ? "zoomed" : ""}`;
  panes.forEach((pane, at) => {
    const [caption, canvas] = figures[at];
    const context = freshContext(canvas);
    const problem = pictures.problem ?? pane.empty;
    caption.replaceChildren(...pane.caption);
    caption.title = [...caption.childNodes].map((part) => part.textContent).join(" ");
    canvas.setAttribute("aria-label", problem ?? caption.title);
    if (problem) return paintMessage(context, problem);
    pane.paint(context, pictures);
    if (state.boxes) boxesOf(frame).forEach((box) => paintBox(context, box));
  });
  $("viewer").setAttribute("aria-busy", false);
}

function watchPointer(redraw) {
  const panes = $("panes");
  const onCanvas = (type, handle, options) => panes.addEventListener(type, (event) => {
    if (!event.target.matches("canvas")) return;
    handle(event, event.target, event.offsetX * devicePixelRatio, event.offsetY * devicePixelRatio);
  }, options);
  let drag = null;

  onCanvas("pointerdown", (event, canvas, x, y) => {
    if (event.button) return;
    const nearDivider = Math.abs(x - state.divider * canvas.width) < DIVIDER_REACH * devicePixelRatio;
    drag = { x, y, divider: state.mode === "swipe" && (nearDivider || !camera.zoom) };
    canvas.setPointerCapture(event.pointerId);
  });
  onCanvas("lostpointercapture", () => (drag = null));
  onCanvas("pointermove", (event, canvas, x, y) => {
    const [pixel, { width, height }] = [pictureAt(canvas, x, y), sizeOf(state.index)];
    const inside = pixel.x >= 0 && pixel.y >= 0 && pixel.x < width && pixel.y < height;
    $("pointer").textContent = inside ? `x ${Math.floor(pixel.x)}, y ${Math.floor(pixel.y)}` : "";
    if (!drag) return;
    if (drag.divider) state.divider = clamp(x / canvas.width, 0, 1);
    else pan(canvas, x - drag.x, y - drag.y);
    Object.assign(drag, { x, y });
    redraw();
  });
  panes.addEventListener("pointerleave", () => ($("pointer").textContent = ""));
  onCanvas("dblclick", (event, canvas, x, y) => {
    stepZoom(canvas, event.shiftKey ? -1 : 1, x, y);
    redraw();
  });
  onCanvas("wheel", (event, canvas, x, y) => {
    if (!event.ctrlKey) return; // a plain wheel scrolls the page
    event.preventDefault();
    stepZoom(canvas, -event.deltaY, x, y);
    redraw();
  }, { passive: false });
}
