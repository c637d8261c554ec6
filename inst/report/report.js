// Passes the report's tables to DataTables, downloads their rows, and shows a taxon's details.
// All HTML is written and escaped by R.
"use strict";

/** @type {Promise<string[]> | undefined} */
let taxonDetails;

/**
 * Build a comparator of numbers that sorts empty cells last in either direction.
 * @param {1 | -1} direction
 * @returns {(first: string, second: string) => number}
 */
function buildNumberComparator(direction) {
  return (first, second) =>
    Number(first === "") - Number(second === "") || direction * (Number(first) - Number(second));
}

/**
 * Read the array that `encode_strings()` in R compressed into an element's `data-strings`.
 * @param {HTMLElement} element
 * @returns {Promise<string[]>}
 */
async function readStrings(element) {
  const { body } = await fetch(element.dataset["strings"] ?? "");
  return new Response(body?.pipeThrough(new DecompressionStream("deflate"))).json();
}

/**
 * Download the rows that match a table's search, in their current order.
 * @param {HTMLElement} container
 * @param {import("datatables.net").Api} table
 */
async function downloadRows(container, table) {
  const [header, ...records] = await readStrings(container);
  const indexes = table.rows({ search: "applied" }).indexes().toArray();
  // A row that only gives the reason for a taxon's absence has no record.
  const lines = [header, ...indexes.flatMap((index) => records[index] ?? [])];
  const link = document.createElement("a");
  // The byte order mark tells Excel that the text is UTF-8.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  link.href = URL.createObjectURL(file);
  link.download = container.dataset["file"] ?? "table.csv";
  link.click();
}

/** @param {HTMLElement} container */
function initialiseTable(container) {
  const element = container.querySelector("table");
  if (!element) return;
  const table = new DataTable(element, {
    order: [],
    autoWidth: false,
    pageLength: 15,
    lengthMenu: [15, 50, 200, 1000],
  });
  // Only the table scrolls sideways, and not its controls.
  const scroller = document.createElement("div");
  scroller.className = "scroll";
  element.replaceWith(scroller);
  scroller.append(element);
  const button = document.createElement("button");
  button.className = "download";
  button.textContent = "Download these rows as CSV";
  button.addEventListener("click", () => downloadRows(container, table));
  container.append(button);
}

/**
 * Show the details of the taxon that was clicked, or of the first taxon of the clicked row.
 * @param {MouseEvent} event
 */
async function showTaxonDetails({ target }) {
  if (!(target instanceof Element)) return;
  const button =
    target.closest("[data-taxon]") ?? target.closest("tr")?.querySelector("[data-taxon]");
  const dialog = document.querySelector("dialog");
  const content = document.getElementById("details");
  if (!button || !dialog || !content) return;
  taxonDetails ??= readStrings(content);
  content.innerHTML = (await taxonDetails)[Number(button.getAttribute("data-taxon")) - 1] ?? "";
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

Object.assign(DataTable.ext.type.order, {
  "optional-number-asc": buildNumberComparator(1),
  "optional-number-desc": buildNumberComparator(-1),
});
for (const container of document.querySelectorAll("[data-file]")) {
  if (container instanceof HTMLElement) initialiseTable(container);
}
document.addEventListener("click", showTaxonDetails);
