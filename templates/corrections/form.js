// The form under a card. What is left blank stays as it is labelled.

function field(text, control, className = "") {
  return element("label", className, text, control);
}

function textInput(name, placeholder) {
  return Object.assign(element("input"), { name, placeholder, maxLength: 1000, autocomplete: "off" });
}

function presenceSelect(name) {
  const select = element("select", "", new Option("as labelled", ""), new Option("present"), new Option("absent"));
  select.dataset.subject = name;
  select.setAttribute("aria-label", name);
  return select;
}

function makeForm(card, subjects) {
  const family = textInput("family", card.family?.value ?? "");
  family.setAttribute("list", "families");
  const form = element(
    "form",
    "fields",
    ...subjects.map((name) => field(name, presenceSelect(name))),
    field("Other actors present", textInput("others", "names, with commas between"), "wide"),
    field("Action", textInput("action", card.action?.value ?? "what happens"), "wide"),
    field("Family", family),
  );
  if (card.range) form.append(field("Only in frames", textInput("frames", card.range.join("-"))));
  form.append(Object.assign(element("button", "", "Clear"), { type: "reset" }));
  form.addEventListener("submit", (event) => event.preventDefault());
  return form;
}

function framesProblem(text, [low, high]) {
  for (const part of text ? text.split(",") : []) {
    const found = part.match(/^\s*(\d{1,15})(?:\s*[-–]\s*(\d{1,15}))?\s*$/);
    const [first, last] = found ? [Number(found[1]), Number(found[2] ?? found[1])] : [];
    if (!found || last < first) return "Write frames as 7-20, 31.";
    if (last < low || first > high) return `This scene has frames ${low} to ${high}.`;
  }
  return "";
}

// The card's entries for the file: one for each scene that it covers, by frames, so that they outlive clusters.
function correctionsOf(card, form) {
  const typed = (name) => form.elements[name]?.value.trim() ?? "";
  const chosen = (answer) =>
    [...form.querySelectorAll("select")].filter((select) => select.value === answer).map((select) => select.dataset.subject);
  const others = typed("others").split(",").map((name) => name.trim()).filter(Boolean);
  const absent = chosen("absent");
  const both = others.find((name) => absent.some((other) => other.toLowerCase() === name.toLowerCase()));
  form.elements.others.setCustomValidity(both ? `${both} is also marked absent.` : "");
  form.elements.frames?.setCustomValidity(framesProblem(typed("frames"), card.range));

  const given = { present: [...chosen("present"), ...others], absent, family: typed("family"), action: typed("action") };
  const said = Object.fromEntries(Object.entries(given).filter(([, value]) => value.length));
  if (!Object.keys(said).length) return [];
  return card.places.map((place) => ({ ...place, ...(typed("frames") && { frames: typed("frames") }), ...said }));
}
