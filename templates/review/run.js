// The run's data, what the user has chosen, and questions about both.
const data = (name) => JSON.parse($(`${name}-data`).textContent);
const summary = data("summary");
const frames = data("analysis").frames;
const view = data("view");
const slot = data("slot");

// In the order of each dump's `matches` in view.shown.
const MATCHES = [
  { key: "reference_match", words: "Reference" },
  { key: "best_expected_match", words: "Best expected" },
  { key: "best_global_match", words: "Best global" },
  { key: "due_match", words: "Should show" },
];
const [ALIGNED, EXPECTED, GLOBAL, DUE] = [0, 1, 2, 3];

// Each state has its own height or texture on the timeline, so that colour is never the only sign.
// Later ones are drawn over earlier ones.
const STATES = {
  lead_in: { words: "Lead-in", sign: "–", tone: "none", colour: "muted", height: 0.2 },
  between: { words: "Between scenes", sign: "–", tone: "none", colour: "muted", height: 0.2 },
  tail: { words: "After the scene", sign: "–", tone: "none", colour: "muted", height: 0.2 },
  match: { words: "Match", sign: "✓", tone: "pass", colour: "pass", height: 0.5 },
  doubtful: { words: "Doubtful", sign: "?", tone: "doubt", colour: "doubt", height: 0.75, texture: "dots" },
  unreadable: { words: "Unreadable", sign: "!", tone: "doubt", colour: "muted", height: 1, texture: "stripes" },
  frozen: { words: "Frozen", sign: "=", tone: "fail", colour: "frozen", height: 1, texture: "bars" },
  mismatch: { words: "Mismatch", sign: "✕", tone: "fail", colour: "fail", height: 1 },
};

const indexOfFrame = new Map(frames.map((frame, index) => [frame.frame_number, index]));
const sceneStart = Math.max(frames.findIndex(({ state }) => state !== "lead_in" && state !== "unreadable"), 0);
const showsOtherScene = Boolean(summary.scene && summary.best_global_match_scene) &&
  summary.best_global_match_scene !== summary.scene;
const hasShading = view.shown.some((shown) => shown?.unchecked);
const hasMatches = frames.some((frame) => MATCHES.some(({ key }) => frame[key]));

const state = {
  index: view.opening,
  mode: "side",
  against: ALIGNED,
  flipped: false,
  divider: 0.5,
  boxes: true,
  shaded: false,
  leadInFolded: sceneStart > 0,
  finding: summary.findings.length ? 0 : null,
  playing: false,
  dragging: false, // a drag draws a box to ignore
  dragged: null,
};

const firstUnfolded = () => (state.leadInFolded ? sceneStart : 0);
const percent = (share) => `${Math.floor(share * 1000) / 10}%`; // rounded down: 100% is never nearly
const matchName = (match) => `${match.scene}${match.variant ? ` (${match.variant})` : ""} · ${match.frame}`;

const covers = (range, frame) => range.first_frame <= frame?.frame_number && frame.frame_number <= range.last_frame;
const segmentOf = (frame) => summary.segments.find((segment) => covers(segment, frame));
const dumpsOf = (segment) => [...frames.keys()].filter((index) => covers(segment, frames[index]));

// Only its segment tells a dump between scenes from one before or after them.
function stateOf(frame) {
  const outside = frame.state === "lead_in" || frame.state === "tail";
  return outside && segmentOf(frame)?.kind === "between" ? "between" : frame.state;
}

// Outside the scenes there is no verdict to speak of, unless something there is wrong.
function segmentLook({ scene, kind, verdict }) {
  const name = kind === "scene" ? scene ?? "An unknown scene" : STATES[kind].words;
  const [sign, tone] = { validated: ["✓", "pass"], inconclusive: ["?", "doubt"] }[verdict] ?? ["✕", "fail"];
  if (kind !== "scene" && tone !== "fail") return { name, sign: "", tone: "none" };
  return { name, sign, tone, words: view.verdict_words[verdict].toLowerCase() };
}

function segmentText(segment) {
  const { name, words } = segmentLook(segment);
  const { first_frame: first, last_frame: last, note } = segment;
  const range = first === last ? `frame ${first}` : `frames ${first} to ${last}`;
  return `${name}${words ? ` (${words})` : ""}, ${range}${note ? `: ${note}` : ""}`;
}

// A dump that could not be aligned is compared with its best match in the expected scene. One that is frozen or
// blank is compared with the frame that was due.
function matchToShow(frame, wanted) {
  if (wanted === ALIGNED && view.shown[indexOfFrame.get(frame.frame_number)]?.matches[DUE]) return DUE;
  return wanted === ALIGNED && !frame.reference_match && frame.best_expected_match ? EXPECTED : wanted;
}

// A finding's box holds for its first frame only; after that the dump's own box follows the damage.
function boxesOf(frame) {
  const starting = summary.findings.filter(({ box, first_frame }) => box && first_frame === frame.frame_number);
  if (starting.length) return starting.map(({ box }) => box);
  return frame.mismatch_box ? [frame.mismatch_box] : [];
}
