// The band above the timeline: a button for each segment, as wide as its dumps.
function segmentButton(segment, number) {
  const shown = dumpsOf(segment).filter((index) => index >= firstUnfolded());
  if (!shown.length) return [];
  const { name, sign, tone } = segmentLook(segment);
  const button = element("button", tone, element("span", "", `${sign} ${name}`.trim()));
  const count = frames.length - firstUnfolded();
  button.style.left = `${(100 * (shown[0] - firstUnfolded())) / count}%`;
  button.style.width = `${(100 * shown.length) / count}%`;
  button.dataset.do = `segment ${number}`;
  button.title = button.ariaLabel = segmentText(segment);
  return [button];
}

// A name that is too long for its button is set upright, which suits 20 segments on a phone.
// Grey stretches are told by their colour, so theirs is dropped.
function drawSegments() {
  const band = $("segments");
  if (!band) return;
  band.replaceChildren(...summary.segments.flatMap(segmentButton));
  const tight = [...band.children].filter((button) => button.firstChild.offsetWidth > button.clientWidth);
  for (const button of tight) button.classList.add(button.matches(".none") ? "bare" : "upright");
}

function markSegment() {
  const current = `segment ${summary.segments.indexOf(segmentOf(frames[state.index]))}`;
  for (const button of all("#segments button")) button.setAttribute("aria-current", button.dataset.do === current);
}
