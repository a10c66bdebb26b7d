// A record's data, which the server has decoded.
import { h } from "./preact.js";
import { bytes, count, counted } from "./format.js";
import { badge } from "./parts.js";

const PREVIEW_CHARS = 200;

/** Returns one line of it. @param {Payload} data */
export function preview(data) {
  const text =
    data.format === "aggregate"
      ? counted(data.count, "user record")
      : data.text.slice(0, 4 * PREVIEW_CHARS).replace(/\s+/g, " ");
  return h(
    "span",
    { class: "preview" },
    data.schema !== null && badge("plain", "Registry"),
    data.format === "aggregate" && badge("plain", "KPL"),
    data.format === "binary" && badge("plain", "Binary"),
    h("code", null, data.bytes === 0 ? "(empty)" : text.slice(0, PREVIEW_CHARS)),
  );
}

/** @param {Payload} data @param {number} [marked] the user record to point out @returns {Children} */
export function payload(data, marked) {
  if (data.format === "aggregate") {
    return [
      h(
        "ol",
        { class: "inner", start: 0 },
        data.inner.map((record, rank) =>
          h(
            "li",
            { class: rank === marked ? "marked" : undefined },
            h("p", { class: "hint" }, "Key ", h("code", null, record.key)),
            payload(record.data),
          ),
        ),
      ),
      data.cut &&
        h("p", { class: "hint" }, `The first ${count(data.inner.length)} of ${counted(data.count, "user record")}.`),
    ];
  }
  return [
    data.schema !== null && h("p", { class: "hint" }, `Schema: ${data.schema}`),
    h("pre", { class: `payload ${data.format}` }, data.text),
    data.cut && h("p", { class: "hint" }, `Only the start of ${bytes(data.bytes)} is shown.`),
  ];
}
