// Ties the parts together around one selected hit.

async function start() {
  byId("status").textContent = "The maps and plots are still being drawn.";
  const survey = await Survey.load();
  const map = survey.grids.length ? new PlanMap(survey, select) : null;
  let selected;

  async function select(hit) {
    selected = hit;
    describeHit(survey, hit, select);
    const drawing = [map?.show(hit)];
    if (survey.evidence) drawing.push(drawWaveform(survey, hit), drawSpectrum(survey, hit));
    if (byId("bscans")) {
      byId("bscans").hidden = !survey.place(hit);
      if (survey.place(hit)) drawing.push(...[0, 1].map((side) => drawBScan(survey, hit, side, select)));
    }
    await Promise.all(drawing);
  }

  byId("hit-number").onchange = ({ target }) => {
    select(Math.min(Math.max(Math.round(target.valueAsNumber) || 1, 1), survey.count) - 1);
  };
  byId("bscan-kind")?.addEventListener("change", () => select(selected));
  for (const link of document.querySelectorAll("[data-hit]")) link.onclick = () => select(Number(link.dataset.hit));
  let width = innerWidth;
  let pending;
  addEventListener("resize", () => {
    clearTimeout(pending);
    pending = setTimeout(() => {
      if (innerWidth !== width && !matchMedia("print").matches) {
        width = innerWidth;
        if (map) map.view = null;
        select(selected);
      }
    }, 150);
  });

  // It opens on the likeliest defect of the first grid.
  const candidates = map ? map.grid.x.map((_, index) => survey.hitAt(map.grid, index)) : [...Array(survey.count).keys()];
  const chance = (hit) => survey.number("p_defect", hit) ?? -1;
  await select(candidates.reduce((best, hit) => (chance(hit) > chance(best) ? hit : best)));
  if (map) await drawGalleries(survey, select);
  byId("status").hidden = true;
}

start().catch((error) => {
  byId("status").textContent = `The maps and plots could not be drawn (${error}). Use a browser from 2023 or later.`;
  throw error;
});
