const data = JSON.parse($("data").textContent);
const cards = { scenes: data.scenes, clusters: data.clusters };
const everyCard = [...data.scenes, ...data.clusters]; // later corrections win, so the narrower come last
let shown = "scenes";
let saved = "[]";

const muted = (text) => element("span", "muted", text);
const credit = (source, confidence) => `from ${source}${confidence < 1 ? `, ${confidence}` : ""}`;
const corrections = () => everyCard.flatMap((card) => card.corrections ?? []);
const unsaved = () => corrections().length > 0 && JSON.stringify(corrections()) !== saved;

function picture(pose, card) {
  const [scene, frame, src] = data.pictures[pose];
  const text = card.range ? `frame ${frame}` : `${scene} ${frame}`;
  const image = Object.assign(element("img"), { loading: "lazy", src, alt: `${scene}, frame ${frame}` });
  image.title = image.alt;
  return element("figure", "", image, element("figcaption", "muted", text));
}

// Where a label holds, if not everywhere.
function extent({ frames, share }) {
  if (frames) return ` in ${/[-,]/.test(frames) ? "frames" : "frame"} ${frames}`;
  return share < 1 ? ` in ${clamp(Math.round(share * 100), 1, 99)}%` : "";
}

function sightingTag(sighting) {
  const { name, present, source, confidence } = sighting;
  return element("span", "tag", `${present ? "" : "no "}${name}${extent(sighting)} `, muted(credit(source, confidence)));
}

function labelled(label) {
  const model = label.model ? `; model-labelled: ${label.model.split("/").pop()}` : "";
  return [`${label.value}${extent(label)} `, muted(`(${credit(label.source, label.confidence)}${model})`)];
}

// The label of most of the card, and under it each correction of a part.
function withParts(label, parts) {
  const lines = [...(label ? [labelled(label)] : []), ...parts.map(labelled)];
  return lines.length > 0 && lines.map((line) => element("div", "", ...line));
}

function facts(card) {
  const rows = {
    Seen: [card.sightings.length ? element("div", "line", ...card.sightings.map(sightingTag)) : muted("not known")],
    Family: withParts(card.family, card.family_parts),
    Action: withParts(card.action?.value !== card.caption?.value && card.action, card.action_parts),
    Caption: card.caption && labelled(card.caption),
    Scenes: !card.range && [[...new Set(card.places.map((place) => place.scene))].join(", ")],
  };
  const given = Object.entries(rows).filter(([, parts]) => parts);
  return element("dl", "facts", ...given.flatMap(([name, parts]) => [element("dt", "", name), element("dd", "", ...parts)]));
}

function editor(card) {
  const summary = element("summary", "", "Correct");
  const details = element("details", "", summary);
  const changed = (entries) => {
    card.corrections = entries;
    card.item.classList.toggle("edited", entries.length > 0);
    showStatus();
  };
  // Made on first use: a large bank has thousands of cards.
  const addForm = () => {
    card.form = makeForm(card, [...data.actors, ...data.objects]);
    card.form.addEventListener("input", () => changed(correctionsOf(card, card.form)));
    card.form.addEventListener("reset", () => {
      for (const control of card.form.elements) control.setCustomValidity("");
      changed([]);
    });
    details.append(card.form);
  };
  summary.addEventListener("click", addForm, { once: true });
  return details;
}

function cardItem(card) {
  const heading = element("div", "line", element("h2", "", card.title), muted(card.detail));
  const known = facts(card);
  card.words = [card.title, card.detail, ...[...known.querySelectorAll("dd")].map((dd) => dd.textContent)].join(" ").toLowerCase();
  heading.append(element("span", "tag mark push", "edited"));
  const pictures = element("div", "pictures", ...card.pictures.map((pose) => picture(pose, card)));
  card.item = element("li", "card", heading, pictures, known, editor(card));
  return card.item;
}

function filter() {
  const words = $("filter").value.toLowerCase().split(/\s+/);
  for (const card of cards[shown]) card.item.hidden = !words.every((word) => card.words.includes(word));
  $("nothing").hidden = cards[shown].some((card) => !card.item.hidden);
}

function show(kind) {
  shown = kind;
  if (!$(kind).childElementCount) for (const card of cards[kind]) $(kind).append(cardItem(card));
  for (const other in cards) {
    $(other).hidden = other !== kind;
    $(`show-${other}`).setAttribute("aria-pressed", other === kind);
  }
  filter();
}

function showStatus() {
  const edited = everyCard.filter((card) => card.corrections?.length).length;
  $("save").disabled = !edited;
  if (edited && !unsaved()) $("status").replaceChildren("Saved. Now run ", element("code", "", "refbank label corrections.json"));
  else $("status").textContent = edited ? `${edited} edited, not saved` : "";
}

function save() {
  const faulty = everyCard.find((card) => card.corrections?.length && !card.form.checkValidity());
  if (faulty) {
    $("filter").value = "";
    show(faulty.range ? "scenes" : "clusters");
    faulty.form.parentElement.open = true;
    faulty.form.reportValidity();
  } else if (corrections().length) {
    download("corrections.json", { format_version: data.format_version, corrections: corrections() });
    saved = JSON.stringify(corrections());
    showStatus();
  }
}

for (const kind in cards) $(`show-${kind}`).append(` (${cards[kind].length})`);
$("filter").addEventListener("input", filter);
addEventListener("beforeunload", (event) => unsaved() && event.preventDefault());
bind({ show, save, find: () => $("filter").focus() }, { 1: "show scenes", 2: "show clusters", s: "save", "/": "find" });
show("scenes");
