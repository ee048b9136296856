// B-scans: the hits along one row or column, side by side.

const WIDEST_GAP_STEPS = 1.5;
const BLUE_TO_ORANGE = [[0, "#2166ac"], [0.5, "#ffffff"], [1, "#b34700"]];

// The hits within half a step of the line through a place, in order, and the edges between them.
// `side` is 0 for a row and 1 for a column. Untested ground takes a slot of its own, with a null hit.
function lineThrough(survey, hit, side) {
  const { grid, index } = survey.place(hit);
  const [cos, sin] = [Math.cos(grid.turn), Math.sin(grid.turn)];
  const turned = (at) => [grid.x[at] * cos + grid.y[at] * sin, grid.y[at] * cos - grid.x[at] * sin];
  const across = turned(index)[1 - side];
  const step = grid.step[side];
  const points = [...grid.x.keys()]
    .filter((at) => Math.abs(turned(at)[1 - side] - across) <= 0.501 * grid.step[1 - side])
    .map((at) => ({ along: turned(at)[side], hit: at === index ? hit : survey.hitAt(grid, at) }))
    .sort((a, b) => a.along - b.along);
  const hits = [];
  const edges = [points[0].along - step / 2];
  points.forEach(({ along, hit: each }, at) => {
    const gap = (points[at + 1]?.along ?? Infinity) - along;
    const joined = gap < WIDEST_GAP_STEPS * step;
    hits.push(each);
    edges.push(along + (joined ? gap : step) / 2);
    if (!joined && gap < Infinity) {
      hits.push(null);
      edges.push(along + gap - step / 2);
    }
  });
  return { hits, edges, across, along: turned(index)[side], isTurned: Math.abs(grid.turn) > 0.01 };
}

function bScanStyle(survey) {
  const { bandsKhz, samples } = survey.evidence;
  if (byId("bscan-kind").value === "spectra") {
    return {
      values: (each) => survey.spectrum(each),
      trace: { y: bandsKhz.map(Math.log2), colorscale: "Viridis", zmin: -30, zmax: 0 },
      yaxis: axis("frequency (kHz)", { tickvals: FREQUENCY_TICKS_KHZ.map(Math.log2), ticktext: FREQUENCY_TICKS_KHZ }),
      words: "Each hit's ringing, in dB from its strongest band",
    };
  }
  const stepMs = survey.evidence.spanMs / samples;
  return {
    values: (each) => survey.waveform(each),
    trace: {
      y: Array.from({ length: samples }, (_, at) => at * stepMs - survey.evidence.leadMs),
      colorscale: BLUE_TO_ORANGE, zmin: -1, zmax: 1,
    },
    yaxis: axis("time in the window (ms)", { autorange: "reversed" }),
    words: "Each hit's waveform, as a share of its largest value",
  };
}

async function drawBScan(survey, hit, side, select) {
  const name = ["row", "column"][side];
  const plot = byId(`${name}-scan`);
  const line = lineThrough(survey, hit, side);
  const style = bScanStyle(survey);
  const z = line.hits.map((each) => (each === null ? style.trace.y.map(() => null) : style.values(each)));
  const [along, across] = (side ? ["y", "x"] : ["x", "y"]).map((letter) => (line.isTurned ? `${letter} of the turned grid` : letter));
  byId(`${name}-caption`).textContent =
    `The ${name} at ${across} = ${+line.across.toFixed(2)} ${survey.unit}. ${style.words}; grey has no record.`;
  const isNew = !plot.on;
  plot.line = line;
  const trace = {
    type: "heatmap", x: line.edges, z, transpose: true, hoverinfo: "none",
    colorbar: { thickness: 10, outlinewidth: 0, xpad: 4 }, ...style.trace,
  };
  const drawn = draw(plot, [trace], {
    xaxis: axis(`${along} (${survey.unit})`, { showgrid: false, exponentformat: "none" }),
    yaxis: { ...style.yaxis, showgrid: false },
    plot_bgcolor: "#c9ced4", clickanywhere: true,
    annotations: [{ text: "▼", x: line.along, yref: "paper", y: 1, yanchor: "bottom", showarrow: false }],
  });
  if (isNew) {
    plot.on("plotly_click", ({ event }) => {
      const [x] = clickedAt(plot, event);
      const chosen = plot.line.hits[plot.line.edges.findLastIndex((edge) => edge <= x)] ?? null;
      if (chosen !== null) select(chosen);
    });
  }
  await drawn;
}
