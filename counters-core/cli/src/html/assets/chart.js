/** In pixels: the height of a row of bars, and the most of a chart that shows without scrolling. */
const [ROW, TALLEST] = [22, 22 * 20];
const HUES = [212, 28, 158, 268, 46, 340, 188, 98, 8, 236];
const HINT =
  "Click a bar to zoom, drag to pan, Ctrl+scroll to scale. Keys: arrows, Enter, + and −, Esc, " +
  "and N for the next match.";

const hues = new Map();

/** A name keeps its hue in every chart. Names that come one after the other differ. */
function hueOf(name) {
  if (!hues.has(name)) hues.set(name, HUES[hues.size % HUES.length]);
  return hues.get(name);
}

/** The position of the first of `bars`, from `low` on, that ends after `time`. */
function firstAfter(bars, time, low = 0) {
  let high = bars.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (bars[middle].end > time) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The label of a tick on an axis, with as many digits as tell it from the next. */
function tickLabel(ns, step, end) {
  const power = clamp(Math.floor(Math.log10(end) / 3), 0, 3);
  const digits = Math.max(0, power * 3 - Math.floor(Math.log10(step)));
  return `${(ns / 1000 ** power).toFixed(digits)} ${["ns", "µs", "ms", "s"][power]}`;
}

/**
 * Nested bars along an axis of time, on a canvas. Drawing costs at most one bar per pixel of each
 * row in sight, however many there are.
 */
class Chart extends Section {
  constructor(title, noun, { labels, lanes, texts }) {
    super(title);
    Object.assign(this, { noun, labels, texts, rows: [], extent: 1, selected: null });
    const seen = new Map();
    for (const { thread, bars } of lanes) {
      const count = seen.set(thread, (seen.get(thread) ?? 0) + 1).get(thread);
      if (thread !== null) this.rows.push({ heading: thread + (count > 1 ? ` (${count})` : ""), bars: [] });
      this.addBars(bars);
    }
    this.hasAxis = lanes[0].thread !== null;
    [this.from, this.to] = [0, this.extent];

    this.axis = el("div", { className: "axis", ariaHidden: "true" });
    this.canvas = el("canvas");
    const track = el("div", { style: `height:${this.rows.length * ROW}px` }, this.canvas);
    const properties = { className: "chart", tabIndex: 0, role: "application", ariaLabel: title };
    this.viewport = el("div", { ...properties, style: `max-height:${TALLEST}px` }, track);
    this.readout = el("p", { className: "readout", ariaLive: "polite" });
    this.zoomed = el("span", { className: "zoom" });
    this.reset = button("control", () => this.zoomOut(), "Reset zoom");
    this.header.append(this.zoomed, this.reset);
    this.element.append(this.hasAxis ? this.axis : "", this.viewport, this.readout);
    this.describe(null);
    this.listen();
  }

  addBars(bars) {
    const top = this.rows.length;
    for (const [depth, start, length, isEstimate, name, facts] of bars) {
      const [row, end, hue] = [top + depth, start + length, hueOf(this.texts[name])];
      (this.rows[row] ??= { bars: [] }).bars.push({ row, start, end, isEstimate, name, facts, hue });
      this.extent = Math.max(this.extent, end);
    }
  }

  /** Fades the bars that do not match. Gives whether any does. */
  search(matches) {
    const hits = matches && this.texts.map(matches);
    const isHit = (bar) => hits[bar.name] || (this.hasAxis && hits[bar.facts[0]]);
    for (const row of this.rows) row.hits = hits && row.bars.filter(isHit);
    this.hits = hits ? this.rows.flatMap((row) => row.hits) : [];
    this.hits.sort((a, b) => b.end - b.start - (a.end - a.start));
    const all = this.rows.reduce((sum, row) => sum + row.bars.length, 0);
    const found = hits ? `${grouped(this.hits.length)} of ` : "";
    this.status.textContent = `${found}${grouped(all)} ${this.noun}${all === 1 ? "" : "s"}`;
    this.draw();
    return !hits || this.hits.length > 0;
  }

  listen() {
    const { canvas, viewport } = this;
    new ResizeObserver(() => this.draw()).observe(viewport);
    viewport.onscroll = () => this.draw();
    viewport.onkeydown = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (this.press(event.key)) event.preventDefault();
    };
    let drag = null;
    canvas.onpointerdown = (event) => {
      if (event.button !== 0) return;
      drag = { x: event.clientX, from: this.from, hasMoved: false };
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!drag) return this.describe(this.barAt(event) ?? this.selected);
      drag.hasMoved ||= Math.abs(event.clientX - drag.x) > 4;
      const from = drag.from - (event.clientX - drag.x) / this.scale;
      if (drag.hasMoved) this.show(from, this.to - this.from);
    };
    canvas.onpointerup = (event) => {
      const bar = drag && !drag.hasMoved && this.barAt(event);
      drag = null;
      if (bar) this.zoomTo(bar);
    };
    canvas.onpointercancel = () => (drag = null);
    canvas.onpointerleave = () => this.describe(this.selected);
    canvas.onwheel = (event) => {
      if (!event.ctrlKey && !event.metaKey) return;
      event.preventDefault();
      this.magnify(Math.exp(-event.deltaY / 300), this.from + event.offsetX / this.scale);
    };
  }

  /** Gives whether the key means anything here. */
  press(key) {
    const bar = this.selected;
    const middle = bar ? (bar.start + bar.end) / 2 : (this.from + this.to) / 2;
    const [left, right] = [() => this.beside(bar, -1), () => this.beside(bar, 1)];
    const [up, down] = [() => this.across(bar, -1), () => this.across(bar, 1)];
    const move = { ArrowLeft: left, ArrowRight: right, ArrowUp: up, ArrowDown: down }[key];
    const first = () => this.rows.find((row) => row.bars.length > 0).bars[0];
    if (move) this.select(bar ? (move() ?? bar) : first());
    else if (key === "Enter" || key === " ") this.zoomTo(bar ?? first());
    else if (key === "+" || key === "=") this.magnify(2, clamp(middle, this.from, this.to));
    else if (key === "-") this.magnify(0.5, clamp(middle, this.from, this.to));
    else if (key === "Escape") this.zoomOut();
    else if (key.toLowerCase() === "n" && this.hits.length > 0) {
      this.zoomTo(this.hits[(this.hits.indexOf(bar) + 1) % this.hits.length]);
    } else return false;
    return true;
  }

  beside(bar, step) {
    const { bars } = this.rows[bar.row];
    return bars[bars.indexOf(bar) + step];
  }

  /** The bar above or below, or else the nearest one at the top of the next lane. */
  across(bar, step) {
    for (let at = bar.row + step; this.rows[at]; at += step) {
      const { bars } = this.rows[at];
      const near = bars[firstAfter(bars, bar.start)] ?? bars.at(-1);
      const overlaps = near?.start < bar.end && near.end > bar.start;
      if (overlaps || (near && this.rows[at - 1]?.heading !== undefined)) return near;
    }
    return undefined;
  }

  barAt({ offsetX, offsetY }) {
    const bars = this.rows[Math.floor((offsetY + this.viewport.scrollTop) / ROW)]?.bars ?? [];
    const timeAt = (x) => this.from + x / this.scale;
    const bar = bars[firstAfter(bars, timeAt(offsetX - 1))];
    return bar?.start <= timeAt(offsetX + 1) ? bar : undefined;
  }

  /** Pixels per nanosecond. */
  get scale() {
    return this.viewport.clientWidth / (this.to - this.from);
  }

  /** Outlines a bar, and brings it into sight. */
  select(bar) {
    const { viewport } = this;
    const [top, span] = [bar.row * ROW, this.to - this.from];
    this.selected = bar;
    this.describe(bar);
    viewport.scrollTop = clamp(viewport.scrollTop, top + 2 * ROW - viewport.clientHeight, top);
    this.show(bar.end <= this.from || bar.start >= this.to ? bar.start : this.from, span);
  }

  zoomTo(bar) {
    const margin = this.hasAxis ? (bar.end - bar.start) / 20 : 0;
    this.show(bar.start - margin, bar.end - bar.start + 2 * margin);
    this.select(bar);
  }

  zoomOut() {
    this.viewport.focus({ preventScroll: true });
    this.selected = null;
    this.describe(null);
    this.show(0, this.extent);
  }

  /** Zooms by `factor`, with `time` staying where it is. */
  magnify(factor, time) {
    this.show(time - (time - this.from) / factor, (this.to - this.from) / factor);
  }

  show(from, span) {
    // Any closer, and floating point could no longer tell one pixel from the next.
    span = clamp(span, Math.max(1, this.extent / 1e12), this.extent);
    this.from = clamp(from, 0, this.extent - span);
    this.to = this.from + span;
    this.draw();
  }

  describe(bar) {
    if (bar === this.described) return;
    this.described = bar;
    if (!bar) return this.readout.replaceChildren(HINT);
    const facts = bar.facts.map((text, at) => {
      return this.texts[text] && [` ${this.labels[at]} `, el("b", {}, this.texts[text])];
    });
    const name = el("b", { className: "name" }, this.texts[bar.name]);
    this.readout.replaceChildren(name, ...facts.flat());
  }

  draw() {
    const { canvas, viewport } = this;
    const zoom = this.extent / (this.to - this.from);
    this.reset.disabled = zoom < 1.0001;
    this.zoomed.textContent = this.reset.disabled ? "" : `${grouped(Number(zoom.toPrecision(3)))}×`;
    const [width, height] = [viewport.clientWidth, viewport.clientHeight];
    if (width === 0) return;
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    canvas.style.cssText = `width:${width}px;height:${height}px`;
    const pen = canvas.getContext("2d");
    const style = getComputedStyle(viewport);
    const look = { width, scale: this.scale, ink: style.color, tone: style.getPropertyValue("--tone") };
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: `12px ${style.fontFamily}`, textBaseline: "middle" });
    look.letter = pen.measureText("m").width;

    const top = viewport.scrollTop;
    for (let at = Math.floor(top / ROW); at * ROW < top + height && this.rows[at]; at++) {
      const [{ heading, bars, hits }, y] = [this.rows[at], at * ROW - top];
      pen.fillStyle = look.ink;
      pen.fillText(heading ?? "", 0, y + ROW / 2 + 2);
      pen.globalAlpha = hits ? 0.2 : 1;
      this.drawRow(pen, look, bars, y);
      pen.globalAlpha = 1;
      this.drawRow(pen, look, hits ?? [], y);
    }
    if (this.selected) {
      const [left, right] = this.place(this.selected, look);
      Object.assign(pen, { strokeStyle: look.ink, lineWidth: 2 });
      pen.strokeRect(left + 1, this.selected.row * ROW - top + 1, Math.max(right - left - 3, 1), ROW - 3);
    }
    if (this.hasAxis) this.drawAxis(look);
  }

  /** A bar's left and right edges, cut off just out of sight. */
  place({ start, end }, { width, scale }) {
    return [start, end].map((time) => clamp((time - this.from) * scale, -4, width + 4));
  }

  drawRow(pen, look, bars, y) {
    for (let at = firstAfter(bars, this.from); bars[at]?.start < this.to; ) {
      const bar = bars[at];
      const [left, right] = this.place(bar, look);
      const width = Math.max(right - left - 1, 1);
      pen.fillStyle = `hsl(${bar.hue} ${look.tone})`;
      pen.fillRect(left, y, width, ROW - 1);
      pen.fillStyle = look.ink;
      for (let x = left; bar.isEstimate && x + 3 < right; x += 6) pen.fillRect(x, y + ROW - 3, 3, 1);
      const start = Math.max(left, 0) + 5;
      const room = Math.floor((right - start - 4) / look.letter);
      if (room > 2) pen.fillText(this.caption(bar, room), start, y + ROW / 2, right - start - 4);
      at = firstAfter(bars, this.from + (left + width) / look.scale, at + 1);
    }
  }

  /** As much of a bar's name and first fact as fits in `room` letters. A path goes first. */
  caption(bar, room) {
    const [name, fact] = [this.texts[bar.name], this.texts[bar.facts[0]]];
    const last = name.split(/::|\./).at(-1);
    const choices = [`${name}  ${fact}`, `${last}  ${fact}`, name, last];
    return choices.find((text) => text.length <= room) ?? `${[...last].slice(0, room - 1).join("")}…`;
  }

  drawAxis({ width, scale }) {
    const least = 120 / scale;
    const decade = 10 ** Math.floor(Math.log10(least));
    const step = Math.max(1, decade * [1, 2, 5, 10].find((n) => n * decade >= least));
    const ticks = [];
    for (let n = Math.ceil(this.from / step); (n * step - this.from) * scale < width - 50; n++) {
      const style = `left:${(n * step - this.from) * scale}px`;
      ticks.push(el("span", { style }, tickLabel(n * step, step, this.to)));
    }
    this.axis.replaceChildren(...ticks);
  }
}

