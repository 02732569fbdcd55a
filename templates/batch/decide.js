// Decisions about the ticked runs or, with none ticked, the one that has the focus.
const subjects = new Map(JSON.parse($("slot-data").textContent).map((subject) => [subject.page, subject]));
const stamps = new Map([...subjects.values()].map(({ run, stamp }) => [run, stamp]));
const marks = new Marks(".", ({ run, stamp }) => stamps.get(run) === stamp);
const decidable = rows.filter(({ page }) => subjects.has(page));
for (const row of decidable) {
  Object.assign(row, { subject: subjects.get(row.page), tick: row.item.querySelector(".tick input") });
  row.tick.parentElement.hidden = false;
}

// A run that the filter hides is never decided, ticked or not.
const showing = () => decidable.filter(({ item }) => !item.hidden);
const ticked = () => showing().filter(({ tick }) => tick.checked);
const focused = () => showing().filter(({ item }) => item.contains(document.activeElement));
let byKey = false;
const chosen = () => (ticked().length || !byKey ? ticked() : focused()).map(({ subject }) => subject);

const bar = decisionBar(marks, chosen, () => {
  for (const { item, subject } of decidable) item.querySelector(".marks").replaceChildren(...bar.tagsOf(subject));
  const count = ticked().length;
  $("tick-all").checked = count > 0 && count === showing().length;
  $("tick-all").indeterminate = count > 0 && count < showing().length;
  $("ticked").textContent = count ? `${count} ticked` : "Tick all";
});

// A button takes the focus from the row, so buttons are only for ticked runs.
const forFocused = (action) => (argument) => {
  byKey = true;
  action(argument);
  byKey = false;
  bar.draw();
};

let picking = [];

const decideActions = {
  ...bar.actions,
  rule: forFocused(bar.actions.rule),
  ignore: forFocused(() => {
    picking = chosen();
    const shown = picking.find(({ fits }) => fits);
    if (!shown) return;
    $("picker-runs").textContent = picking.length > 1 ? `${picking.length} runs, shown on ${shown.run}` : shown.run;
    const frame = Object.assign(element("iframe"), { src: `${shown.page}?pick`, title: "The run's pictures" });
    frame.addEventListener("load", () => frame.focus());
    $("picker").append(frame);
    $("picker").showModal();
  }),
  tick() {
    for (const { tick } of focused()) tick.checked = !tick.checked;
    bar.draw();
  },
};

addEventListener("message", ({ source, data }) => {
  if (!source || source !== $("picker").querySelector("iframe")?.contentWindow) return;
  if (data.box) bar.ignoreBox(picking, data.box, data.everyScene);
  $("picker").close();
});
$("picker").addEventListener("close", () => $("picker").querySelector("iframe").remove());
$("rows").addEventListener("change", bar.draw);
$("tick-all").addEventListener("change", () => {
  for (const { tick } of showing()) tick.checked = $("tick-all").checked;
  bar.draw();
});
$("decide").hidden = !decidable.length;
$("rows").classList.toggle("ticks", decidable.length > 0);
