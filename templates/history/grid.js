// The grid. Builds with the same verdict in a row are one element, so that 63,000 cells cost a few hundred.
const CELL = 20; // pixels, as in the style sheet
const cursor = element("b", "cursor");
const gridRows = new Map();

function drawGrid() {
  const names = builds.map((build, column) => {
    const name = element("span", "", buildName(column));
    name.title = [build.name, buildDate(column), build.headline].filter(Boolean).join("\n");
    return name;
  });
  $("grid").append(element("div", "row builds", element("div", "label"), element("div", "cells", ...names)));
  for (const scene of scenes) {
    const cells = element("div", "cells");
    for (const [streak, letter] of scene.cells.matchAll(/(.)\1*/g)) {
      const part = element("i", `cell ${verdicts[letter].outcome}`);
      part.style.width = `${streak.length * CELL}px`;
      cells.append(part);
    }
    const label = element("div", "label", element("span", "", scene.name), ...flakyTag(scene));
    label.title = scene.name;
    const row = element("div", "row", label, cells);
    row.dataset.scene = scene.name;
    gridRows.set(scene, row);
    $("grid").append(row);
  }
  $("grid").scrollLeft = $("grid").scrollWidth;
}

const flakyTag = (scene) => (scene.flaky ? [element("span", "tag doubt", "flaky")] : []);

// A scene's name stands for its latest run.
function cellUnder(event) {
  const row = event.target.closest(".row[data-scene]");
  if (!row) return null;
  const scene = scenes.find(({ name }) => name === row.dataset.scene);
  if (event.target.closest(".label")) return { scene, column: lastRun(scene) };
  const across = event.clientX - row.lastChild.getBoundingClientRect().left;
  return { scene, column: clamp(Math.floor(across / CELL), 0, LATEST) };
}

function markCell(cell) {
  cursor.remove();
  if (!cell) return;
  cursor.style.left = `${cell.column * CELL}px`;
  gridRows.get(cell.scene).lastChild.append(cursor);
  cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
}
