// The pieces that all pages are made of.
import { Component, h } from "./preact.js";
import { count } from "./format.js";

const PAGE_ROWS = 100;

/**
 * Shows what `load` gives, again and again unless `every` is 0. After a failure, the last good view stays.
 * @template T
 * @extends {Component<{load: () => Promise<T>, every: number, view: (data: T) => Children}, {data?: T, problem?: string}>}
 */
class Loader extends Component {
  timer = 0;
  gone = false;

  componentDidMount() {
    this.refresh();
  }

  componentWillUnmount() {
    this.gone = true;
    clearTimeout(this.timer);
  }

  async refresh() {
    if (!document.hidden || this.state.data === undefined) {
      await this.props.load().then(
        (data) => this.setState({ data, problem: undefined }),
        (error) => this.setState({ problem: error.message }),
      );
    }
    if (!this.gone && this.props.every > 0) {
      this.timer = setTimeout(() => this.refresh(), this.props.every);
    }
  }

  render() {
    const { data, problem } = this.state;
    return [
      problem && problemNote(problem + (data === undefined ? "" : " What follows may be out of date.")),
      data === undefined ? !problem && h("p", { class: "loading" }, "Loading…") : this.props.view(data),
    ];
  }
}

/** @template T @param {() => Promise<T>} load @param {(data: T) => Children} view @returns {Children} */
export const live = (load, view, every = 2000) => h(/** @type {typeof Loader<T>} */ (Loader), { load, view, every });

/**
 * @template T
 * @typedef {{name: string, cell: (row: T) => Children, class?: string}} Column
 */

/**
 * A table that shows a hundred rows at first. With `textOf`, it has a filter.
 * @template T
 * @extends {Component<{label: string, columns: Column<T>[], rows: T[], textOf?: (row: T) => string}, {filter: string, shown: number}>}
 */
class Rows extends Component {
  state = { filter: "", shown: PAGE_ROWS };

  render() {
    const { label, columns, rows, textOf } = this.props;
    const { filter, shown } = this.state;
    const matching = rows.filter((row) => !textOf || textOf(row).toLowerCase().includes(filter.trim().toLowerCase()));
    return [
      textOf &&
        h("input", {
          id: "filter",
          type: "search",
          placeholder: "Filter  ( / )",
          "aria-label": `Filter ${label}`,
          value: filter,
          onInput: (/** @type {Event} */ event) =>
            this.setState({ filter: /** @type {HTMLInputElement} */ (event.target).value }),
        }),
      h(
        "div",
        { class: "table" },
        h(
          "table",
          { "aria-label": label },
          h(
            "thead",
            null,
            h(
              "tr",
              null,
              columns.map((column) => h("th", { scope: "col", class: column.class }, column.name)),
            ),
          ),
          h(
            "tbody",
            null,
            matching.slice(0, shown).map((row) =>
              h(
                "tr",
                null,
                columns.map((column) => h("td", { class: column.class }, column.cell(row))),
              ),
            ),
          ),
        ),
      ),
      matching.length === 0 && h("p", { class: "hint" }, "Nothing matches the filter."),
      matching.length > shown &&
        h(
          "button",
          { class: "more", onClick: () => this.setState({ shown: shown + PAGE_ROWS }) },
          `Show more (${count(matching.length - shown)} left)`,
        ),
    ];
  }
}

/** @template T @param {string} label @param {T[]} rows @param {Column<T>[]} columns @param {(row: T) => string} [textOf] @returns {Children} */
export const table = (label, rows, columns, textOf) =>
  h(/** @type {typeof Rows<T>} */ (Rows), { label, rows, columns, textOf });

/**
 * A disclosure whose content is made only while it is open.
 * @extends {Component<{summary: Children, content: () => Children, open?: boolean}, {open?: boolean}>}
 */
export class Fold extends Component {
  render() {
    const open = this.state.open ?? this.props.open ?? false;
    return h(
      "details",
      {
        open,
        onToggle: (/** @type {Event} */ event) =>
          this.setState({ open: /** @type {HTMLDetailsElement} */ (event.target).open }),
      },
      h("summary", null, this.props.summary),
      open && h("div", { class: "folded" }, this.props.content()),
    );
  }
}

/** @param {{title: string, children?: Children}} props */
export const Empty = ({ title, children }) =>
  h("div", { class: "empty" }, h("p", null, h("strong", null, title)), children);

/** @param {string} text */
export const problemNote = (text) => h("p", { class: "problem", role: "alert" }, text);

/** @param {"good" | "warn" | "bad" | "plain"} tone @param {string} text */
export const badge = (tone, text) => h("span", { class: `badge ${tone}` }, text);

/** @param {string} title @param {string} hint @param {Children[]} content */
export const section = (title, hint, ...content) =>
  h(
    "section",
    { "aria-label": title },
    h("div", { class: "caption" }, h("h2", null, title), h("p", { class: "hint" }, hint)),
    ...content,
  );

/** @param {[string, Children][]} pairs */
export const facts = (pairs) =>
  h(
    "dl",
    { class: "facts" },
    pairs.map(([name, value]) => h("div", null, h("dt", null, name), h("dd", null, value))),
  );

/** @param {string} href @param {Children} text */
export const link = (href, text) => h("a", { href }, text);

/** @param {number} share from 0 to 1 @param {string} [tone] */
export const meter = (share, tone = "") =>
  h(
    "span",
    { class: `meter ${tone}`, "aria-hidden": true },
    h("span", { style: { width: `${100 * Math.min(1, share)}%` } }),
  );

export const NOTHING = "–";
