// What AWS would charge for the traffic that the server has metered.
import { h } from "./preact.js";
import { getCost } from "./api.js";
import { amount, dollars, duration, modeName } from "./format.js";
import { badge, Empty, Fold, live, meter, section, table } from "./parts.js";

export const CostPage = () => [h("h1", null, "Cost"), live(getCost, view, 5000)];

/** @param {Statement} statement */
function view({ ratesDate, regions }) {
  if (regions.length === 0) {
    return h(
      Empty,
      { title: "There is nothing to price yet." },
      h("p", null, "Streams are metered as soon as they exist. To price a workload that you only describe:"),
      h("pre", null, "millrace cost --records-per-second 1000 --record-size 1KB"),
    );
  }
  return [
    h(
      "p",
      { class: "summary" },
      `A month of 30 days on AWS, at the average traffic since the server started and the rates of ${ratesDate}.`,
    ),
    regions.map((region) => [
      region.streams.length > 0 && [
        section(
          `All streams in ${region.region}`,
          "Advantage's minimum is charged once for all of them",
          plans(region.allStreams),
        ),
        section(
          "Each stream",
          "As if it were alone in its account",
          table(`Streams in ${region.region}`, region.streams, [
            {
              name: "Stream",
              class: "bill",
              cell: (stream) =>
                h(Fold, {
                  summary: h(
                    "span",
                    { class: "priced" },
                    h("strong", null, stream.name),
                    h(
                      "span",
                      { class: "hint" },
                      `${modeName(stream.mode)}, metered for ${duration(1000 * stream.meteredSeconds)}`,
                    ),
                    stream.amongAll !== null && h("span", { class: "hint" }, `Among all streams: ${stream.amongAll}`),
                    stream.plans.map((bill) =>
                      h(
                        "span",
                        { class: `price ${standingOf(bill, stream.cheapest)}` },
                        h("small", null, bill.plan),
                        bill.objection === null
                          ? dollars(bill.dollars)
                          : h("s", { title: bill.objection }, dollars(bill.dollars)),
                      ),
                    ),
                  ),
                  content: () => plans(stream),
                }),
            },
          ]),
        ),
      ],
      region.firehoseStreams.length > 0 &&
        section(
          `Firehose streams in ${region.region}`,
          "",
          table(`Firehose streams in ${region.region}`, region.firehoseStreams, [
            {
              name: "Firehose stream",
              class: "bill",
              cell: ({ name, meteredSeconds, bill }) =>
                h(Fold, {
                  summary: h(
                    "span",
                    { class: "priced" },
                    h("strong", null, name),
                    h("span", { class: "hint" }, `Metered for ${duration(1000 * meteredSeconds)}`),
                    h("span", { class: "price" }, dollars(bill.dollars)),
                  ),
                  content: () => plans({ plans: [bill], cheapest: null }),
                }),
            },
          ]),
        ),
    ]),
  ];
}

/** @param {Bill} bill @param {string | null} cheapest */
const standingOf = (bill, cheapest) => (bill.plan === cheapest ? "cheapest" : bill.objection !== null ? "unfit" : "");

/** @param {Comparison} comparison */
function plans({ plans, cheapest }) {
  const most = Math.max(0.01, ...plans.map((bill) => bill.dollars));
  return h(
    "div",
    { class: "plans" },
    plans.map((bill) =>
      h(
        "article",
        { class: `panel ${standingOf(bill, cheapest)}` },
        h(
          "div",
          { class: "caption" },
          h("h3", null, bill.plan),
          bill.plan === cheapest && badge("good", "Cheapest"),
          bill.objection !== null && badge("plain", "Does not fit"),
        ),
        h("p", { class: "total" }, dollars(bill.dollars)),
        meter(bill.dollars / most),
        h(
          "dl",
          { class: "lines" },
          bill.lines.map((line) =>
            h(
              "div",
              null,
              h("dt", null, line.item, h("small", null, `${amount(line.quantity)} × $${line.rate} per ${line.unit}`)),
              h("dd", null, dollars(line.dollars)),
            ),
          ),
        ),
        bill.rounding >= 0.005 &&
          h("p", { class: "hint" }, `Of the total, ${dollars(bill.rounding)} pays for rounding records up.`),
        bill.objection !== null && h("p", { class: "hint" }, bill.objection),
      ),
    ),
  );
}
