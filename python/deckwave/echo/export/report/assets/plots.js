// What all the plots share.

const BLUE = "#1d5a96";
const ORANGE = "#b34700";
const FREQUENCY_TICKS_KHZ = [1, 2, 5, 10, 20, 40];

const axis = (text, more) => ({
  title: { text, standoff: 6, font: { size: 13 } }, zeroline: false, showline: true, mirror: true, linecolor: "#8892a0",
  ticks: "outside", ticklen: 3, gridcolor: "#e8ebee", ...more,
});

const baseLayout = () => ({
  font: { family: "system-ui, sans-serif", size: 13, color: "#1c2530" },
  margin: { l: 58, r: 12, t: 28, b: 44 },
  showlegend: false,
  modebar: { color: "#55606c", activecolor: BLUE, bgcolor: "rgba(0,0,0,0)" },
});

const notice = (text) => ({ text, xref: "paper", yref: "paper", x: 0.5, y: 0.5, showarrow: false });

// Where a click fell. Plotly's own answer is its last hover, which lags behind a quick pointer.
function clickedAt(plot, { clientX, clientY }) {
  const frame = plot.querySelector(".nsewdrag").getBoundingClientRect();
  const along = ({ range: [low, high] }, share) => low + (high - low) * share;
  return [
    along(plot.layout.xaxis, (clientX - frame.left) / frame.width),
    along(plot.layout.yaxis, (frame.bottom - clientY) / frame.height),
  ];
}

async function draw(plot, traces, layout, config) {
  await Plotly.react(plot, traces, { ...baseLayout(), width: plot.clientWidth, height: 300, ...layout }, {
    // Named one by one, since the default set has a button that uploads the plot.
    modeBarButtons: [["zoomIn2d", "zoomOut2d", "resetScale2d"]], displaylogo: false, showTips: false, ...config,
  });
  // With a view box, the print style can scale the plot to the paper.
  for (const svg of plot.querySelectorAll(".main-svg")) {
    svg.setAttribute("viewBox", `0 0 ${plot.layout.width} ${plot.layout.height}`);
  }
}
