// The charts of each run. They share one view of time and one cursor.
const BEHAVIOR_COLOURS = [
  "#3b82c4", "#d9730d", "#8a5cd0", "#c2497f", "#21917a", "#8a7d1c", "#9c5a3c",
  "#5a9a2f", "#a03fb5", "#c79a00", "#0f7285", "#3d6b1e", "#e0604f",
];
const MODE_COLOURS = new Map([["damping", "#c62a2f"], ["passive", "#6b7483"]]);
const OTHER_MODE_COLOUR = "#858e9e";
const TALL_PLOTS = ["Forward speed", "Trunk height"];
const ZOOM_MARGIN_S = 1.5; // around a time that is clicked in a table
const PATH_MARGIN = 1.2;
const LEAST_PATH_M = 1;
const MOST_PATH_POINTS = 20000;
const LEAST_DRAG = 5; // px, and samples

function shade({ behavior, name }) {
  if (behavior < 0) return MODE_COLOURS.get(name) ?? OTHER_MODE_COLOUR;
  // The first colour is only for walking, which lies next to every other behavior.
  return BEHAVIOR_COLOURS[behavior && 1 + ((behavior - 1) % (BEHAVIOR_COLOURS.length - 1))];
}

class RunCharts {
  constructor(article) {
    this.card = article.querySelector(".charts");
    const run = (this.run = JSON.parse(this.card.querySelector("script").textContent));
    this.whole = this.view = [0, Math.max(run.duration, 0.1)];
    this.cursor = this.dragStart = null; // times
    this.charts = [];
    this.drawQueued = false;

    this.addTimeChart({ title: "Behavior", height: 24 }, (chart) => this.paintTimeline(chart));
    for (const plot of run.plots) {
      const height = TALL_PLOTS.includes(plot.title) ? 130 : 76;
      this.addTimeChart({ ...plot, height }, this.curvePainter(plot, run.step));
      if (plot.title === "Tilt" && run.feet)
        this.addTimeChart({ title: "Gait", source: run.source, height: 62 }, this.gaitPainter());
    }
    if (run.joints) this.addJointChart();
    if (run.path) {
      const look = { title: "Path from above", unit: "m", source: run.source, height: 320, runName: run.name };
      this.charts.push(new Chart(this.card, look, this.pathPainter()));
    }

    this.card.querySelector(".whole").onclick = () => this.zoom(...this.whole);
    for (const link of article.querySelectorAll("[data-from]"))
      link.onclick = (event) => {
        event.preventDefault();
        this.zoom(+link.dataset.from - ZOOM_MARGIN_S, +link.dataset.to + ZOOM_MARGIN_S);
        this.card.scrollIntoView();
      };
    addEventListener("resize", () => this.refresh());
    matchMedia("(prefers-color-scheme: dark)").onchange = () => this.refresh();
    this.draw();
  }

  draw() {
    this.drawQueued = false;
    for (const chart of this.charts) chart.draw();
  }

  refresh() {
    if (!this.drawQueued) requestAnimationFrame(() => this.draw());
    this.drawQueued = true;
  }

  zoom(from, to) {
    this.view = [Math.max(from, 0), Math.min(to, this.whole[1])];
    this.refresh();
  }

  x(chart, time) {
    const [from, to] = this.view;
    return AXIS_WIDTH + ((time - from) / (to - from)) * (chart.width - AXIS_WIDTH);
  }

  timeAt(chart, px) {
    const [from, to] = this.view;
    return from + Math.min(Math.max((px - AXIS_WIDTH) / (chart.width - AXIS_WIDTH), 0), 1) * (to - from);
  }

  // The first and last sample in view, and how many samples share a pixel.
  samplesInView(chart, step) {
    const [first, last] = this.view.map((time) => Math.round(time / step));
    return { first, last, stride: Math.max(1, Math.floor((last - first) / chart.width)) };
  }

  partsInView() {
    const [from, to] = this.view;
    return this.run.timeline.filter((part) => part.end > from && part.start < to);
  }

  band(chart, from, to, ink, opacity = 1, top = 0, height = chart.height) {
    const [left, right] = [Math.max(this.x(chart, from), AXIS_WIDTH), this.x(chart, to)];
    if (right >= AXIS_WIDTH) chart.fill(left, top, Math.max(right - left, 1), height, ink, opacity);
  }

  addTimeChart(look, paint) {
    const chart = new Chart(this.card, { ...look, runName: this.run.name }, () => {
      const legend = paint(chart);
      chart.bottomAxis(...this.view, (time) => this.x(chart, time), "s");
      for (const { time } of [...this.run.faults, ...this.run.falls]) this.band(chart, time, time, colour("bad"));
      if (this.cursor !== null) this.band(chart, ...this.dragged(), colour("ink"), 0.25);
      return legend;
    });
    this.followPointer(chart);
    this.charts.push(chart);
    return chart;
  }

  dragged() {
    return [this.dragStart ?? this.cursor, this.cursor].sort((a, b) => a - b);
  }

  followPointer(chart) {
    const { canvas } = chart;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.dragStart = this.cursor = this.timeAt(chart, event.offsetX);
      this.refresh();
    };
    canvas.onpointermove = (event) => {
      this.cursor = this.timeAt(chart, event.offsetX);
      this.refresh();
    };
    canvas.onpointerup = () => {
      const [from, to] = this.dragged();
      const farEnough = this.x(chart, to) - this.x(chart, from) > LEAST_DRAG && to - from > LEAST_DRAG * this.run.step;
      this.dragStart = null;
      if (farEnough) this.zoom(from, to);
    };
    canvas.onpointerleave = (event) => {
      this.dragStart = null;
      if (event.pointerType !== "touch") this.cursor = null; // a finger would hide the readout
      this.refresh();
    };
    canvas.ondblclick = () => this.zoom(...this.whole);
  }

  paintTimeline(chart) {
    for (const part of this.partsInView()) {
      this.band(chart, part.start, part.end, shade(part));
      const left = Math.max(this.x(chart, part.start), AXIS_WIDTH);
      const right = Math.min(this.x(chart, part.end), chart.width);
      const fits = right - left > chart.pen.measureText(part.name).width + 4;
      if (fits) chart.write(part.name, (left + right) / 2, chart.height / 2, "center", "#fff");
    }
    const pointedAt = this.cursor !== null && this.run.timeline.findLast((part) => part.start <= this.cursor);
    if (pointedAt) return [[`${this.cursor.toFixed(2)} s`, colour("ink")], [pointedAt.name, shade(pointedAt)]];
    const driven = this.partsInView().filter((part) => part.behavior >= 0);
    const legend = [...new Map(driven.map((part) => [`■ ${part.name}`, shade(part)]))];
    if (this.run.faults.length || this.run.falls.length) legend.push(["| fault or fall", colour("bad")]);
    return legend;
  }

  curvePainter(plot, step) {
    const lines = Object.entries(plot.lines).map(([name, packed]) => ({ name, values: unpack(packed) }));
    return (chart) => {
      const ranges = lines.map(({ values }) => rangesByPixel(values, this.samplesInView(chart, step)));
      const [bottom, top] = axisRange(ranges.flat(), plot.least);
      const y = (value) => 7 + ((top - value) / (top - bottom)) * (chart.height - 14);
      for (const part of this.partsInView())
        if (part.kind !== "gait") this.band(chart, part.start, part.end, shade(part), 0.1);
      chart.leftAxis(bottom, top, y);
      return lines.map(({ name, values }, index) => {
        const ink = colour(["commanded", "target"].includes(name) ? "commanded" : "achieved");
        const points = ranges[index].flatMap(({ sample, low, high }) => {
          const left = this.x(chart, sample * step);
          return low <= high ? [[left, y(low)], [left, y(high)]] : [null];
        });
        chart.line(points, ink);
        const value = this.cursor === null ? NaN : values[Math.round(this.cursor / step)];
        const reading = Number.isFinite(value) ? value.toFixed(plot.least < 1 ? 3 : 1) : "";
        return [`${lines.length > 1 ? name : ""} ${reading}`, ink];
      });
    };
  }

  gaitPainter() {
    const { step, legs } = this.run;
    const feet = unpack(this.run.feet); // one bit for each foot
    const rowHeight = 15;
    return (chart) => {
      const ink = colour("achieved");
      const { first, last, stride } = this.samplesInView(chart, step);
      legs.forEach((leg, bit) => {
        chart.write(leg, AXIS_WIDTH - 6, 8 + rowHeight * bit, "right");
        let [share, since] = [0, first]; // of the time that the foot is down, within a pixel
        for (let i = first; i <= last + stride; i += stride) {
          const samples = i > last ? [] : feet.subarray(i, i + stride);
          const now = samples.reduce((sum, bits) => sum + ((bits >> bit) & 1), 0) / stride;
          if (now === share) continue;
          if (share) this.band(chart, since * step, i * step, ink, share, 2 + rowHeight * bit, 11);
          [share, since] = [now, i];
        }
      });
      return [["■ foot on the ground", ink]];
    };
  }

  addJointChart() {
    const { plots, step } = this.run.joints;
    const painters = plots.map((plot) => this.curvePainter(plot, step));
    const menu = document.createElement("select");
    menu.ariaLabel = "Joint";
    for (const plot of plots) element(menu, "option", plot.title);
    const chart = this.addTimeChart({ ...plots[0], title: "Joint angle", height: 130 }, () => {
      chart.title = `Joint angle of ${menu.value}`;
      return painters[menu.selectedIndex](chart);
    });
    chart.heading.after(menu);
    menu.onchange = () => this.refresh();
  }

  // The part that is in view fills the chart, at the same scale along x and y.
  pathPainter() {
    const { step } = this.run;
    const [xs, ys] = [unpack(this.run.path.x), unpack(this.run.path.y)];
    const sampleAt = (time) => Math.min(Math.round(time / step), xs.length - 1);
    return (chart) => {
      const [first, last] = this.view.map(sampleAt);
      const [alongX, alongY] = [xs, ys].map((values) => rangeOf(values.subarray(first, last + 1)));
      const plotWidth = chart.width - AXIS_WIDTH;
      const extent = ({ low, high }) => PATH_MARGIN * Math.max(high - low, LEAST_PATH_M);
      const pxPerMetre = Math.min(plotWidth / extent(alongX), chart.height / extent(alongY));
      const [left, right] = around(alongX, plotWidth / pxPerMetre);
      const [bottom, top] = around(alongY, chart.height / pxPerMetre);
      const x = (metres) => AXIS_WIDTH + (metres - left) * pxPerMetre;
      const y = (metres) => (top - metres) * pxPerMetre;
      const point = (sample) => [x(xs[sample]), y(ys[sample])];
      chart.leftAxis(bottom, top, y, 50);
      chart.bottomAxis(left, right, x, "m", { spacing: 50, grid: true });

      const stride = Math.ceil((last - first + 1) / MOST_PATH_POINTS);
      for (const part of this.partsInView()) {
        const end = Math.min(sampleAt(part.end), last);
        const points = [];
        for (let i = Math.max(sampleAt(part.start), first); i < end; i += stride) points.push(point(i));
        chart.line([...points, point(end)], shade(part), 2.5);
      }
      chart.dot(...point(first), colour("good"));
      const falls = this.run.falls.map((fall) => sampleAt(fall.time)).filter((i) => i >= first && i <= last);
      for (const sample of falls) chart.dot(...point(sample), colour("bad"));
      if (this.cursor !== null) chart.dot(...point(sampleAt(this.cursor)), colour("ink"));
      return [["● start", colour("good")], ...(falls.length ? [["● fall", colour("bad")]] : [])];
    };
  }
}

// Each pixel keeps its lowest and highest value, so that no peak is lost in a long run.
function rangesByPixel(values, { first, last, stride }) {
  const ranges = [];
  for (let sample = first; sample <= last; sample += stride)
    ranges.push({ sample, ...rangeOf(values.subarray(sample, sample + stride)) });
  return ranges;
}

// NaN is passed over. With no number at all, low is above high.
function rangeOf(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return { low, high };
}

// At least `least` wide, and below zero only if the values are.
function axisRange(ranges, least) {
  let low = Math.min(...ranges.map((range) => range.low));
  let high = Math.max(...ranges.map((range) => range.high));
  if (low > high) low = high = 0;
  const widened = low - Math.max(least - (high - low), 0) / 2;
  const bottom = low >= 0 ? Math.max(widened, 0) : widened;
  return [bottom, bottom + Math.max(high - low, least)];
}

function around({ low, high }, width) {
  return [(low + high - width) / 2, (low + high + width) / 2];
}

for (const article of document.querySelectorAll("article")) new RunCharts(article);
