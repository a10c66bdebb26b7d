// All that reads streams and keeps a place in them: fan-out consumers, KCL applications and Lambda triggers.
import { h } from "./preact.js";
import { address, getApplications, getDeliveries, getStreams } from "./api.js";
import { deliveryBadge } from "./deliveries.js";
import { counted, duration } from "./format.js";
import { badge, Empty, link, live, NOTHING, table } from "./parts.js";

export async function getReaders() {
  const [applications, { deliveries }] = await Promise.all([getApplications(), getDeliveries()]);
  return { applications, deliveries };
}

export const ConsumersPage = () => [
  h("h1", null, "Consumers"),
  live(
    () => Promise.all([getStreams(), getReaders()]),
    ([{ streams }, { applications, deliveries }]) => readersTable(streams, applications, deliveries, true),
    3000,
  ),
];

/** @param {Stream[]} streams @param {Application[]} applications @param {Delivery[]} deliveries */
export function readersTable(streams, applications, deliveries, filtered = false) {
  /** @type {{name: string, href?: string, kind: string, region: string, streams: string[], state: Children, detail: string, lagMillis: number | null}[]} */
  const readers = [
    ...streams.flatMap((stream) =>
      Object.entries(stream.consumers)
        .sort(([one], [other]) => one.localeCompare(other))
        .map(([name, reader]) => ({
          name,
          kind: "Fan-out",
          region: stream.region,
          streams: [stream.name],
          state: reader.subscriptions > 0 ? badge("good", "Subscribed") : badge("plain", "Not subscribed"),
          detail: `${counted(reader.subscriptions, "subscription")}, ${counted(reader.records, "record")} in the last minute`,
          lagMillis: reader.subscriptions > 0 ? reader.lagMillis : null,
        })),
    ),
    ...applications.map((application) => ({
      ...application,
      kind: "KCL",
      state:
        application.unowned > 0
          ? badge("warn", `${counted(application.unowned, "lease")} not held`)
          : badge("good", "All leases held"),
      detail: `${counted(application.workers, "worker")}, ${counted(application.leases, "lease")}`,
    })),
    ...deliveries
      .filter((delivery) => delivery.kind === "trigger")
      .map((trigger) => ({
        name: trigger.target,
        href: address("delivery", { id: trigger.id }),
        kind: "Trigger",
        region: trigger.region,
        streams: [trigger.source],
        state: deliveryBadge(trigger),
        detail: trigger.trouble?.lasts ? trigger.trouble.reason : "",
        lagMillis: trigger.freshnessMillis,
      })),
  ];
  if (readers.length === 0) {
    return h(
      Empty,
      { title: "No fan-out consumer, KCL application or trigger yet." },
      h("p", null, "A program that only calls GetRecords has no name here. It shows in its stream's iterator age."),
    );
  }
  return table(
    "Consumers",
    readers,
    [
      { name: "Name", class: "name", cell: (reader) => (reader.href ? link(reader.href, reader.name) : reader.name) },
      { name: "Kind", cell: (reader) => reader.kind },
      {
        name: "Stream",
        class: "streams",
        cell: (reader) =>
          reader.streams.length === 0
            ? "Not known before a checkpoint"
            : reader.streams.map((stream) => link(address("stream", { region: reader.region, stream }), stream)),
      },
      { name: "State", cell: (reader) => reader.state },
      { name: "Detail", class: "wide", cell: (reader) => reader.detail },
      {
        name: "Lag",
        class: "number",
        cell: (reader) => (reader.lagMillis === null ? NOTHING : duration(reader.lagMillis)),
      },
    ],
    filtered ? (reader) => `${reader.name} ${reader.streams.join(" ")}` : undefined,
  );
}
