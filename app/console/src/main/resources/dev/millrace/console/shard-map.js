// The shards of a stream over the hash space: bars for the open ones' load, and below them their ancestors.
import { Component, h } from "./preact.js";
import { address } from "./api.js";
import { amount, bytes, count, counted, percent, shardId, time } from "./format.js";
import { facts, link } from "./parts.js";

const BAR_HEIGHT = 110;
const ROW_HEIGHT = 22;
const MAX_GENERATIONS = 4;
// So that a busy shard among thousands is still to be seen.
const LEAST_BAR_SHARE = 0.004;
const LEAST_LABELLED_SHARE = 0.035;
const IDLE = { records: 0, bytes: 0, throttled: 0, readBytes: 0 };

/**
 * `load` is the share of the shard's write limit. Open shards are in row 0, and a parent is one below its lowest child.
 * @typedef {Shard & {row: number, children: number[], load: number, traffic: Omit<ShardTraffic, "index">}} Placed
 */

/** The server counts in steps of ten seconds, of which the sixth is under way. @param {StreamDetail} detail */
const secondsOf = (detail) => 50 + (detail.nowMillis % 10_000) / 1000;

/** Returns the seconds of a shard's write limit that some traffic takes. @param {{records: number, bytes: number}} traffic */
export const loadOf = ({ records, bytes }) => Math.max(records / 1000, bytes / 2 ** 20);

/** @param {StreamDetail} detail */
function place(detail) {
  const traffic = new Map(detail.traffic.map((shard) => [shard.index, shard]));
  /** @type {Map<number, Placed>} */
  const placed = new Map();
  for (const shard of detail.shards) {
    const seen = traffic.get(shard.index) ?? IDLE;
    placed.set(shard.index, {
      ...shard,
      row: 0,
      children: [],
      traffic: seen,
      load: loadOf(seen) / secondsOf(detail),
    });
  }
  // Children have higher indexes than their parents.
  for (const child of [...placed.values()].reverse()) {
    for (const parent of child.parents.flatMap((index) => placed.get(index) ?? [])) {
      parent.row = Math.max(parent.row, child.row + 1);
      parent.children.unshift(child.index);
    }
  }
  return placed;
}

/** @param {Placed} shard */
const heatOf = (shard) =>
  shard.traffic.throttled > 0 ? "throttled" : shard.load >= 0.5 ? "hot" : shard.load > 0 ? "used" : "idle";

/** @param {number} share */
const across = (share) => `${(100 * share).toFixed(3)}%`;

/** @extends {Component<{place: Place, detail: StreamDetail}, {chosen?: number}>} */
export class ShardMap extends Component {
  render() {
    const { detail } = this.props;
    const placed = place(detail);
    const all = [...placed.values()];
    const open = all.filter((shard) => shard.row === 0).sort((one, other) => one.from - other.from);
    const hottest = open.reduce((best, shard) =>
      (shard.traffic.throttled - best.traffic.throttled || shard.load - best.load) > 0 ? shard : best,
    );
    const chosen = placed.get(this.state.chosen ?? -1) ?? hottest;
    const drawn = all.filter((shard) => shard.row <= MAX_GENERATIONS);
    const rows = drawn.reduce((most, shard) => Math.max(most, shard.row), 0) + 1;
    const top = open.reduce((most, shard) => Math.max(most, shard.load), 0);
    return h(
      "div",
      { class: "panel" },
      h(
        "span",
        { class: "scale" },
        top > 0 ? `The tallest bar is ${percent(top)} of a shard's write limit` : "No writes in the last minute",
      ),
      h(
        "svg",
        {
          class: `shard-map ${open.length > 200 ? "dense" : ""}`,
          height: BAR_HEIGHT + rows * ROW_HEIGHT,
          tabindex: 0,
          role: "group",
          "aria-label": `Map of ${counted(open.length, "open shard")}. The arrow keys pick a neighbour, a parent or a child.`,
          onKeyDown: (/** @type {KeyboardEvent} */ event) => this.step(event, chosen, open, placed),
          onPointerDown: (/** @type {PointerEvent} */ event) => this.point(event, drawn),
        },
        open
          .filter((shard) => shard.load > 0)
          .sort((one, other) => one.load - other.load)
          .map((shard) => {
            const height = Math.max(2, ((BAR_HEIGHT - 4) * shard.load) / top);
            const width = Math.max(LEAST_BAR_SHARE, shard.to - shard.from);
            return h("rect", {
              class: `bar ${heatOf(shard)}`,
              x: across(Math.min(shard.from, 1 - width)),
              width: across(width),
              y: BAR_HEIGHT - height,
              height,
            });
          }),
        // A parent reaches up behind its children, so each of them touches it.
        drawn
          .toSorted((one, other) => other.row - one.row)
          .map((shard) =>
            h("rect", {
              class: `cell ${shard.row === 0 ? "open" : "closed"}`,
              ...boxOf(shard, Math.min(1, shard.row)),
            }),
          ),
        h("rect", { class: "chosen", ...boxOf(chosen) }),
        drawn
          .filter((shard) => shard.to - shard.from >= LEAST_LABELLED_SHARE)
          .map((shard) =>
            h(
              "text",
              { x: across((shard.from + shard.to) / 2), y: BAR_HEIGHT + (shard.row + 0.7) * ROW_HEIGHT },
              shard.index,
            ),
          ),
      ),
      h(
        "div",
        { class: "axis" },
        h("span", null, "0"),
        h(
          "ul",
          { class: "swatches" },
          [
            ["used", "in use"],
            ["hot", "over half its limit"],
            ["throttled", "throttled"],
          ]
            .concat(rows > 1 ? [["closed", "closed parent"]] : [])
            .map(([heat, name]) => h("li", { class: heat }, name)),
        ),
        h("span", null, "2", h("sup", null, "128")),
      ),
      drawn.length < all.length &&
        h("p", { class: "hint" }, `${counted(all.length - drawn.length, "older shard")} not drawn.`),
      this.describe(chosen),
    );
  }

  /** @param {Placed} shard */
  describe(shard) {
    const seconds = secondsOf(this.props.detail);
    /** @param {string} name @param {number[]} indexes @returns {[string, Children][]} */
    const relatives = (name, indexes) =>
      indexes.length === 0
        ? []
        : [
            [
              name,
              indexes.map((index) =>
                h("button", { class: "chip", onClick: () => this.setState({ chosen: index }) }, index),
              ),
            ],
          ];
    return h(
      "div",
      { class: "shard" },
      h(
        "div",
        { class: "caption" },
        h(
          "h3",
          { "aria-live": "polite" },
          shardId(shard.index),
          shard.closedMillis !== null && ` · closed ${time(shard.closedMillis)}`,
        ),
        link(address("records", { ...this.props.place, shard: String(shard.index) }), "Its records"),
      ),
      facts([
        ["Hash space", percent(shard.to - shard.from)],
        ["Write limit used", percent(shard.load)],
        ["Records/s", amount(shard.traffic.records / seconds)],
        ["In/s", bytes(shard.traffic.bytes / seconds)],
        ["Out/s", bytes(shard.traffic.readBytes / seconds)],
        ["Throttled", count(shard.traffic.throttled)],
        ...relatives("Parents", shard.parents),
        ...relatives("Children", shard.children),
      ]),
    );
  }

  /** @param {KeyboardEvent} event @param {Placed} chosen @param {Placed[]} open @param {Map<number, Placed>} placed */
  step(event, chosen, open, placed) {
    const row =
      chosen.row === 0
        ? open
        : [...placed.values()].filter((shard) => shard.row === chosen.row).sort((one, other) => one.from - other.from);
    const at = row.indexOf(chosen);
    /** @type {Record<string, number | undefined>} */
    const targets = {
      ArrowLeft: row[at - 1]?.index,
      ArrowRight: row[at + 1]?.index,
      Home: row[0]?.index,
      End: row.at(-1)?.index,
      ArrowDown: chosen.parents.find((index) => placed.has(index)),
      ArrowUp: chosen.children[0],
    };
    if (event.key in targets) {
      event.preventDefault();
      this.setState({ chosen: targets[event.key] ?? chosen.index });
    }
  }

  /** @param {PointerEvent} event @param {Placed[]} drawn */
  point(event, drawn) {
    const box = /** @type {SVGElement} */ (event.currentTarget).getBoundingClientRect();
    const share = (event.clientX - box.left) / box.width;
    const row = Math.max(0, Math.floor((event.clientY - box.top - BAR_HEIGHT) / ROW_HEIGHT));
    const [best] = drawn
      .filter(
        (shard) =>
          shard.row === row && shard.from <= share && share <= Math.max(shard.to, shard.from + LEAST_BAR_SHARE),
      )
      .sort((one, other) => other.load - one.load);
    this.setState({ chosen: best?.index });
  }
}

/** @param {Placed} shard */
const boxOf = (shard, fromRow = shard.row) => ({
  x: across(shard.from),
  width: across(shard.to - shard.from),
  y: BAR_HEIGHT + fromRow * ROW_HEIGHT + 1,
  height: (shard.row - fromRow + 1) * ROW_HEIGHT - 2,
});
