// One delivery: how it stands, why it is stuck, what it has written, and its dead letters.
import { h } from "./preact.js";
import { address, getDeliveries, getLetters } from "./api.js";
import { deliveryBadge, destinationOf, FlushHeading, freshnessOf, KINDS, sourceOf } from "./deliveries.js";
import { bytes, count, counted, duration, time } from "./format.js";
import { Empty, facts, Fold, link, live, NOTHING, problemNote, section, table } from "./parts.js";
import { payload, preview } from "./payload.js";

/** @param {{id: string}} props */
export const DeliveryPage = ({ id }) =>
  live(
    () => getDeliveries(id),
    ({ deliveries }) => deliveries.map(view),
  );

/** @param {Delivery} delivery */
function view(delivery) {
  const isTrigger = delivery.kind === "trigger";
  const { trouble } = delivery;
  return [
    h(
      FlushHeading,
      null,
      isTrigger ? link("#/consumers", "Consumers") : link("#/deliveries", "Deliveries"),
      h("span", { class: "slash" }, " / "),
      isTrigger ? delivery.target : delivery.name,
    ),
    h(
      "p",
      { class: "summary" },
      deliveryBadge(delivery),
      h(
        "span",
        null,
        `${KINDS[delivery.kind]} in ${delivery.region}, from `,
        sourceOf(delivery),
        ` to ${destinationOf(delivery)}`,
      ),
    ),
    trouble &&
      (trouble.lasts
        ? problemNote(`${trouble.reason} (${time(trouble.millis)} UTC)`)
        : h(
            "p",
            { class: "notice" },
            `It has recovered from its last error, at ${time(trouble.millis)} UTC: ${trouble.reason}`,
          )),
    h(
      "div",
      { class: "panel tiles" },
      facts([
        [isTrigger ? "Lag" : "Freshness", freshnessOf(delivery)],
        ["Buffers for up to", duration(delivery.waitMillis)],
        ["Delivered", isTrigger ? NOTHING : count(delivery.deliveredRecords)],
        ["Dead letters", isTrigger ? NOTHING : count(delivery.failedRecords)],
        ["Expired undelivered", count(delivery.expiredRecords)],
        ["Failed attempts", count(trouble?.failedSteps ?? 0)],
      ]),
    ),
    !isTrigger && [
      section("Dead letters", "The latest objects of errors, since the server started", deadLetters(delivery)),
      section("Recent output", "The latest objects and snapshots, since the server started", output(delivery)),
    ],
  ];
}

/** @param {Delivery} delivery */
function output(delivery) {
  if (delivery.products.length === 0) {
    return h(Empty, {
      title:
        delivery.deliveredRecords > 0
          ? "Its destination takes no objects, or you may not list them."
          : "Nothing has been written yet.",
    });
  }
  return table("Recent output", delivery.products, [
    { name: "Written (UTC)", cell: (product) => time(product.millis) },
    {
      name: "Object or snapshot",
      class: "wide",
      cell: (product) =>
        h(
          "code",
          null,
          product.kind === "SNAPSHOT"
            ? `${product.place}, snapshot ${product.detail}, ${counted(product.records, "row")}`
            : product.place,
        ),
    },
    { name: "Size", class: "number", cell: (product) => bytes(product.bytes) },
  ]);
}

/** @param {Delivery} delivery */
function deadLetters(delivery) {
  if (delivery.errors.length === 0) {
    return h(Empty, {
      title: delivery.failedRecords > 0 ? "You may not list the bucket that has them." : "No record has been refused.",
    });
  }
  return h(
    "div",
    { class: "panel records" },
    delivery.errors.map((object) =>
      h(Fold, {
        key: object.place,
        summary: h(
          "span",
          { class: "letters" },
          h("span", null, time(object.millis)),
          h("strong", null, object.detail),
          h("span", null, counted(object.records, "record")),
        ),
        content: () => [
          h("p", { class: "hint" }, h("code", null, object.place)),
          live(
            () => getLetters(delivery.id, object.place),
            (page) => letters(delivery, page),
            0,
          ),
        ],
      }),
    ),
  );
}

/** @param {Delivery} delivery @param {Letters} page */
const letters = (delivery, page) => [
  table("Letters", page.letters, [
    { name: "Error", cell: (letter) => letter.code },
    { name: "Why", class: "wide", cell: (letter) => letter.message },
    { name: "Record", class: "sample", cell: (letter) => recordOf(delivery, letter) },
  ]),
  page.more && h("p", { class: "hint" }, "The object has more."),
];

/** A channel's letter names its record, and Firehose's holds it. @param {Delivery} delivery @param {Letter} letter */
function recordOf({ region, stream }, { data, sequenceNumber, subSequenceNumber }) {
  if (data !== null) {
    return h(Fold, { summary: preview(data), content: () => payload(data) });
  }
  return stream === null || sequenceNumber === null
    ? NOTHING
    : link(
        address("records", { region, stream, sequence: sequenceNumber, sub: String(subSequenceNumber ?? -1) }),
        "Show the record",
      );
}
