// <time-chart data-plot="…"> draws with uPlot, and redraws when an update changes the attribute.

const FONT_PX = 10;
const DASHES = [4, 3];
const darkness = matchMedia("(prefers-color-scheme: dark)");

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "medium", hourCycle: "h23" });

function bytes(value) {
  const power = Math.min(4, Math.floor(Math.log10(Math.max(1, value)) / 3));
  return `${Number((value / 1000 ** power).toPrecision(3))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** Each unit's format, and the least that its axis shows, so that noise does not look like load. */
const UNITS = {
  percent: { format: (value) => `${Math.round(value)}%`, least: 100 },
  bytes: { format: bytes, least: 1e6 },
  rate: { format: (value) => `${bytes(value)}/s`, least: 1e5 },
  tokens: { format: compact.format, least: 1000 },
};

class TimeChart extends HTMLElement {
  static observedAttributes = ["data-plot"];
  #plot;
  #chart;
  #resizing = new ResizeObserver(() => this.#chart?.setSize(this.#size()));
  #repaint = () => this.#chart.redraw();

  connectedCallback() {
    this.#chart = new uPlot(this.#options(), this.#data(), this);
    this.#resizing.observe(this);
    darkness.addEventListener("change", this.#repaint);
  }

  disconnectedCallback() {
    this.#resizing.disconnect();
    darkness.removeEventListener("change", this.#repaint);
    this.#chart.destroy();
    this.#chart = undefined;
  }

  attributeChangedCallback(_name, _before, json) {
    this.#plot = JSON.parse(json);
    this.#chart?.setData(this.#data());
  }

  #data() {
    return [this.#plot.times, ...this.#plot.series.map(({ values }) => values)];
  }

  #size() {
    return { width: this.clientWidth, height: this.#plot.height };
  }

  /** A canvas cannot read light-dark(), so the style sheet sets its colours on properties that resolve it. */
  #colour(role) {
    const style = getComputedStyle(this);
    return { line: style.color, fill: style.fill, text: style.stroke, grid: style.outlineColor }[role];
  }

  #options() {
    const { format, least } = UNITS[this.#plot.unit];
    const colour = (role) => () => this.#colour(role);
    const axis = {
      font: `${FONT_PX}px ${getComputedStyle(this).fontFamily}`,
      stroke: colour("text"),
      ticks: { show: false },
    };
    const top = (highest) =>
      1.12 * Math.max(least, highest ?? 0, ...(this.#plot.limits ?? []).map(({ value }) => value));
    const line = (_series, index) =>
      index === 0 ? { stroke: colour("line"), fill: colour("fill") } : { stroke: colour("text"), dash: DASHES };
    return {
      ...this.#size(),
      padding: [6, 20, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: {
        x: { range: (_chart, first, last) => [Math.min(first, last - 5), last] },
        y: { range: (_chart, _lowest, highest) => [0, top(highest)] },
      },
      axes: [
        {
          ...axis,
          size: 20,
          space: 90,
          grid: { show: false },
          values: (_chart, times) => times.map((time) => clock.format(time * 1000)),
        },
        {
          ...axis,
          size: 54,
          space: 24,
          grid: { stroke: colour("grid"), width: 1 },
          values: (_chart, values) => values.map(format),
        },
      ],
      series: [
        {},
        ...this.#plot.series.map((series, index) => ({
          ...line(series, index),
          width: 1.5,
          points: { show: this.#plot.unit === "tokens", size: 3 },
        })),
      ],
      hooks: {
        draw: [(chart) => this.#annotate(chart)],
        setCursor: [(chart) => this.#describe(chart, format)],
      },
    };
  }

  /** Thresholds across, and compactions and migrations down. */
  #annotate(chart) {
    const { ctx, bbox } = chart;
    const scale = devicePixelRatio;
    const rule = (fromX, fromY, toX, toY) => ctx.stroke(new Path2D(`M${fromX} ${fromY}L${toX} ${toY}`));
    ctx.save();
    ctx.strokeStyle = ctx.fillStyle = this.#colour("text");
    Object.assign(ctx, { lineWidth: scale, textAlign: "left", textBaseline: "bottom" });
    ctx.setLineDash(DASHES.map((length) => length * scale));
    for (const { label, value } of this.#plot.limits ?? []) {
      const y = chart.valToPos(value, "y", true);
      rule(bbox.left, y, bbox.left + bbox.width, y);
      ctx.fillText(label, bbox.left + 2 * scale, y - scale);
    }
    ctx.strokeStyle = ctx.fillStyle = this.#colour("line");
    for (const [index, { label, time }] of (this.#plot.marks ?? []).entries()) {
      const x = chart.valToPos(time, "x", true);
      const isLeft = x < bbox.left + bbox.width / 2;
      rule(x, bbox.top, x, bbox.top + bbox.height);
      ctx.textAlign = isLeft ? "left" : "right";
      ctx.fillText(label, x + (isLeft ? 3 : -3) * scale, bbox.top + bbox.height - (2 + (index % 2) * FONT_PX) * scale);
    }
    ctx.restore();
  }

  /** The values under the pointer, which the style sheet shows. */
  #describe({ cursor: { idx: index }, over }, format) {
    if (typeof index !== "number") return over.removeAttribute("data-reading");
    const values = this.#plot.series.map(({ label, values }) => `${label} ${format(values[index])}`);
    over.dataset.reading = [clock.format(this.#plot.times[index] * 1000), ...values].join(" · ");
  }
}

customElements.define("time-chart", TimeChart);
