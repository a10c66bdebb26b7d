// The list of streams.
import { h } from "./preact.js";
import { address, getStreams } from "./api.js";
import { iteratorAge, lastMinute, rates, sparkline } from "./charts.js";
import { amount, bytes, capitalised, count, duration, modeName } from "./format.js";
import { badge, Empty, link, live, NOTHING, table } from "./parts.js";

export const StreamsPage = () => [h("h1", null, "Streams"), live(getStreams, view)];

/** @param {Stream} stream */
export const streamLink = (stream) =>
  link(address("stream", { region: stream.region, stream: stream.name }), stream.name);

/** Says what most needs attention. @param {Stream} stream @param {number} stepMillis */
export function streamBadge(stream, stepMillis) {
  if (stream.status !== "ACTIVE") {
    return badge("plain", capitalised(stream.status));
  }
  if (lastMinute(stream, "WRITE_THROTTLES", stepMillis).some(Boolean)) {
    return badge("bad", "Writes throttled");
  }
  return lastMinute(stream, "READ_THROTTLES", stepMillis).some(Boolean)
    ? badge("warn", "Reads throttled")
    : badge("good", "Active");
}

/** @param {Streams} reply */
function view({ account, streams, stepMillis }) {
  if (streams.length === 0) {
    return h(
      Empty,
      { title: `Account ${account} has no streams that you may see.` },
      h("p", null, "Make one, and it appears here:"),
      h("pre", null, `aws --endpoint-url ${location.origin} kinesis create-stream --stream-name demo --shard-count 1`),
    );
  }
  /** @param {Stream} stream @param {Series} series */
  const now = (stream, series) => rates(stream, series, stepMillis).at(-1) ?? 0;
  return table(
    "Streams",
    streams,
    [
      { name: "Name", cell: streamLink, class: "name" },
      { name: "Region", cell: (stream) => stream.region },
      { name: "State", cell: (stream) => streamBadge(stream, stepMillis) },
      { name: "Mode", cell: (stream) => modeName(stream.mode) },
      { name: "Shards", class: "number", cell: (stream) => count(stream.openShards) },
      { name: "Last 5 min", cell: (stream) => sparkline(rates(stream, "WRITTEN_RECORDS", stepMillis)) },
      { name: "Records/s", class: "number", cell: (stream) => amount(now(stream, "WRITTEN_RECORDS")) },
      { name: "In/s", class: "number", cell: (stream) => bytes(now(stream, "WRITTEN_BYTES")) },
      {
        name: "Out/s",
        class: "number",
        cell: (stream) => bytes(now(stream, "READ_BYTES") + now(stream, "PUSHED_BYTES")),
      },
      {
        name: "Iterator age",
        class: "number",
        cell: (stream) => {
          const age = iteratorAge(stream, stepMillis);
          return age === null ? NOTHING : duration(age);
        },
      },
    ],
    (stream) => `${stream.name} ${stream.region}`,
  );
}
