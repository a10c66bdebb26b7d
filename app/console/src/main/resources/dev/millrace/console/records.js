// The record browser: it pages from a time or a sequence number, or tails, and can put a test record.
import { Component, h } from "./preact.js";
import { address, getRecords, putRecord } from "./api.js";
import { bytes, exactTime, shardId } from "./format.js";
import { Empty, facts, Fold, link, problemNote } from "./parts.js";
import { payload, preview } from "./payload.js";
import { streamHeading } from "./stream.js";

const TAIL_MILLIS = 1000;
const MAX_TAILED = 200;

/** @param {{place: Place, query: URLSearchParams}} props */
export function RecordsPage({ place, query }) {
  return [
    streamHeading(place, "records"),
    seekForm(place, query),
    h("div", { class: "panel put" }, h(Fold, { summary: "Put a test record", content: () => h(PutForm, { place }) })),
    h(RecordList, { place, query }),
  ];
}

/** @param {SubmitEvent} event */
function fieldsOf(event) {
  event.preventDefault();
  const fields = new FormData(/** @type {HTMLFormElement} */ (event.target), event.submitter);
  return (/** @type {string} */ name) => String(fields.get(name) ?? "");
}

/** @param {Place} place @param {URLSearchParams} query */
function seekForm(place, query) {
  const from = query.get("from") ?? "";
  /** @param {SubmitEvent} event */
  const seek = (event) => {
    const field = fieldsOf(event);
    const millis = Date.parse(`${field("time")}Z`);
    location.hash = address("records", {
      ...place,
      shard: field("shard"),
      from: field("from") || (Number.isNaN(millis) ? "oldest" : String(millis)),
    });
  };
  return h(
    "form",
    { class: "toolbar", onSubmit: seek },
    h(
      "label",
      null,
      "Shard",
      h("input", { name: "shard", type: "number", min: 0, placeholder: "All", defaultValue: query.get("shard") ?? "" }),
    ),
    h(
      "label",
      null,
      "From (UTC)",
      h("input", {
        name: "time",
        type: "datetime-local",
        step: 1,
        defaultValue: /^\d{1,14}$/.test(from) ? new Date(Number(from)).toISOString().slice(0, 19) : "",
      }),
    ),
    h("button", null, "Seek"),
    h("button", { name: "from", value: "oldest" }, "Oldest"),
    h("button", { name: "from", value: "latest", "aria-pressed": from === "latest" }, "Tail"),
  );
}

/** @extends {Component<{place: Place, query: URLSearchParams}, {rows?: Row[], more?: boolean, skipped?: boolean, paused?: boolean, expired?: boolean, problem?: string, damage?: string[]}>} */
class RecordList extends Component {
  cursor = "";
  timer = 0;
  gone = false;
  tailing = this.props.query.get("from") === "latest";

  componentDidMount() {
    this.fetch();
  }

  componentWillUnmount() {
    this.gone = true;
    clearTimeout(this.timer);
  }

  async fetch() {
    const { place, query } = this.props;
    if (!this.state.paused) {
      try {
        this.take(
          await getRecords({
            ...place,
            cursor: this.cursor,
            shard: query.get("shard") ? shardId(Number(query.get("shard"))) : "",
            sequence: query.get("sequence") ?? "",
            from: query.get("from") ?? "oldest",
          }),
        );
      } catch (error) {
        this.setState({ problem: /** @type {Error} */ (error).message });
      }
    }
    if (this.tailing && !this.gone) {
      this.timer = setTimeout(() => this.fetch(), TAIL_MILLIS);
    }
  }

  /** A tail that has fallen behind starts again at the end, so it always shows the present. @param {RecordPage} page */
  take(page) {
    const { rows = [], damage = [] } = this.state;
    const skipped = this.tailing && page.more;
    const wanted = this.cursor === "" && this.props.query.get("sequence");
    this.cursor = skipped ? "" : page.cursor;
    this.setState({
      rows: this.tailing
        ? [...page.records.toReversed(), ...rows].slice(0, MAX_TAILED)
        : page.records.length > 0
          ? page.records
          : rows,
      expired: Boolean(wanted) && page.records[0]?.sequenceNumber !== wanted,
      more: page.more,
      skipped: skipped || this.state.skipped,
      problem: undefined,
      damage: [...new Set([...damage, ...page.damage])],
    });
  }

  render() {
    const { rows, more, skipped, paused, expired, problem, damage = [] } = this.state;
    const { query } = this.props;
    const wanted = query.get("sequence");
    return [
      problem && problemNote(problem),
      damage.map(problemNote),
      expired && problemNote("That record has expired. Any that follow it are below."),
      this.tailing &&
        rows &&
        h(
          "p",
          { class: "summary" },
          h("button", { onClick: () => this.setState({ paused: !paused }) }, paused ? "Resume" : "Pause"),
          `Newest first.${skipped ? " Records come faster than they can be shown, so some are left out." : ""}`,
        ),
      rows === undefined
        ? !problem && h("p", { class: "loading" }, "Loading…")
        : rows.length === 0
          ? h(Empty, { title: this.tailing ? "Waiting for new records…" : "There are no records from here on." })
          : h(
              "div",
              { class: "records panel" },
              h(
                "div",
                { class: "record titles", "aria-hidden": true },
                ["Arrived (UTC)", "Shard", "Partition key", "Size", "Data"].map((name) => h("span", null, name)),
              ),
              rows.map((row) => recordOf(row, row.sequenceNumber === wanted, Number(query.get("sub") ?? -1))),
            ),
      rows &&
        !this.tailing &&
        h("button", { class: "more", onClick: () => this.fetch() }, more ? "Next page" : "Look for newer records"),
    ];
  }
}

/** @param {Row} row @param {boolean} wanted @param {number} sub */
const recordOf = (row, wanted, sub) =>
  h(Fold, {
    key: row.sequenceNumber,
    open: wanted,
    summary: h(
      "span",
      { class: "record" },
      h("span", null, exactTime(row.arrivalMillis)),
      h("span", null, row.shard),
      h("code", null, row.key),
      h("span", null, bytes(row.data.bytes)),
      preview(row.data),
    ),
    content: () => [
      facts([
        ["Sequence number", h("code", null, row.sequenceNumber)],
        ["Partition key", row.key === "" ? "none" : h("code", null, row.key)],
      ]),
      payload(row.data, wanted ? sub : undefined),
    ],
  });

/** @extends {Component<{place: Place}, {outcome?: Children}>} */
class PutForm extends Component {
  /** @param {SubmitEvent} event */
  async put(event) {
    const field = fieldsOf(event);
    const { place } = this.props;
    const outcome = await putRecord(place, field("key"), field("data")).then(
      (stored) =>
        h(
          "p",
          { role: "status" },
          `Stored in ${stored.ShardId}. `,
          link(address("records", { ...place, sequence: stored.SequenceNumber }), "Show it"),
        ),
      (error) => problemNote(error.message),
    );
    this.setState({ outcome });
  }

  render() {
    return h(
      "form",
      { onSubmit: (/** @type {SubmitEvent} */ event) => this.put(event) },
      h("label", null, "Partition key", h("input", { name: "key", required: true, defaultValue: "test" })),
      h(
        "label",
        null,
        "Data",
        h("textarea", { name: "data", rows: 3, spellcheck: false, defaultValue: '{"hello": "world"}' }),
      ),
      h("p", { class: "hint" }, "It is a real record: every consumer and delivery of the stream gets it."),
      h("button", { class: "primary" }, "Put record"),
      this.state.outcome,
    );
  }
}
