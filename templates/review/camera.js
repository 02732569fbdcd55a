// One camera for all panes, which keeps them registered. `zoom` is null to fit the picture.
const ZOOMS = [1, 2, 3, 4, 6, 8, 12, 16, 24, 32];
const CLOSE_UP_MARGIN = 8; // picture pixels around a finding
const CLOSE_UP_MOST = 8; // a closer look would lose the surroundings
const camera = { zoom: null, x: 0, y: 0, following: false };

// Device pixels for each picture pixel. Whole numbers keep pixels square, and are worth some empty space.
function scaleIn(canvas) {
  if (camera.zoom) return Math.max(Math.round(camera.zoom * devicePixelRatio), 1);
  const { width, height } = sizeOf(state.index);
  const exact = Math.min(canvas.width / width, canvas.height / height);
  return Math.floor(exact) >= 0.75 * exact ? Math.floor(exact) : exact;
}

// Where the picture's corner lies in the canvas, and its scale. Its edges stay at the canvas's if they can.
function placement(canvas) {
  const { width, height } = sizeOf(state.index);
  const scale = scaleIn(canvas);
  const corner = (room, length, centre) => {
    const spare = room - length * scale;
    return Math.round(spare >= 0 ? spare / 2 : clamp(room / 2 - centre * scale, spare, 0));
  };
  return { scale, x: corner(canvas.width, width, camera.x), y: corner(canvas.height, height, camera.y) };
}

function pictureAt(canvas, x, y) {
  const place = placement(canvas);
  return { x: (x - place.x) / place.scale, y: (y - place.y) / place.scale };
}

function pan(canvas, across, down) {
  Object.assign(camera, pictureAt(canvas, canvas.width / 2 - across, canvas.height / 2 - down), { following: false });
}

// Steps the zoom, keeping the canvas point x, y over the same pixel.
function stepZoom(canvas, direction, x = canvas.width / 2, y = canvas.height / 2) {
  const { width, height } = sizeOf(state.index);
  const now = camera.zoom ?? scaleIn(canvas) / devicePixelRatio;
  const fitting = Math.min(canvas.width / width, canvas.height / height) / devicePixelRatio;
  const held = pictureAt(canvas, x, y);
  camera.zoom = direction > 0
    ? ZOOMS.find((zoom) => zoom > now) ?? camera.zoom
    : ZOOMS.findLast((zoom) => zoom < now && zoom > fitting) ?? null;
  camera.x = held.x - (x - canvas.width / 2) / scaleIn(canvas);
  camera.y = held.y - (y - canvas.height / 2) / scaleIn(canvas);
}

function zoomTo(canvas, box) {
  const fits = (room, length) => room / devicePixelRatio / (length + 2 * CLOSE_UP_MARGIN);
  const most = Math.min(fits(canvas.width, box.width), fits(canvas.height, box.height), CLOSE_UP_MOST);
  camera.zoom = ZOOMS.findLast((zoom) => zoom <= most) ?? 1;
  Object.assign(camera, centreOf(box), { following: true });
}

const centreOf = (box) => ({ x: box.x + box.width / 2, y: box.y + box.height / 2 });

// The camera moves only when it must, since a still view makes changes between dumps easiest to see.
function keepInView(canvas, box) {
  const [near, far] = [pictureAt(canvas, 0, 0), pictureAt(canvas, canvas.width, canvas.height)];
  const { x, y } = centreOf(box);
  if (x < near.x || x > far.x || y < near.y || y > far.y) Object.assign(camera, { x, y });
}
