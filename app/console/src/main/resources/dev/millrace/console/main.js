// The frame of every page, and the choice of page by the address. Nothing in the console builds markup from text.
import { h, render } from "./preact.js";
import { ConsumersPage } from "./consumers.js";
import { CostPage } from "./cost.js";
import { DeliveriesPage } from "./deliveries.js";
import { DeliveryPage } from "./delivery.js";
import { Empty } from "./parts.js";
import { RecordsPage } from "./records.js";
import { StreamPage } from "./stream.js";
import { StreamsPage } from "./streams.js";

const SECTIONS = ["Streams", "Consumers", "Deliveries", "Cost"];
const THEMES = ["system", "light", "dark"];

/** @param {string} path @param {URLSearchParams} query */
function pageAt(path, query) {
  const place = { region: query.get("region") ?? "", stream: query.get("stream") ?? "" };
  switch (path) {
    case "":
    case "streams":
      return { section: "Streams", title: "Streams", body: h(StreamsPage, null) };
    case "stream":
      return { section: "Streams", title: place.stream, body: h(StreamPage, { place }) };
    case "records":
      return { section: "Streams", title: `Records of ${place.stream}`, body: h(RecordsPage, { place, query }) };
    case "consumers":
      return { section: "Consumers", title: "Consumers", body: h(ConsumersPage, null) };
    case "deliveries":
      return { section: "Deliveries", title: "Deliveries", body: h(DeliveriesPage, null) };
    case "delivery":
      return { section: "Deliveries", title: "Delivery", body: h(DeliveryPage, { id: query.get("id") ?? "" }) };
    case "cost":
      return { section: "Cost", title: "Cost", body: h(CostPage, null) };
    default:
      return { section: "", title: "Not found", body: h(Empty, { title: "There is no such page." }) };
  }
}

function show() {
  const [path = "", query] = location.hash.replace(/^#\/?/, "").split("?");
  const page = pageAt(path, new URLSearchParams(query));
  const theme = localStorage.getItem("millrace-theme") ?? "system";
  document.title = `${page.title} · Millrace`;
  document.documentElement.dataset.theme = theme;
  render(
    [
      h("button", { class: "skip", onClick: focusPage }, "Skip to the page"),
      h(
        "header",
        null,
        h(
          "a",
          { class: "brand", href: "#/" },
          h(
            "svg",
            { viewBox: "0 0 24 24", "aria-hidden": true },
            h("path", { d: "M2 6q5-4 10 0t10 0M2 12q5-4 10 0t10 0M2 18q5-4 10 0t10 0" }),
          ),
          "Millrace",
        ),
        h(
          "nav",
          { "aria-label": "Sections" },
          SECTIONS.map((name) =>
            h(
              "a",
              { href: `#/${name.toLowerCase()}`, "aria-current": name === page.section ? "page" : undefined },
              name,
            ),
          ),
        ),
        h("button", { class: "quiet", id: "theme", onClick: () => switchFrom(theme) }, `Theme: ${theme}`),
      ),
      // The key gives each address a fresh page, with none of the last one's data.
      h("main", { key: location.hash, tabIndex: -1 }, page.body),
    ],
    document.body,
  );
}

/** @param {string} theme */
function switchFrom(theme) {
  localStorage.setItem("millrace-theme", THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length] ?? "system");
  show();
}

function focusPage() {
  document.querySelector("main")?.focus({ preventScroll: true });
}

addEventListener("hashchange", () => {
  show();
  focusPage();
});
addEventListener("keydown", (event) => {
  const filter = document.getElementById("filter");
  if (event.key === "/" && filter && !document.activeElement?.matches("input, textarea, select")) {
    event.preventDefault();
    filter.focus();
  }
});
document.body.replaceChildren();
show();
