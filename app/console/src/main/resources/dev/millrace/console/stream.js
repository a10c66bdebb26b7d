// One stream: its charts, its shards, its hottest keys, and all that reads it.
import { h } from "./preact.js";
import { address, getStream } from "./api.js";
import { ages, Chart, rates } from "./charts.js";
import { getReaders, readersTable } from "./consumers.js";
import { deliveriesTable } from "./deliveries.js";
import { amount, bytes, count, counted, duration, modeName } from "./format.js";
import { Empty, link, live, meter, NOTHING, section, table } from "./parts.js";
import { loadOf, ShardMap } from "./shard-map.js";
import { streamBadge } from "./streams.js";

const SHOWN_KEYS = 8;

/** @param {Place} place @param {string} current the page's name */
export const streamHeading = (place, current) =>
  h(
    "div",
    { class: "heading" },
    h("h1", null, link("#/streams", "Streams"), h("span", { class: "slash" }, " / "), place.stream),
    h(
      "nav",
      { class: "tabs", "aria-label": "Views of the stream" },
      [
        ["stream", "Overview"],
        ["records", "Records"],
      ].map(([page = "", name]) =>
        h("a", { href: address(page, place), "aria-current": page === current ? "page" : undefined }, name),
      ),
    ),
  );

/** @param {{place: Place}} props */
export const StreamPage = ({ place }) => [
  streamHeading(place, "stream"),
  live(
    () => getStream(place),
    (detail) => view(place, detail),
  ),
];

/** @param {Place} place @param {StreamDetail} detail */
function view(place, detail) {
  const { stream, stepMillis } = detail;
  /** @param {string} name @param {Series} series */
  const line = (name, series) => ({ name, values: rates(stream, series, stepMillis) });
  return [
    h(
      "p",
      { class: "summary" },
      streamBadge(stream, stepMillis),
      [
        stream.region,
        modeName(stream.mode),
        counted(stream.openShards, "open shard"),
        `kept for ${duration(stream.retentionHours * 3_600_000)}`,
      ]
        .concat(stream.encrypted ? ["encrypted"] : [])
        .join(" · "),
    ),
    h(
      "div",
      { class: "charts" },
      h(Chart, { title: "Records a second", stepMillis, format: amount, lines: [line("written", "WRITTEN_RECORDS")] }),
      h(Chart, {
        title: "Bytes a second",
        stepMillis,
        format: bytes,
        lines: [line("in", "WRITTEN_BYTES"), line("polled", "READ_BYTES"), line("fan-out", "PUSHED_BYTES")],
      }),
      h(Chart, {
        title: "Throttles a second",
        stepMillis,
        format: amount,
        lines: [line("records put", "WRITE_THROTTLES"), line("reads", "READ_THROTTLES")],
      }),
      h(Chart, {
        title: "Iterator age",
        stepMillis,
        format: duration,
        lines: [{ name: "oldest poll", values: ages(stream) }],
      }),
    ),
    h(
      "div",
      { class: "columns" },
      section("Shards", "Across the hash space, with the last minute's writes", h(ShardMap, { place, detail })),
      section("Hottest keys", "Over the last one to two minutes", keysTable(detail.keys)),
    ),
    live(getReaders, ({ applications, deliveries }) => readers(stream, applications, deliveries), 5000),
  ];
}

/** @param {HotKey[] | null} keys */
function keysTable(keys) {
  if (keys === null) {
    return h(
      Empty,
      { title: "Keys are for those who may read the stream." },
      h("p", null, "That takes kinesis:GetRecords."),
    );
  }
  if (keys.length === 0) {
    return h(Empty, { title: "No key has stood out lately." });
  }
  const most = Math.max(...keys.map(loadOf));
  const shown = keys.filter((key) => loadOf(key) >= most / 100).slice(0, SHOWN_KEYS);
  return table("Hottest keys", shown, [
    {
      name: "Partition key",
      class: "key",
      cell: (key) => [
        h("code", { title: key.key }, key.key),
        meter(loadOf(key) / most, key.throttled > 0 ? "bad" : ""),
      ],
    },
    { name: "Shard", class: "number", cell: (key) => key.shard },
    { name: "Records", class: "number", cell: (key) => count(key.records) },
    { name: "Bytes", class: "number", cell: (key) => bytes(key.bytes) },
    {
      name: "Throttled",
      class: "number",
      cell: (key) => (key.throttled > 0 ? h("span", { class: "alarm" }, count(key.throttled)) : NOTHING),
    },
  ]);
}

/** @param {Stream} stream @param {Application[]} applications @param {Delivery[]} deliveries */
function readers(stream, applications, deliveries) {
  const own = deliveries.filter((delivery) => delivery.region === stream.region && delivery.stream === stream.name);
  const outputs = own.filter((delivery) => delivery.kind !== "trigger");
  return [
    section(
      "Consumers",
      "",
      readersTable(
        [stream],
        applications.filter((one) => one.region === stream.region && one.streams.includes(stream.name)),
        own,
      ),
    ),
    outputs.length > 0 && section("Deliveries", "", deliveriesTable(outputs)),
  ];
}
