const $ = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Strings become text nodes, so nothing that a user wrote is ever parsed as markup.
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

// Browsers refuse storage in some sandboxes, and limit how often the address may change.
function optional(work) {
  try {
    return work();
  } catch {
    return null;
  }
}

const systemDark = matchMedia("(prefers-color-scheme: dark)");

function setTheme(theme) {
  document.documentElement.dataset.theme = theme;
  dispatchEvent(new Event("theme"));
}

const commonActions = {
  help: () => ($("help").open ? $("help").close() : $("help").showModal()),
  theme() {
    const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    optional(() => localStorage.setItem("refbank-theme", theme));
    setTheme(theme);
  },
};

// Buttons name an action in data-do, and `keys` names one for each key, as "action" or "action argument".
function bind(pageActions, pageKeys) {
  const actions = { ...commonActions, ...pageActions };
  const keys = { "?": "help", t: "theme", ...pageKeys };
  const run = (command) => {
    const [name, argument] = command.split(" ");
    actions[name](argument);
  };
  const commandFor = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return null;
    if ($("help").open && event.key !== "?") return null;
    const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
    return (event.shiftKey && keys[`Shift+${key}`]) || keys[key];
  };
  addEventListener("click", (event) => {
    const button = event.target.closest("[data-do]");
    if (!button) return;
    event.preventDefault(); // a link's own address is for a page without scripts
    run(button.dataset.do);
  });
  addEventListener("keydown", (event) => {
    const command = commandFor(event);
    if (!command) return;
    event.preventDefault();
    run(command);
  });
  // Firefox presses the focused button when Space comes up.
  addEventListener("keyup", (event) => commandFor(event) && event.preventDefault());
}

function restoreTheme() {
  setTheme(optional(() => localStorage.getItem("refbank-theme")) ?? (systemDark.matches ? "dark" : "light"));
}
systemDark.addEventListener("change", restoreTheme);
restoreTheme();
