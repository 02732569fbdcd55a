// Filtering the list and moving through it. The filter lives in the fragment, so that it survives a visit to a run.
const FIELDS = ["text", "family", "change"];
let verdict = "";

const reachable = () => rows.filter(({ item, link }) => link && !item.hidden);

function applyFilter() {
  const chosen = { verdict, ...Object.fromEntries(FIELDS.map((id) => [id, $(id).value])) };
  const filter = new URLSearchParams(Object.entries(chosen).filter(([, value]) => value));
  const words = chosen.text.toLowerCase().split(/\s+/);
  for (const { item, link, page, text } of rows) {
    const passes = (name) => !chosen[name] || item.dataset[name] === chosen[name];
    item.hidden = !(["verdict", "family", "change"].every(passes) && words.every((word) => text.includes(word)));
    if (link) link.href = `${page}?${new URLSearchParams({ batch: new URLSearchParams([...filter, ["at", page]]) })}`;
  }
  const showing = rows.filter(({ item }) => !item.hidden).length;
  const filtered = String(filter) !== "";
  $("showing").textContent = filtered ? `${showing} of ${rows.length}` : "";
  $("clear").hidden = !filtered;
  $("rows").hidden = !showing;
  $("nothing").hidden = showing > 0;
  for (const button of all("#counts button")) {
    button.setAttribute("aria-pressed", button.dataset.do === `verdict ${verdict}`);
  }
  bar.draw();
  optional(() => history.replaceState(null, "", filtered ? `#${filter}` : location.pathname));
}

const actions = {
  verdict(name) {
    verdict = verdict === name ? "" : name;
    applyFilter();
  },
  clear() {
    verdict = "";
    for (const id of FIELDS) $(id).value = "";
    applyFilter();
  },
  search: () => $("text").select(),
  move(by) {
    const links = reachable().map(({ link }) => link);
    const at = links.findIndex((link) => link.closest("li").contains(document.activeElement));
    links[at < 0 ? 0 : clamp(at + Number(by), 0, links.length - 1)]?.focus();
  },
};

// A run's page comes back with `at` (its row) and `step`: 0 to stay here, 1 or -1 to open a neighbour.
function followFragment() {
  const fragment = new URLSearchParams(location.hash.slice(1));
  verdict = fragment.get("verdict") ?? "";
  for (const id of FIELDS) $(id).value = fragment.get(id) ?? "";
  applyFilter();
  const runs = reachable();
  const at = runs.findIndex(({ page }) => page === fragment.get("at"));
  const step = Number(fragment.get("step"));
  if (at >= 0 && step && runs[at + step]) location.replace(marks.carriedTo(runs[at + step].link.href));
  else if (window === parent || at >= 0) runs[Math.max(at, 0)]?.link.focus({ preventScroll: at < 0 });
}

bind({ ...actions, ...decideActions }, {
  ArrowDown: "move 1", j: "move 1", ArrowUp: "move -1", k: "move -1", "/": "search", Escape: "clear", x: "tick",
  ...DECIDE_KEYS,
});
// Only the link that is followed gets the marks, which can be long. A new tab's comes before any click.
for (const type of ["pointerdown", "click"]) {
  $("rows").addEventListener(type, ({ target }) => {
    if (target.matches("a.name")) target.href = marks.carriedTo(target.href.split("#")[0]);
  });
}
for (const id of FIELDS) $(id).addEventListener("input", applyFilter);
$("text").addEventListener("keydown", (event) => {
  if (event.key !== "Enter" && event.key !== "ArrowDown") return;
  event.preventDefault();
  actions.move(1);
});
addEventListener("hashchange", followFragment);
followFragment();
