// The bar in which the user decides about runs, and the list of what is decided.
// A subject is a run as analyze/reports/_batch_links.py describes it.
const RULINGS = {
  variant: { words: "accept as a variant", suits: ({ scene, verdict }) => scene && verdict !== "validated" },
  replace: { words: "replace the reference", suits: ({ scene }) => scene },
  pin: { words: "pin as a known failure", suits: ({ pins }) => pins.length },
};
const DECIDE_KEYS = { a: "rule variant", "Shift+a": "rule replace", f: "rule pin", i: "ignore", d: "listDecisions", w: "saveDecisions" };

const decisionAbout = ({ run, scene, capture, digest }, action, more) => ({ action, run, scene, capture, digest, ...more });

function decisionWords({ action, box, every_scene }) {
  if (action !== "ignore") return RULINGS[action].words;
  return `ignore ${box[2]} × ${box[3]} at ${box[0]}, ${box[1]}${every_scene ? " in every scene" : ""}`;
}

// `chosen` gives the subjects that a button or a key is for, and `redraw` shows the marks on the page itself.
function decisionBar(marks, chosen, redraw) {
  const has = (subject, action) => marks.of(subject).some((decision) => decision.action === action);
  const suited = (action) => chosen().filter(RULINGS[action].suits);
  const isRuled = (action) => suited(action).length > 0 && suited(action).every((subject) => has(subject, action));

  function draw() {
    for (const action in RULINGS) {
      const button = document.querySelector(`[data-do="rule ${action}"]`);
      button.disabled = !suited(action).length;
      button.setAttribute("aria-pressed", isRuled(action));
    }
    $("ignore").disabled = !chosen().some(({ fits }) => fits);
    const count = marks.decisions.length;
    $("list-decisions").textContent = `${count || "No"} decision${count === 1 ? "" : "s"}`;
    $("list-decisions").disabled = $("save-decisions").disabled = !count;
    $("decisions-saved").hidden = !count || marks.unsaved;
    redraw();
  }

  function set(changes) {
    marks.set(changes);
    draw();
  }

  function remove(decision) {
    const entry = marks.entries.get(decision.run);
    set([[entry, entry.decisions.filter((other) => other !== decision)]]);
  }

  function removeButton(decision, text, then = () => {}) {
    const button = element("button", "", text);
    button.ariaLabel = button.title = `Remove: ${decisionWords(decision)}`;
    button.addEventListener("click", () => then(remove(decision)));
    return button;
  }

  function listItem(decision) {
    const item = element("li", "line", element("p", "", element("b", "", decision.run), `: ${decisionWords(decision)}`));
    const why = Object.assign(element("input"), { value: decision.why ?? "", maxLength: 200, ariaLabel: "Why" });
    why.placeholder = decision.box ? "What it is, such as the clock" : "Why, if you like";
    why.addEventListener("input", () => {
      decision.why = why.value.toWellFormed().trim();
      const entry = marks.entries.get(decision.run);
      set([[entry, entry.decisions]]);
    });
    item.append(why, removeButton(decision, "Remove", drawList));
    return item;
  }

  function drawList() {
    $("decision-list").replaceChildren(...marks.decisions.map(listItem));
    if (!marks.decisions.length) $("decisions").close();
  }

  // A run takes one ruling at a time. The same one again takes it off.
  function rule(action) {
    const off = isRuled(action);
    set(suited(action).map((subject) => {
      const boxes = marks.of(subject).filter(({ box }) => box);
      const ruling = decisionAbout(subject, action, action === "pin" ? { pins: subject.pins } : {});
      return [subject, off ? boxes : [ruling, ...boxes]];
    }));
  }

  // Runs of one scene need the box once, and so do all runs if it is for every scene.
  function ignoreBox(subjects, box, everyScene) {
    const once = new Map(subjects.toReversed().map((subject) => [everyScene || subject.scene, subject]));
    set([...once.values()].map((subject) => {
      const others = marks.of(subject).filter((other) => String(other.box) !== String(box));
      return [subject, [...others, decisionAbout(subject, "ignore", { box, every_scene: everyScene || !subject.scene })]];
    }));
  }

  // Another tab may have marked more, and so may a page that the user has come back from.
  for (const type of ["storage", "pageshow"]) {
    addEventListener(type, () => {
      marks.sync();
      draw();
      if ($("decisions").open) drawList();
    });
  }

  const actions = {
    rule,
    listDecisions() {
      drawList();
      if (marks.decisions.length) $("decisions").showModal();
    },
    saveDecisions() {
      if (marks.decisions.length) marks.save();
      $("decisions").close();
      draw();
    },
    clearDecisions() {
      set(marks.current.map((entry) => [entry, []]));
      drawList();
    },
  };
  const tagsOf = (subject) =>
    marks.of(subject).map((decision) => element("span", "tag marked", decisionWords(decision), removeButton(decision, "×")));
  return { draw, actions, ignoreBox, tagsOf };
}
