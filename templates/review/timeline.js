// Three tracks over one axis of dumps: their states, the reference frames they match, and how well.
const AXIS_LABEL_ROOM = 90; // CSS pixels
const PLOT_PADDING = 6;

// A canvas can't read CSS variables, so ask an element what they come to.
function themeColours() {
  const probe = document.body.appendChild(element("span"));
  const colours = Object.fromEntries(["pass", "fail", "doubt", "frozen", "muted"].map((name) => {
    probe.style.color = `var(--${name})`;
    return [name, getComputedStyle(probe).color];
  }));
  probe.remove();
  return colours;
}

function drawStrip(unfolded, colours) {
  const context = freshContext($("strip"));
  const { width, height } = context.canvas;
  const cell = width / unfolded.length;
  const gap = cell >= 5 ? 1 : 0;
  const states = unfolded.map(stateOf);
  for (const [name, look] of Object.entries(STATES)) {
    context.fillStyle = fillFor(context, colours[look.colour], look.texture);
    states.forEach((own, at) => {
      if (own !== name) return;
      const left = Math.round(at * cell);
      // At least two pixels wide, so that one bad dump in thousands still shows.
      const wide = Math.max(Math.round((at + 1) * cell) - left - gap, 2);
      context.fillRect(Math.min(left, width - 2), height * (1 - look.height), wide, height);
    });
  }
}

function drawPlot(canvas, unfolded, colours, values, [low, high], label) {
  const context = freshContext(canvas);
  context.scale(devicePixelRatio, devicePixelRatio);
  const [width, height] = [canvas.width / devicePixelRatio, canvas.height / devicePixelRatio];
  const cell = width / unfolded.length;
  const share = (value) => (high > low ? (value - low) / (high - low) : 0.5);
  const points = values.map((value, at) =>
    value === undefined ? null : [(at + 0.5) * cell, height - PLOT_PADDING - share(value) * (height - 2 * PLOT_PADDING)]);

  context.strokeStyle = context.fillStyle = colours.muted;
  context.font = "12px system-ui, sans-serif";
  context.textAlign = "center";
  if (!points.some(Boolean)) return context.fillText("No dump has a match.", width / 2, height / 2 + 4);
  $(`${canvas.id}-range`).replaceChildren(element("span", "", label(high)), element("span", "", label(low)));
  context.beginPath();
  const joined = (at) => points[at - 1] && segmentOf(unfolded[at - 1]) === segmentOf(unfolded[at]);
  points.forEach((point, at) => point && (joined(at) ? context.lineTo(...point) : context.moveTo(...point)));
  context.stroke();
  const side = clamp(cell, 2, 5);
  points.forEach((point, at) => {
    if (!point) return;
    context.fillStyle = colours[STATES[unfolded[at].state].colour];
    context.fillRect(point[0] - side / 2, point[1] - side / 2, side, side);
  });
}

function drawAxis(unfolded) {
  const width = $("tracks").clientWidth;
  const every = Math.ceil((unfolded.length * AXIS_LABEL_ROOM) / width);
  $("axis").replaceChildren(...unfolded.flatMap((frame, at) => {
    const centre = ((at + 0.5) * width) / unfolded.length;
    if (at % every || centre > width - AXIS_LABEL_ROOM / 4) return [];
    const label = element("span", "", frame.frame_number);
    label.style.left = `${centre}px`;
    return [label];
  }));
}

function drawTimeline() {
  const unfolded = frames.slice(firstUnfolded());
  const colours = themeColours();
  const aligned = unfolded.map((frame) => frame.reference_match?.frame_number);
  const known = aligned.filter((number) => number !== undefined);
  const range = [known.reduce((a, b) => Math.min(a, b), Infinity), known.reduce((a, b) => Math.max(a, b), 0)];
  const scores = unfolded.map((frame) => (frame.reference_match ?? frame.best_expected_match)?.confidence);
  drawStrip(unfolded, colours);
  drawPlot($("alignment"), unfolded, colours, aligned, range, String);
  drawPlot($("score"), unfolded, colours, scores, [0, 1], percent);

  drawAxis(unfolded);
  drawSegments();

  $("states").replaceChildren(...Object.entries(STATES).flatMap(([name, look]) => {
    const count = unfolded.filter((frame) => stateOf(frame) === name).length;
    const sample = swatch(colours[look.colour], look.texture, look.height);
    return count ? [element("li", "", sample, `${look.words} ${count}`)] : [];
  }));
  $("lead-in").hidden = !sceneStart;
  $("lead-in").textContent = `${state.leadInFolded ? "▸ Show" : "▾ Fold"} the lead-in (${sceneStart})`;
  $("lead-in").setAttribute("aria-expanded", !state.leadInFolded);
  drawCursor();
}

function drawCursor() {
  const [at, count] = [state.index - firstUnfolded(), frames.length - firstUnfolded()];
  $("cursor").style.left = `${(100 * (at + 0.5)) / count}%`;
  $("cursor").style.width = `${100 / count}%`;
  const values = { min: 1, max: count, now: at + 1, text: `frame ${frames[state.index]?.frame_number}` };
  for (const [name, value] of Object.entries(values)) $("tracks").setAttribute(`aria-value${name}`, value);
  markSegment();
}

function watchTimeline(choose) {
  const tracks = $("tracks");
  const indexAt = (event) => {
    const { left, width } = tracks.getBoundingClientRect();
    const count = frames.length - firstUnfolded();
    return firstUnfolded() + clamp(Math.floor(((event.clientX - left) / width) * count), 0, count - 1);
  };
  tracks.addEventListener("pointerdown", (event) => {
    tracks.setPointerCapture(event.pointerId);
    choose(indexAt(event));
  });
  tracks.addEventListener("pointermove", (event) => {
    const frame = frames[indexAt(event)];
    if (frame) tracks.title = `Frame ${frame.frame_number}: ${STATES[stateOf(frame)].words}`;
    if (tracks.hasPointerCapture(event.pointerId)) choose(indexAt(event));
  });
}
