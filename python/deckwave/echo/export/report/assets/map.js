// Plan maps. The cells are one picture under Plotly's axes, since 50,000 shapes would be too slow to pan.

const MAP_MARGIN = { l: 58, r: 12, t: 28, b: 44 };
const MOST_PATCH_LABELS = 100;
const LONGEST_SHEET = 4; // widths of the deck
const MOST_SHEETS = 24; // for one grid
const [ZONE, NOT_ZONED] = ["Zone", "not zoned"];

function corners(grid, index) {
  const offsets = grid.corners[index];
  return Array.from({ length: offsets.length / 2 }, (_, at) => [
    grid.x[index] + offsets[2 * at] * grid.cornerUnit,
    grid.y[index] + offsets[2 * at + 1] * grid.cornerUnit,
  ]);
}

// The x and y ranges that hold a grid's cells and saw cuts.
function extent(grid) {
  if (grid.extent) return grid.extent;
  const ranges = [[Infinity, -Infinity], [Infinity, -Infinity]];
  const widen = (value, side) => (ranges[side] = [Math.min(ranges[side][0], value), Math.max(ranges[side][1], value)]);
  grid.x.forEach((_, index) => corners(grid, index).forEach((corner) => corner.forEach(widen)));
  for (const ring of grid.outlines.flatMap((outline) => outline.rings)) {
    ring.forEach((values, side) => values.forEach((value) => widen(value, side)));
  }
  const pad = grid.x.length === 1 ? 1 : 0.02 * Math.min(...ranges.map(([low, high]) => high - low));
  return (grid.extent = ranges.map(([low, high]) => [low - pad, high + pad]));
}

function cellAt(grid, x, y) {
  // Cells are convex and anticlockwise.
  return grid.x.findIndex((_, index) =>
    corners(grid, index).every(([ax, ay], at, all) => {
      const [bx, by] = all[(at + 1) % all.length];
      return (bx - ax) * (y - ay) >= (by - ay) * (x - ax);
    }));
}

function cellPicture(grid, layer, [[left, right], [bottom, top]], widthPx) {
  const sharpness = 2;
  const scale = (sharpness * widthPx) / (right - left);
  const canvas = element("canvas", { width: Math.ceil(sharpness * widthPx), height: Math.ceil((top - bottom) * scale) });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  pen.strokeStyle = "#b9c0c8";
  pen.lineWidth = 1.5;
  for (let x = 0; x < canvas.width + canvas.height; x += 16) {
    pen.moveTo(x, 0);
    pen.lineTo(x - canvas.height, canvas.height);
  }
  pen.stroke();
  const hasRoom = Math.min(...grid.step) * scale > 16;
  const reach = 3 * Math.max(...grid.step);
  pen.lineWidth = 1;
  grid.x.forEach((x, index) => {
    const y = grid.y[index];
    if (grid.x.length > 5000 && (x < left - reach || x > right + reach || y < bottom - reach || y > top + reach)) return;
    pen.fillStyle = layer.legend[layer.entries[grid.first + index]][1];
    pen.strokeStyle = hasRoom ? "white" : pen.fillStyle;
    pen.beginPath();
    for (const [cx, cy] of corners(grid, index)) pen.lineTo((cx - left) * scale, (top - cy) * scale);
    pen.closePath();
    pen.fill();
    pen.stroke();
  });
  return {
    source: canvas.toDataURL(), xref: "x", yref: "y", x: left, y: top,
    sizex: canvas.width / scale, sizey: canvas.height / scale, sizing: "stretch", layer: "below",
  };
}

function overridden(survey, grid) {
  const hasFinding = (index) => survey.hitsAt[grid.first + index].some((hit) => survey.word("finding", hit));
  return (grid.overridden ??= [...grid.x.keys()].filter(hasFinding));
}

function overlays(survey, grid, { withCuts, withCores }, layout) {
  const lines = (...statuses) => {
    const rings = grid.outlines.flatMap(({ status, rings }) => (withCuts && statuses.includes(status) ? rings : []));
    const [x, y] = [0, 1].map((side) => rings.flatMap((ring) => [...ring[side], null]));
    return { x, y, mode: "lines" };
  };
  const cores = withCores ? grid.cores : [];
  const found = overridden(survey, grid);
  const width = layout.annotations.length ? 2 : 0.7;
  return [
    { ...lines("cut", "confirm"), line: { color: "white", width: 2 * width } },
    { ...lines("cut"), line: { color: "black", width } },
    {
      x: found.map((index) => grid.x[index]), y: found.map((index) => grid.y[index]), mode: "markers",
      marker: { symbol: "diamond", size: found.length > 500 ? 4 : 9, color: "white", line: { color: "black", width: 1.5 } },
    },
    { ...lines("confirm"), name: "confirm", line: { color: "black", width, dash: "5px,4px" } },
    {
      name: "cores", x: cores.map(({ x }) => x), y: cores.map(({ y }) => y), text: cores.map(({ rank }) => String(rank)),
      mode: "markers+text", textposition: "middle right", textfont: { size: 11, color: "black", weight: 700, shadow: "auto" },
      marker: { symbol: "triangle-up", size: 11, color: "#ffe94d", line: { color: "black", width: 1 } },
    },
  ].map((trace) => ({ ...trace, hoverinfo: "skip" }));
}

// Each patch's id above its top left corner, unless so many are in view that they would hide the map.
function patchLabels(grid, [[left, right], [bottom, top]]) {
  const labels = grid.outlines.map(({ id, rings: [[xs, ys]] }) => {
    const at = xs.reduce((best, x, i) => (ys[i] - x > ys[best] - xs[best] ? i : best), 0);
    return {
      text: element("span", {}, id).innerHTML, x: xs[at], y: ys[at], xanchor: "left", yanchor: "bottom",
      showarrow: false, bgcolor: "rgba(255,255,255,0.85)", borderpad: 0, font: { size: 11 },
    };
  }).filter(({ x, y }) => x >= left && x <= right && y >= bottom && y <= top);
  return labels.length > MOST_PATCH_LABELS ? [] : labels;
}

// A layout with one scale on both axes, whose frame is as near to the grid's shape as the room allows.
function mapLayout(survey, grid, layer, { width, tallest, withCuts, view, box = extent(grid) }) {
  const spans = box.map(([low, high]) => high - low);
  const room = width - MAP_MARGIN.l - MAP_MARGIN.r;
  const scale = Math.min(room / spans[0], tallest / spans[1]);
  const frame = spans.map((span) => Math.max(span * scale, (grid.x.length > 2500 ? 0.6 : 0.4) * tallest));
  const spare = Math.max(0, room - frame[0]) / 2;
  const ranges = view ?? box.map(([low, high], side) =>
    [-1, 1].map((sign) => (low + high + (sign * frame[side]) / scale) / 2));
  const plain = { showgrid: false, exponentformat: "none" };
  return {
    width, height: frame[1] + MAP_MARGIN.t + MAP_MARGIN.b,
    margin: { ...MAP_MARGIN, l: MAP_MARGIN.l + spare, r: MAP_MARGIN.r + spare },
    xaxis: axis(`x (${survey.unit})`, { ...plain, range: [...ranges[0]] }),
    yaxis: axis(`y (${survey.unit})`, { ...plain, range: [...ranges[1]], scaleanchor: "x" }),
    images: [cellPicture(grid, layer, ranges, frame[0])],
    annotations: withCuts ? patchLabels(grid, ranges) : [],
  };
}

const entriesOn = (grid, layer) => layer.entries.slice(grid.first, grid.first + grid.x.length);

function fillLegend(list, survey, grids, layer, { withCuts, withCores }, ...more) {
  const entry = (words, className, colour = "") => {
    const swatch = element("i", { className });
    swatch.style.backgroundColor = colour;
    return element("li", {}, swatch, words);
  };
  const marks = [["untested", "untested"], ...more];
  const has = (status) => withCuts && grids.some((grid) => grid.outlines.some((outline) => outline.status === status));
  if (has("cut")) marks.push(["saw cut", "cut"]);
  if (has("confirm")) marks.push(["confirm before cutting", "confirm"]);
  if (withCores && grids.some((grid) => grid.cores.length)) marks.push(["core here, lowest number first", "core"]);
  if (grids.some((grid) => overridden(survey, grid).length)) marks.push(["overridden by a finding", "finding"]);
  // A scale is listed whole, but other decks' zones are not.
  const used = layer.name === ZONE && new Set(grids.flatMap((grid) => entriesOn(grid, layer)));
  const colours = layer.legend.filter((_, at) => !used || used.has(at));
  list.replaceChildren(
    ...colours.map(([words, colour]) => entry(words, "", colour)), ...marks.map((mark) => entry(...mark)));
}

const gridTitle = (grid) => grid.name + (grid.x.length === 1 ? " (one point, with no area)" : "");

class PlanMap {
  constructor(survey, select) {
    Object.assign(this, { survey, select, plot: byId("map"), grid: survey.grids[0], layer: survey.layers[0] });
    byId("grid").append(...survey.grids.map((grid) => element("option", {}, gridTitle(grid))));
    byId("grid").hidden = survey.grids.length === 1;
    byId("grid").onchange = (event) => select(survey.hitAt(survey.grids[event.target.selectedIndex], 0));
    const choose = (layer) => this.redraw({ layer });
    byId("layers").append(...survey.layers.map((layer) => element("button", { onclick: () => choose(layer) }, layer.name)));
    for (const id of ["cuts", "core-marks"]) byId(id)?.addEventListener("change", () => this.redraw());
    // The plain wheel is left to scroll the page.
    this.plot.addEventListener("wheel", (event) => event.ctrlKey || event.stopPropagation(), { capture: true, passive: true });
  }

  show(hit) {
    const place = this.survey.place(hit);
    const moved = place && place.grid !== this.grid;
    return this.redraw({ place, ...(moved && { grid: place.grid, view: null }) });
  }

  async redraw(changes) {
    const { survey, plot, grid, layer, place, view } = Object.assign(this, changes);
    const marks = { withCuts: byId("cuts")?.checked, withCores: byId("core-marks")?.checked };
    byId("grid").selectedIndex = survey.grids.indexOf(grid);
    [...byId("layers").children].forEach((button, at) => button.setAttribute("aria-pressed", survey.layers[at] === layer));
    byId("map-title").textContent = `${gridTitle(grid)}: ${layer.name.toLowerCase()}`;
    // The whole verdict map is printed with the other grids.
    byId("plan").classList.toggle("on-screen", layer === survey.layers[0] && !view);
    byId("layer-note").textContent = layer.note;
    fillLegend(byId("legend"), survey, [grid], layer, marks, ["selected hit", "selected"]);

    const [x, y] = [grid.x, grid.y].map((values) => (place ? [values[place.index]] : []));
    const rings = [["white", 5], ["black", 2]].map(([color, width]) => (
      { x, y, mode: "markers", hoverinfo: "skip", marker: { size: 15, color: "rgba(0,0,0,0)", line: { color, width } } }));
    const layout = mapLayout(survey, grid, layer, { width: plot.clientWidth, tallest: 460, ...marks, view });
    const home = { name: "home", title: "Show the whole grid", icon: Plotly.Icons.home, click: () => this.redraw({ view: null }) };
    this.config ??= {
      scrollZoom: true, doubleClick: false, displayModeBar: true, modeBarButtons: [["zoomIn2d", "zoomOut2d", home]],
    };
    const isNew = !plot.on;
    const drawn = draw(plot, [...overlays(survey, grid, marks, layout), ...rings],
      { ...layout, dragmode: "pan", clickanywhere: true }, this.config);
    if (isNew) this.listen();
    await drawn;
  }

  listen() {
    const { plot } = this;
    let pending;
    plot.on("plotly_relayout", () => {
      this.view = [[...plot.layout.xaxis.range], [...plot.layout.yaxis.range]];
      clearTimeout(pending);
      pending = setTimeout(() => this.redraw(), 200); // once for a whole turn of the wheel
    });
    plot.on("plotly_click", ({ event }) => {
      const index = cellAt(this.grid, ...clickedAt(plot, event));
      if (index >= 0) this.select(this.survey.hitAt(this.grid, index));
    });
  }
}

// A long deck is cut into lengths, or it would print as a thin line.
function sheetsOf(grid) {
  const spans = extent(grid).map(([low, high]) => high - low);
  const side = spans[0] >= spans[1] ? 0 : 1;
  const needed = Math.min(Math.ceil(spans[side] / spans[1 - side] / LONGEST_SHEET), Math.ceil(spans[side] / grid.step[side] / 60));
  const count = Math.min(needed, MOST_SHEETS);
  const start = (part) => extent(grid)[side][0] + (spans[side] * part) / count;
  return Array.from({ length: count }, (_, part) => ({
    grid,
    box: extent(grid).with(side, [start(part), start(part + 1)]),
    title: gridTitle(grid) + (count > 1 ? `, part ${part + 1} of ${count}` : ""),
  }));
}

// Fixed pictures of every grid, so that all of them print.
async function drawGalleries(survey, select) {
  const { grids, layers } = survey;
  byId("sheets").classList.toggle("printed", grids.length === 1);
  byId("sheets").hidden = false;
  const marks = { withCuts: true, withCores: true };
  fillLegend(byId("sheet-legend"), survey, grids, layers[0], marks);
  await drawGallery(byId("gallery"), survey, grids, layers[0], marks, select);

  const zones = layers.find(({ name }) => name === ZONE);
  if (!zones) return;
  const zoned = grids.filter((grid) => entriesOn(grid, zones).some((at) => zones.legend[at][0] !== NOT_ZONED));
  fillLegend(byId("zone-legend"), survey, zoned, zones, {});
  await drawGallery(byId("zone-gallery"), survey, zoned, zones, {}, select);
}

async function drawGallery(gallery, survey, grids, layer, marks, select) {
  const sheets = grids.flatMap(sheetsOf);
  gallery.classList.toggle("few", sheets.length <= 4);
  const figures = sheets.map(({ grid, title }) => {
    const link = element("a", { href: "#plan", onclick: () => select(survey.hitAt(grid, 0)) }, title);
    return gallery.appendChild(element("figure", {}, element("figcaption", {}, link)));
  });
  for (const [at, { grid, box, title }] of sheets.entries()) {
    const [long, wide] = box.map(([low, high]) => high - low);
    const isWide = sheets.length === 1 || long > 2 * wide || grid.x.length > 2500;
    const size = isWide ? { width: 900, tallest: long > 2 * wide ? 330 : 520 } : { width: 360, tallest: 290 };
    const layout = { ...baseLayout(), ...mapLayout(survey, grid, layer, { ...size, ...marks, box }) };
    layout.margin.t -= 12; // there are no buttons to make room for
    layout.height -= 12;
    const src = await Plotly.toImage({ data: overlays(survey, grid, marks, layout), layout },
      { format: "svg", width: layout.width, height: layout.height });
    figures[at].classList.toggle("wide", isWide);
    figures[at].append(element("img", { src, alt: `${layer.name}s on ${title}` }));
  }
}
