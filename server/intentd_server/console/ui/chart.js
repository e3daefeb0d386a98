// The share of traffic that was out of domain, over time.

import { counted, percent } from "../words/format.js";
import { h } from "./dom.js";

const [WIDTH, HEIGHT, LEFT, TOP, BOTTOM] = [960, 190, 44, 10, 26];
const [HOUR, DAY] = [3_600_000, 86_400_000];

/** By the hour for the last two days, or by the viewer's own days if there is more. */
function periods(hours) {
  const hourly = Date.now() - 1000 * hours[0].start < 2 * DAY;
  const startOf = (time) => (hourly ? time - (time % HOUR) : new Date(time).setHours(0, 0, 0, 0));
  const format = new Intl.DateTimeFormat(
    "en",
    hourly ? { weekday: "short", hour: "numeric" } : { month: "short", day: "numeric" },
  );
  const found = new Map();
  const last = Math.max(Date.now(), 1000 * hours.at(-1).start);
  for (let time = Math.min(1000 * hours[0].start, last - 23 * HOUR); time <= last; time += HOUR) {
    found.set(startOf(time), { label: format.format(startOf(time)), messages: 0, outside: 0 });
  }
  found.set(startOf(last), { label: format.format(startOf(last)), messages: 0, outside: 0 });
  for (const { start, messages, outOfDomain } of hours) {
    const period = found.get(startOf(1000 * start));
    period.messages += Number(messages);
    period.outside += Number(outOfDomain);
  }
  return [...found.values()].map((one) => ({ ...one, share: one.outside / (one.messages || 1) }));
}

export function trafficChart(hours) {
  const all = periods(hours);
  const most = Math.ceil(10 * Math.max(0.01, ...all.map(({ share }) => share))) / 10;
  const step = (WIDTH - LEFT) / all.length;
  const y = (share) => TOP + (HEIGHT - TOP - BOTTOM) * (1 - share / most);
  const rule = (share) => [
    h("line", { x1: LEFT, x2: WIDTH, y1: y(share), y2: y(share) }),
    h("text", { x: LEFT - 8, y: y(share) + 4, "text-anchor": "end" }, percent(share)),
  ];
  const column = ({ label, messages, share }, index) => {
    const height = messages ? Math.max(2, y(0) - y(share)) : 0;
    const box = {
      x: LEFT + step * (index + 0.15),
      width: step * 0.7,
      y: y(0) - height,
      height,
      rx: 2,
    };
    const place = { x: LEFT + step * (index + 0.5), y: HEIGHT - 6, "text-anchor": "middle" };
    return [
      h("rect", box, h("title", `${label}: ${percent(share)} of ${counted(messages, "message")}`)),
      index % Math.ceil(all.length / 8) === 0 && h("text", place, label),
    ];
  };
  const attributes = {
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "Share out of domain over time",
  };
  return h("svg.chart", attributes, [0, most / 2, most].map(rule), all.map(column));
}
