// The report's data, unpacked, and the few helpers that every part needs.
"use strict";

const byId = (id) => document.getElementById(id);

// Users' text enters the page only here, as text. None is given to Plotly, which reads markup in it.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

async function unpack(id) {
  const text = atob(byId(id).textContent);
  byId(id).remove();
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate")));
}

class Survey {
  static async load() {
    const data = await (await unpack("packed-data")).json();
    return new Survey(data, new Int8Array(await (await unpack("packed-evidence")).arrayBuffer()));
  }

  constructor(data, bytes) {
    Object.assign(this, data);
    this.bytes = bytes;
    this.count = this.numbers.point.length;
    this.isNumbered = this.numbers.record.some(Boolean);
    this.hitsAt = Array.from(this.layers[0]?.entries ?? [], () => []);
    this.numbers.point.forEach((point, hit) => this.hitsAt[point]?.push(hit));
  }

  number(name, hit) {
    return this.numbers[name]?.[hit] ?? null;
  }

  word(name, hit) {
    const column = this.words[name];
    return column ? column.words[column.codes[hit]] : "";
  }

  // A hit's grid and its point's index there, or null if it has no place.
  place(hit) {
    const point = this.numbers.point[hit];
    const grid = this.grids.findLast((each) => each.first <= point);
    return grid ? { grid, index: point - grid.first } : null;
  }

  // The hit that stands for a point: its first with a verdict.
  hitAt(grid, index) {
    const hits = this.hitsAt[grid.first + index];
    return hits.find((hit) => this.word("verdict", hit) !== "unscored") ?? hits[0];
  }

  // From -1 to 1, with null where the record has no sample.
  waveform(hit) {
    return this.values(hit * this.evidence.samples, this.evidence.samples, 127);
  }

  // In decibels from the strongest band.
  spectrum(hit) {
    const bands = this.evidence.bandsKhz.length;
    return this.values(this.count * this.evidence.samples + hit * bands, bands, 2);
  }

  values(start, count, divisor) {
    const steps = this.bytes.subarray(start, start + count);
    return Array.from(steps, (step) => (step === this.evidence.noValue ? null : step / divisor));
  }
}
