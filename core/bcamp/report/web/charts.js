"use strict";
const LEFT = 44; // px for the axis
const BEHAVIORS = ["#3b82c4", "#d9730d", "#8a5cd0", "#c2497f", "#21917a", "#8a7d1c"];
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue("--" + name);

function unpack({ data, scale }) {
  const raw = atob(data), bytes = new Uint8Array(raw.length);
  for (let i = 0; i < raw.length; i++) bytes[i] = raw.charCodeAt(i);
  return Float32Array.from(new Int16Array(bytes.buffer), (count) => (count === -32768 ? NaN : count * scale));
}

function element(parent, tag, text = "", className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function ticks(low, high, most) {
  const power = 10 ** Math.floor(Math.log10((high - low) / most));
  const step = power * [1, 2, 5, 10].find((each) => (high - low) / (power * each) <= most), found = [];
  for (let i = Math.ceil(low / step); i * step <= high; i++) found.push(+(i * step).toPrecision(10));
  return found;
}

function shade({ behavior, name }) {
  if (behavior < 0) return name === "damping" ? "#c62a2f" : name === "passive" ? "#6b7483" : "#858e9e";
  return BEHAVIORS[behavior < 4 ? behavior : 4 + (behavior % 2)];
}

function showRun(article) {
  const card = article.querySelector(".charts"), run = JSON.parse(card.querySelector("script").textContent);
  const whole = [0, Math.max(run.duration, 0.1)], painters = [];
  let view = whole, cursor = null, anchor = null, width = 0, queued = false;
  const x = (time) => LEFT + ((time - view[0]) / (view[1] - view[0])) * (width - LEFT);
  const timeAt = (px) => view[0] + (Math.max(px - LEFT, 0) / (width - LEFT)) * (view[1] - view[0]);
  const index = (time) => Math.round(time / run.step);
  const visible = () => run.timeline.filter((part) => part.end > view[0] && part.start < view[1]);
  const refresh = () => queued || ((queued = true), requestAnimationFrame(draw));

  function draw() {
    queued = false;
    for (const paint of painters) paint();
  }

  // `paint` draws and returns the readout, as [text, colour] pairs.
  function addPlot(title, unit, source, height, paint) {
    const box = element(card, "div", "", "plot"), header = element(box, "header");
    element(header, "b", title);
    element(header, "small", unit);
    if (source) element(header, "span", source, "badge " + source.split(" ").pop());
    const output = element(header, "output"), canvas = element(box, "canvas"), pen = canvas.getContext("2d");
    canvas.style.height = height + "px";
    canvas.onpointerdown = (event) => (canvas.setPointerCapture(event.pointerId), (anchor = timeAt(event.offsetX)));
    canvas.onpointermove = (event) => ((cursor = Math.min(timeAt(event.offsetX), view[1])), refresh());
    canvas.onpointerleave = () => ((cursor = anchor = null), refresh());
    canvas.ondblclick = () => ((view = whole), refresh());
    canvas.onpointerup = () => {
      const dragged = anchor !== null && cursor !== null && Math.abs(x(cursor) - x(anchor)) > 5;
      if (dragged && Math.abs(cursor - anchor) > 5 * run.step) view = [Math.min(anchor, cursor), Math.max(anchor, cursor)];
      anchor = null;
      refresh();
    };
    painters.push(() => {
      width = canvas.clientWidth;
      [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
      pen.scale(devicePixelRatio, devicePixelRatio);
      Object.assign(pen, { font: "11px system-ui, sans-serif", textBaseline: "middle", lineJoin: "round" });
      const band = (from, to, fill, alpha = 1, top = 0, tall = height) => {
        const left = Math.max(x(from), LEFT);
        Object.assign(pen, { fillStyle: fill, globalAlpha: alpha });
        if (x(to) >= LEFT) pen.fillRect(left, top, Math.max(x(to) - left, 1), tall);
        pen.globalAlpha = 1;
      };
      const write = (text, left, top, textAlign, fillStyle = colour("faint")) =>
        Object.assign(pen, { textAlign, fillStyle }).fillText(text, left, top);
      output.replaceChildren();
      for (const [text, ink] of paint({ pen, band, write, height })) element(output, "span", text).style.color = ink;
      for (const fault of run.faults) band(fault.time, fault.time, colour("bad"));
      if (cursor !== null) band(Math.min(anchor ?? cursor, cursor), Math.max(anchor ?? cursor, cursor), colour("ink"), 0.25);
    });
  }

  function timeline({ band, write, pen }) {
    for (const part of visible()) {
      band(part.start, part.end, shade(part), 1, 0, 24);
      const left = Math.max(x(part.start), LEFT), right = Math.min(x(part.end), width);
      if (right - left > pen.measureText(part.name).width + 4) write(part.name, (left + right) / 2, 12, "center", "#fff");
    }
    for (const time of ticks(...view, width / 80)) if (x(time) < width - 16) write(time, x(time), 35, "center");
    const part = cursor !== null && run.timeline.findLast((each) => each.start <= cursor);
    if (part) return [[`${cursor.toFixed(2)} s`, ""], [part.name, shade(part)]];
    const legend = new Map(visible().filter((each) => each.behavior >= 0).map((each) => [`■ ${each.name}`, shade(each)]));
    return run.faults.length ? [...legend, ["| fault", colour("bad")]] : legend;
  }

  function curves(plot) {
    const lines = Object.entries(plot.lines).map(([name, packed]) => ({ name, values: unpack(packed) }));
    return ({ pen, band, write, height }) => {
      const first = Math.max(index(view[0]), 0), last = index(view[1]), stride = Math.max(1, Math.floor((last - first) / width));
      let low = Infinity, high = -Infinity;
      // Each pixel keeps its lowest and highest value, so that no peak is lost in a long run.
      const traces = lines.map(({ values }) => {
        const points = [];
        for (let i = first; i <= last; i += stride) {
          let least = Infinity, most = -Infinity;
          for (const value of values.subarray(i, i + stride)) if (value === value) [least, most] = [Math.min(least, value), Math.max(most, value)];
          [low, high] = [Math.min(low, least), Math.max(high, most)];
          points.push([x(i * run.step), least, most]);
        }
        return points;
      });
      if (low > high) low = high = 0;
      const margin = Math.max((plot.least - (high - low)) / 2, 0), bottom = low >= 0 ? Math.max(low - margin, 0) : low - margin;
      const top = bottom + Math.max(high - low, plot.least), y = (value) => 7 + ((top - value) / (top - bottom)) * (height - 14);
      for (const part of visible()) if (part.behavior !== 0) band(part.start, part.end, shade(part), 0.1);
      for (const value of ticks(bottom, top, height / 20)) {
        band(...view, colour("rule"), 1, Math.round(y(value)), 1);
        write(value, LEFT - 6, y(value), "right");
      }
      return lines.map(({ name, values }, line) => {
        const ink = colour(name === "commanded" ? name : "achieved"), value = values[index(cursor)];
        Object.assign(pen, { strokeStyle: ink, lineWidth: 1.4 }).beginPath();
        let joined = false;
        for (const [left, least, most] of traces[line]) {
          if (least <= most) pen[joined ? "lineTo" : "moveTo"](left, y(least)), pen.lineTo(left, y(most));
          joined = least <= most;
        }
        pen.stroke();
        const reading = cursor !== null && Number.isFinite(value) ? value.toFixed(plot.least < 1 ? 3 : 1) : "";
        return [`${lines.length > 1 ? name : ""} ${reading}`, ink];
      });
    };
  }

  function gait(feet) {
    return ({ band, write }) => {
      const ink = colour("achieved"), stride = Math.max(1, Math.floor((index(view[1]) - index(view[0])) / width));
      run.legs.forEach((leg, bit) => {
        write(leg, LEFT - 6, 8 + 15 * bit, "right");
        for (let i = Math.max(index(view[0]), 0), share = 0, since = i; i <= index(view[1]) + stride; i += stride) {
          const down = i > index(view[1]) ? 0 : feet.subarray(i, i + stride).reduce((sum, mask) => sum + ((mask >> bit) & 1), 0) / stride;
          if (down === share) continue;
          if (share) band(since * run.step, i * run.step, ink, share, 2 + 15 * bit, 11);
          [share, since] = [down, i];
        }
      });
      return [["■ foot on the ground", ink]];
    };
  }

  addPlot("Behavior", "over time, s", "", 44, timeline);
  for (const plot of run.plots) {
    addPlot(plot.title, plot.unit, plot.source, ["Forward speed", "Trunk height"].includes(plot.title) ? 130 : 76, curves(plot));
    if (plot.title === "Tilt" && run.feet) addPlot("Gait", "", run.source, 62, gait(unpack(run.feet)));
  }
  for (const link of article.querySelectorAll("[data-from]"))
    link.onclick = (event) => {
      event.preventDefault();
      view = [Math.max(+link.dataset.from - 1.5, 0), Math.min(+link.dataset.to + 1.5, whole[1])];
      card.scrollIntoView();
      refresh();
    };
  addEventListener("resize", refresh);
  matchMedia("(prefers-color-scheme: dark)").onchange = refresh;
  draw();
}

document.querySelectorAll("article").forEach(showRun);
