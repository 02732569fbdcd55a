// Drawing on a pane's canvas, in device pixels.
const MARKS = {
  missing: { colour: "#ff3fa4" },
  extra: { colour: "#2ee6ff", texture: "stripes" },
  changed: { colour: "#ffb000", texture: "dots" },
};
// Half clear, so that what went unchecked can still be looked at.
const SHADE = { colour: "#c9a8ff80", texture: "stripes" };
const BOX_COLOUR = "#ffe600";
const IGNORED_COLOUR = "#c9a8ff";
const TEXTURES = {
  stripes: (x, y) => (x + y) % 6 < 2,
  dots: (x, y) => x % 3 === 1 && y % 3 === 1,
  bars: (x, y) => y % 3 === 1,
};

function fillFor(context, colour, texture) {
  if (!texture) return colour;
  const [side, dot] = [6, Math.ceil(devicePixelRatio)];
  const cell = newCanvas(side * dot, side * dot).getContext("2d");
  cell.fillStyle = colour;
  cell.fillRect(0, 0, side * dot, side * dot);
  cell.fillStyle = "#0009";
  for (let at = 0; at < side * side; at++) {
    const [x, y] = [at % side, Math.floor(at / side)];
    if (TEXTURES[texture](x, y)) cell.fillRect(x * dot, y * dot, dot, dot);
  }
  return context.createPattern(cell.canvas, "repeat");
}

function swatch(colour, texture, height = 1) {
  const canvas = newCanvas(14 * devicePixelRatio, 12 * devicePixelRatio);
  const context = canvas.getContext("2d");
  context.fillStyle = fillFor(context, colour, texture);
  context.fillRect(0, canvas.height * (1 - height), canvas.width, canvas.height);
  const sample = element("span", "swatch");
  sample.style.background = `url(${canvas.toDataURL()}) 0 0 / 100% 100%`;
  return sample;
}

// Gives the canvas one pixel for each of the screen's, which also clears it.
function freshContext(canvas) {
  const { left, right, top, bottom } = canvas.getBoundingClientRect();
  // Browsers snap each edge to a pixel. Any other size would be stretched, and so blurred.
  const between = (from, to) => Math.max(Math.round(to * devicePixelRatio) - Math.round(from * devicePixelRatio), 1);
  canvas.width = between(left, right);
  canvas.height = between(top, bottom);
  return canvas.getContext("2d");
}

function paintPicture(context, { canvas, x, y }) {
  const { scale, ...corner } = placement(context.canvas);
  context.imageSmoothingEnabled = scale < 1;
  context.imageSmoothingQuality = "high";
  context.drawImage(canvas, corner.x + x * scale, corner.y + y * scale, canvas.width * scale, canvas.height * scale);
}

function paintMask(context, mask, { colour, texture }) {
  const { width, height } = context.canvas;
  const stencil = newCanvas(width, height).getContext("2d");
  paintPicture(stencil, mask);
  stencil.globalCompositeOperation = "source-in";
  stencil.fillStyle = fillFor(stencil, colour, texture);
  stencil.fillRect(0, 0, width, height);
  context.drawImage(stencil.canvas, 0, 0);
}

function paintDump(context, { dump, unchecked }) {
  paintPicture(context, dump);
  if (unchecked) paintMask(context, unchecked, SHADE);
}

function paintDifference(context, { dump, marks, unchecked }) {
  context.globalAlpha = 0.5;
  context.filter = "grayscale(1) brightness(0.8)";
  paintPicture(context, dump);
  context.globalAlpha = 1;
  context.filter = "none";
  if (unchecked) paintMask(context, unchecked, SHADE);
  for (const mark of marks) paintMask(context, mark, MARKS[mark.kind]);
}

function paintSwipe(context, pictures, reference) {
  const { width, height } = context.canvas;
  const divider = Math.round(state.divider * width);
  paintDump(context, pictures);
  context.save();
  context.beginPath();
  context.rect(divider, 0, width, height);
  context.clip();
  context.clearRect(0, 0, width, height);
  if (reference) paintPicture(context, reference);
  context.restore();
  const grip = 5 * devicePixelRatio;
  outlined(context, "#fff", () => {
    context.moveTo(divider, 0);
    context.lineTo(divider, height);
    context.rect(divider - grip, height - 7 * grip, 2 * grip, 5 * grip);
  });
}

// The box stands off a little, so that it hides none of the pixels that it points at.
function paintBox(context, box) {
  const { scale, x, y } = placement(context.canvas);
  const gap = 4 * devicePixelRatio;
  const corner = [x + box.x * scale - gap, y + box.y * scale - gap];
  outlined(context, BOX_COLOUR, () => context.rect(...corner, box.width * scale + 2 * gap, box.height * scale + 2 * gap));
}

// Exactly on its pixels, unlike a finding's box.
function paintIgnored(context, box) {
  const { scale, x, y } = placement(context.canvas);
  const place = [x + box.x * scale, y + box.y * scale, box.width * scale, box.height * scale];
  context.fillStyle = fillFor(context, SHADE.colour, SHADE.texture);
  context.fillRect(...place);
  outlined(context, IGNORED_COLOUR, () => context.rect(...place));
}

// A dark edge keeps a line visible on any picture.
function outlined(context, colour, trace) {
  context.beginPath();
  trace();
  for (const [style, width] of [["#000b", 4], [colour, 2]]) {
    context.strokeStyle = style;
    context.lineWidth = width * devicePixelRatio;
    context.stroke();
  }
}

function paintMessage(context, message) {
  const { width, height } = context.canvas;
  context.fillStyle = "#d5dae1";
  context.font = `${13 * devicePixelRatio}px system-ui, sans-serif`;
  context.textAlign = "center";
  context.fillText(message, width / 2, height / 2, width * 0.94);
}
