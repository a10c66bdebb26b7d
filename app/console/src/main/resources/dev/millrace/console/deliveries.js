// The list of channels and Firehose streams, and the button that flushes them.
import { Component, h } from "./preact.js";
import { address, flush, getDeliveries } from "./api.js";
import { capitalised, count, duration } from "./format.js";
import { badge, Empty, link, live, NOTHING, problemNote, table } from "./parts.js";

// Beyond its buffering, a delivery may take this long before it is called late.
const SLACK_MILLIS = 60_000;

export const KINDS = { channel: "Channel", firehose: "Firehose", backup: "Firehose backup", trigger: "Trigger" };

export const DeliveriesPage = () => [
  h(FlushHeading, null, "Deliveries"),
  live(getDeliveries, ({ deliveries }) => {
    const outputs = deliveries.filter((delivery) => delivery.kind !== "trigger");
    return outputs.length > 0
      ? deliveriesTable(outputs, true)
      : h(
          Empty,
          { title: "No channel or Firehose stream yet." },
          h("p", null, "CreateChannel and CreateDeliveryStream make them."),
        );
  }),
];

/** @param {Delivery} delivery */
export function deliveryBadge(delivery) {
  const state = capitalised(delivery.state);
  if (state === "Failed" || delivery.trouble?.lasts) {
    return badge("bad", state === "Failed" ? state : "Failing");
  }
  if (state !== "Active" && state !== "Enabled") {
    return badge("plain", state);
  }
  return (delivery.freshnessMillis ?? 0) > delivery.waitMillis + SLACK_MILLIS
    ? badge("warn", "Late")
    : badge("good", state);
}

/** @param {Delivery} delivery */
export const sourceOf = (delivery) =>
  delivery.stream === null
    ? delivery.source
    : link(address("stream", { region: delivery.region, stream: delivery.stream }), delivery.stream);

/** @param {Delivery} delivery */
export const destinationOf = (delivery) => [delivery.destination, delivery.target].filter(Boolean).join(" · ");

/** @param {Delivery} delivery */
export const freshnessOf = ({ freshnessMillis }) =>
  freshnessMillis === null ? NOTHING : freshnessMillis === 0 ? "Up to date" : duration(freshnessMillis);

/** @param {Delivery[]} deliveries */
export const deliveriesTable = (deliveries, filtered = false) =>
  table(
    "Deliveries",
    deliveries.toSorted((one, other) => one.name.localeCompare(other.name)),
    [
      {
        name: "Name",
        class: "name",
        cell: (delivery) => link(address("delivery", { id: delivery.id }), delivery.name),
      },
      { name: "Kind", cell: (delivery) => KINDS[delivery.kind] },
      { name: "From", class: "streams", cell: sourceOf },
      { name: "To", class: "wide", cell: destinationOf },
      { name: "State", cell: deliveryBadge },
      { name: "Freshness", class: "number", cell: freshnessOf },
      { name: "Delivered", class: "number", cell: (delivery) => count(delivery.deliveredRecords) },
      {
        name: "Dead letters",
        class: "number",
        cell: (delivery) =>
          delivery.failedRecords > 0 ? h("span", { class: "alarm" }, count(delivery.failedRecords)) : NOTHING,
      },
    ],
    filtered ? (delivery) => `${delivery.name} ${delivery.source} ${destinationOf(delivery)}` : undefined,
  );

/** @extends {Component<{children?: Children}, {busy?: boolean, outcome?: Children}>} */
export class FlushHeading extends Component {
  async flush() {
    this.setState({ busy: true, outcome: undefined });
    const outcome = await flush().then(
      ({ complete, remaining, hidden }) =>
        complete
          ? h("p", { class: "notice", role: "status" }, "Everything is delivered.")
          : [
              ...remaining.map(({ name, reason }) => problemNote(`${name} has not caught up: ${reason}`)),
              hidden && problemNote(`Deliveries that you may not see have not caught up: ${hidden}`),
            ],
      (error) => problemNote(error.message),
    );
    this.setState({ busy: false, outcome });
  }

  render() {
    const { busy, outcome } = this.state;
    return [
      h(
        "div",
        { class: "heading" },
        h("h1", null, this.props.children),
        // A disabled button would lose the keyboard's focus.
        h(
          "button",
          { id: "flush", "aria-disabled": busy, onClick: () => busy || this.flush() },
          busy ? "Flushing…" : "Flush all now",
        ),
      ),
      outcome,
    ];
  }
}
