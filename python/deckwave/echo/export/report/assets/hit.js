// The selected hit: its facts, flags, waveform and spectrum.

function describeHit(survey, hit, select) {
  const word = (name) => survey.word(name, hit);
  const fixed = (name, digits, unit = "") => survey.number(name, hit)?.toFixed(digits).concat(unit) ?? "";
  const place = survey.place(hit);
  const range = fixed("p_low", 2) && !word("finding") ? ` (${fixed("p_low", 2)} to ${fixed("p_high", 2)})` : "";
  const source = word("finding_source") && ` (${word("finding_source")})`;
  const digits = survey.smallUnit === "mm" ? 0 : 1;
  const depth = (suffix, decimals, unit) => {
    const [value, low, high] = ["depth", "depth_low", "depth_high"].map((name) => fixed(name + suffix, decimals));
    return value && value + unit + (low && high && ` (90% range ${low} to ${high})`);
  };
  const facts = {
    "Grid": `${word("deck")}, grid ${word("grid")}`,
    [`x, y (${survey.unit})`]: place && [place.grid.x, place.grid.y].map((values) => +values[place.index].toFixed(2)).join(", "),
    "Zone": word("zone"),
    "Verdict": word("verdict"),
    "Overridden by a finding": word("finding") && `${word("finding")}${source}; the scan said ${word("scan_verdict")}`,
    "Probability of a defect": fixed("p_defect", 2) && fixed("p_defect", 2) + range,
    "From this hit alone": fixed("p_hit", 2),
    "Grade": word("grade"),
    "Vibration mode": word("mode"),
    "Peak frequency": fixed("peak_khz", 2, " kHz"),
    "Kind of defect": word("defect_kind"),
    "Depth": depth("", digits, ` ${survey.smallUnit}`) || depth("_percent", 0, "% of the thickness"),
    "Measured thickness": fixed("thickness", digits, ` ${survey.smallUnit}`),
    "Survey's label": word("label"),
    "Flags": word("flags") ? "" : "none",
  };
  byId("hit-number").value = hit + 1;
  byId("hit-title").textContent = word("file") + (survey.isNumbered ? `, record ${survey.number("record", hit)}` : "");
  byId("hit-facts").replaceChildren(...Object.entries(facts).filter(([, value]) => value).map(
    ([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, value))));
  const flags = word("flags").split(";").filter(Boolean).map((flag) => [flag, survey.flagMeanings[flag] ?? ""]);
  if (word("error")) flags.push(["error", word("error")]);
  byId("hit-flags").replaceChildren(...flags.map(([flag, why]) => element("li", {}, element("b", {}, flag), `: ${why}`)));

  const repeats = survey.hitsAt[survey.number("point", hit)] ?? [];
  const buttons = repeats.slice(0, 20).map((other) =>
    element("button", { onclick: () => select(other), ariaPressed: String(other === hit) }, String(other + 1)));
  byId("repeats").replaceChildren(...(repeats.length > 1 ? [`${repeats.length} hits at this point:`, ...buttons] : []));
}

function drawWaveform(survey, hit) {
  const [start, span, from, to, amplitude] =
    ["start_ms", "span_ms", "from_ms", "to_ms", "amplitude"].map((name) => survey.number(name, hit));
  const y = survey.waveform(hit).map((value) => (value === null ? null : value * amplitude));
  const x = y.map((_, at) => start + (at * span) / y.length);
  const shade = {
    type: "rect", x0: from, x1: to, yref: "paper", y0: 0, y1: 1, layer: "below", line: { width: 0 },
    fillcolor: "rgba(253,197,122,0.3)",
  };
  const trace = { x, y, mode: "lines", line: { color: BLUE, width: 1.3 }, hovertemplate: "%{x:.3f} ms, %{y:.3g}<extra></extra>" };
  return draw(byId("waveform"), [trace], {
    xaxis: axis("time in the record (ms)", { range: [start, start + (span ?? 1)] }),
    yaxis: axis("amplitude"),
    shapes: to > from ? [shade] : [],
    annotations: span === null ? [notice("The record is unreadable, or has changed since the scan.")] : [],
  });
}

function drawSpectrum(survey, hit) {
  const { bandsKhz: x, references } = survey.evidence;
  const topDb = survey.number("top_db", hit);
  const y = survey.spectrum(hit).map((level) => (level === null ? null : level + topDb));
  const reference = references[survey.number("reference", hit)];
  const common = { x, mode: "lines", hovertemplate: "%{x:.1f} kHz, %{y:.1f} dB<extra></extra>" };
  const traces = [{ ...common, y, name: "this hit", line: { color: BLUE, width: 2 } }];
  if (reference) {
    const heard = reference.db.map((level, band) => (topDb !== null && y[band] === null ? null : level));
    traces.push({ ...common, y: heard, name: "reference", line: { color: "#55606c", width: 2, dash: "dash" } });
  }
  const peakKhz = survey.number("peak_khz", hit);
  const peak = {
    type: "line", x0: peakKhz, x1: peakKhz, yref: "paper", y0: 0, y1: 1, name: "peak", showlegend: true,
    line: { color: ORANGE, width: 1.5, dash: "dot" },
  };
  byId("reference-note").textContent = reference ? `Dashed: the ${reference.name}.` : "There is no sound reference to show.";
  return draw(byId("spectrum"), traces, {
    xaxis: axis("frequency (kHz)", { type: "log", tickvals: FREQUENCY_TICKS_KHZ, range: [0.48, 42].map(Math.log10) }),
    yaxis: axis("level (dB)"),
    showlegend: true,
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom", bgcolor: "rgba(0,0,0,0)", font: { size: 12 } },
    shapes: peakKhz === null ? [] : [peak],
    annotations: topDb === null ? [notice("This record gives no spectrum.")] : [],
  });
}
