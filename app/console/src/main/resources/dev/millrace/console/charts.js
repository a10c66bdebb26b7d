// Charts of a stream's last five minutes.
import { Component, h } from "./preact.js";
import { duration } from "./format.js";

const STEPS = 59;
const MINUTE_MILLIS = 60_000;

/**
 * Returns the finished steps of a series, as rates. The step under way would draw a dip at the end of every line.
 * @param {Stream} stream @param {Series} series @param {number} stepMillis
 */
export const rates = (stream, series, stepMillis) =>
  Array.from({ length: STEPS }, (_, step) => ((stream.history[series]?.[step] ?? 0) * 1000) / stepMillis);

/** Returns the iterator age of each finished step, or null where nobody polled. @param {Stream} stream */
export const ages = (stream) =>
  Array.from({ length: STEPS }, (_, step) => ageOf(stream.history.ITERATOR_AGE?.[step] ?? 0));

/** @param {Stream} stream @param {Series} series @param {number} stepMillis */
export const lastMinute = (stream, series, stepMillis) =>
  (stream.history[series] ?? []).slice(-MINUTE_MILLIS / stepMillis);

/** @param {Stream} stream @param {number} stepMillis */
export const iteratorAge = (stream, stepMillis) =>
  ageOf(Math.max(0, ...lastMinute(stream, "ITERATOR_AGE", stepMillis)));

/** @param {number} agePlusOne */
const ageOf = (agePlusOne) => (agePlusOne === 0 ? null : agePlusOne - 1);

/** A point with no neighbour still shows, as a dot. @param {(number | null)[]} values @param {number} top */
const pathOf = (values, top) =>
  values
    .map((value, step) =>
      value === null
        ? ""
        : `${(values[step - 1] ?? null) === null ? "M" : "L"}${step} ${(100 - (100 * value) / top).toFixed(1)}h0`,
    )
    .join("");

/** Returns a round number that is no less. @param {number} value */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 4, 6, 8].find((factor) => factor * power >= value) ?? 10);
}

/** @param {number[]} values */
export const sparkline = (values) =>
  h(
    "svg",
    { class: "sparkline", viewBox: `0 0 ${STEPS - 1} 100`, preserveAspectRatio: "none", "aria-hidden": true },
    h("path", { class: "line first", d: pathOf(values, Math.max(1, ...values)) }),
  );

/**
 * Its figures are those of the latest step, or of the one that the pointer or the arrow keys pick.
 * @extends {Component<{title: string, stepMillis: number, format: (value: number) => string, lines: {name: string, values: (number | null)[]}[]}, {picked?: number}>}
 */
export class Chart extends Component {
  /** @param {number | undefined} step */
  pick(step) {
    this.setState({ picked: step === undefined ? step : Math.max(0, Math.min(STEPS - 1, step)) });
  }

  render() {
    const { title, lines, format, stepMillis } = this.props;
    const { picked } = this.state;
    const step = picked ?? STEPS - 1;
    const most = Math.max(0, ...lines.flatMap((line) => line.values.map((value) => value ?? 0)));
    const top = most > 0 ? roundUp(most) : 1;
    const order = ["first", "second", "third"];
    return h(
      "figure",
      { class: "chart" },
      h(
        "figcaption",
        null,
        h("h3", null, title),
        h("span", { class: "hint" }, step === STEPS - 1 ? "now" : `${duration((STEPS - 1 - step) * stepMillis)} ago`),
      ),
      h(
        "ul",
        { class: "legend" },
        lines.map((line, index) => {
          const value = line.values[step] ?? null;
          return h("li", { class: order[index] }, h("strong", null, value === null ? "–" : format(value)), line.name);
        }),
      ),
      h(
        "div",
        {
          class: "plot",
          tabIndex: 0,
          role: "img",
          "aria-label": `${title}, over five minutes. The highest is ${format(most)}. The arrow keys pick a moment.`,
          onPointerMove: (/** @type {PointerEvent} */ event) => {
            const box = /** @type {HTMLElement} */ (event.currentTarget).getBoundingClientRect();
            this.pick(Math.round(((event.clientX - box.left) / box.width) * (STEPS - 1)));
          },
          onPointerLeave: () => this.pick(undefined),
          onBlur: () => this.pick(undefined),
          onKeyDown: (/** @type {KeyboardEvent} */ event) =>
            this.pick(step + Number(event.key === "ArrowRight") - Number(event.key === "ArrowLeft")),
        },
        h("span", { class: "scale" }, most > 0 ? format(top) : ""),
        h(
          "svg",
          { viewBox: `0 0 ${STEPS - 1} 100`, preserveAspectRatio: "none" },
          h("path", { class: "grid", d: `M0 0H${STEPS - 1}M0 50H${STEPS - 1}M0 100H${STEPS - 1}` }),
          picked !== undefined && h("path", { class: "cursor", d: `M${picked} 0V100` }),
          lines
            .map((line, index) => h("path", { class: `line ${order[index]}`, d: pathOf(line.values, top) }))
            .reverse(),
        ),
      ),
      h("div", { class: "axis" }, h("span", null, "5 min ago"), h("span", null, "now")),
    );
  }
}
