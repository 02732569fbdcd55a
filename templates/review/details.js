// What is known of the dump in view, as text.
function facts(title, rows) {
  const known = rows.filter(([, value]) => value !== null && value !== undefined && value !== "");
  const cells = known.flatMap(([name, value]) => [element("dt", "", name), element("dd", "", value)]);
  return known.length ? [element("div", title.toLowerCase(), element("h2", "", title), element("dl", "", ...cells))] : [];
}

const yesOrNo = (value) => (value === null ? null : value ? "yes" : "no");

function matchText(match) {
  const ties = match.ties.length ? `; also in ${match.ties.slice(0, 5).join(", ")}` : "";
  const more = match.ties.length > 5 ? ` and ${match.ties.length - 5} more` : "";
  return `${matchName(match)}: score ${percent(match.confidence)}, distance ${match.distance.toFixed(3)}${ties}${more}`;
}

function presenceText(things) {
  return things
    .map(({ name, present, position }) => (present ? name + (position ? ` (${position})` : "") : `${name} (absent)`))
    .join(", ");
}

function segmentFacts(frame) {
  const segment = segmentOf(frame);
  const reasons = summary.unchecked.filter((entry) => covers(entry, frame)).map(({ why }) => why);
  return facts("Segment", [
    ["Part of", segment && segmentText(segment)],
    ["Not checked", [...new Set(reasons)].join(", ")],
  ]);
}

function captionBlock(explanation) {
  const line = (label, text) => (text ? [element("p", "", `${label} `, element("q", "", text))] : []);
  return element(
    "blockquote",
    "",
    element("p", "muted", `A model's caption (${explanation.model}), which may be wrong`),
    ...line("Expected", explanation.reference_caption),
    ...line("Saw", explanation.caption),
  );
}

function drawDetails() {
  const frame = frames[state.index];
  if (!frame) return $("details").replaceChildren(muted("The run has no dumps."));
  const { metrics } = frame;
  const look = STATES[stateOf(frame)];
  $("position").replaceChildren(
    bold(`Frame ${frame.frame_number}`),
    muted(`${state.index + 1} of ${frames.length}`),
    element("span", `badge ${look.tone}`, `${look.sign} ${look.words}`),
    element("span", "", frame.mismatch_reasons[0] ?? ""),
  );
  $("details").replaceChildren(
    element("h2", "", `Frame ${frame.frame_number} `, muted(frame.frame)),
    element("ul", "", ...[...frame.mismatch_reasons, ...frame.notes].map((text) => element("li", "", text))),
    ...summary.explanations.filter(({ frame_number }) => frame_number === frame.frame_number).map(captionBlock),
    ...segmentFacts(frame),
    ...facts("Matches", MATCHES.map(({ key, words }) => [words, frame[key] && (key === "due_match" ? matchName : matchText)(frame[key])])),
    ...facts("Labels", [
      ["Screen", frame.screen_type],
      ["Family", frame.scene_family_guess],
      ["Sprites visible", yesOrNo(frame.sprites_visible)],
      ["Sprite density", frame.sprite_density],
      ["Actors", presenceText(frame.actors)],
      ["Objects", presenceText(frame.objects)],
      ["Action", frame.action_summary],
    ]),
    ...facts("Metrics", !metrics ? [] : [
      ["Mean RGB", metrics.mean_rgb.join(", ")],
      ["Dark", percent(metrics.dark_ratio)],
      ["Water", percent(metrics.water_ratio)],
      ["Edge density", percent(metrics.edge_density)],
      ["Telemetry", yesOrNo(metrics.telemetry_present)],
    ]),
  );
}
