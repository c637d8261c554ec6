// Tests the report in Chromium. It needs the installed R package, and pdftotext from Poppler.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempDisposableSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const directory = mkdtempDisposableSync(join(tmpdir(), "zipgm-report-"));
after(() => directory.remove());
execFileSync("Rscript", [join(import.meta.dirname, "write-fixture.R"), directory.path]);
/** @type {{tests: Record<string, any>[], edges: Record<string, any>[]}} */
const results = JSON.parse(readFileSync(join(directory.path, "results.json"), "utf8"));
const discoveries = results.tests.filter((row) => row["q_value"] <= 0.1);
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
});
after(() => browser.close());

/**
 * Open the report, and fail the test on any script error, alert or request for another file.
 * @param {import("node:test").TestContext} context
 * @param {number} width
 */
async function openReport(context, width = 1200) {
  const page = await browser.newPage({ viewport: { width, height: 844 }, offline: true });
  const url = pathToFileURL(join(directory.path, "report.html")).href;
  /** @type {string[]} */
  const problems = [];
  page.on("pageerror", (error) => problems.push(error.message));
  page.on("console", (message) => message.type() === "error" && problems.push(message.text()));
  page.on("dialog", (dialog) => problems.push(dialog.message()) && dialog.dismiss());
  page.on("request", (request) => request.url() !== url && problems.push(request.url()));
  page.setDefaultTimeout(10_000);
  context.after(async () => {
    await page.close();
    assert.deepEqual(problems, []);
  });
  await page.goto(url);
  return page;
}

/**
 * Search a table, and wait for the first row to contain the expected text.
 * @param {import("playwright-core").Locator} table
 * @param {string} query
 * @param {string} expected
 */
async function searchTable(table, query, expected = query) {
  await table.getByRole("searchbox").fill(query);
  await table.getByText("filtered from").waitFor();
  const row = table.locator("tbody tr").first().filter({ hasText: expected });
  await row.waitFor();
  return row;
}

/**
 * Download a table, and parse it with R's reader.
 * @param {import("playwright-core").Locator} table
 * @returns {Promise<Record<string, any>[]>}
 */
async function downloadTable(table) {
  const download = table.page().waitForEvent("download");
  await table.getByRole("button", { name: "Download" }).click();
  const script = `cat(jsonlite::toJSON(digits = NA, read.csv(
    commandArgs(TRUE), fileEncoding = "UTF-8-BOM", colClasses = c(taxon = "character"))))`;
  const file = await (await download).path();
  return JSON.parse(execFileSync("Rscript", ["-e", script, file], { encoding: "utf8" }));
}

test("the summary names each discovery under its class, as text", async (context) => {
  const page = await openReport(context);
  const list = page.locator(".taxon-lists > div", {
    hasText: "Higher in <b>ibd</b> than in healthy",
  });
  const expected = discoveries.filter((row) => row["effect_size"] > 0).map((row) => row["taxon"]);
  assert.deepEqual(await list.getByRole("button").allTextContents(), expected.slice(0, 6));
  await (await searchTable(page.locator("#taxa-table"), "onerror")).getByRole("button").click();
  await page.getByRole("dialog").getByRole("heading", { name: "<img src=x" }).waitFor();
  assert.equal(await page.locator("img:not(figure img), main b, b b").count(), 0);
  await page.getByRole("button", { name: "Close" }).click();
  await page.getByRole("link", { name: "Methods" }).click();
  assert.ok(await page.evaluate(() => window.scrollY > 3000));
});

test("a row that was searched for shows its data, effect and neighbours", async (context) => {
  const page = await openReport(context);
  const { from, to } =
    results.edges.find((edge) => /^[A-Za-z]+$/.test(edge["from"] + edge["to"])) ?? {};
  const row = await searchTable(page.locator("#taxa-table"), from.toLowerCase(), from);
  await row.locator("td").nth(2).click();
  const dialog = page.getByRole("dialog");
  const expected = results.tests.find((candidate) => candidate["taxon"] === from) ?? {};
  const text = await dialog.innerText();
  assert.ok(text.includes(`Effect size ${expected["effect_size"].toFixed(2)}`));
  assert.match(
    text,
    new RegExp(`healthy: present in ${Math.round(100 * expected["prevalence_baseline"])} of 100`),
  );
  assert.equal(await dialog.locator("svg").count(), 2);
  await dialog.getByRole("button", { name: to, exact: true }).click();
  await dialog.getByRole("heading", { name: to, exact: true }).waitFor();
  await page.keyboard.press("Escape");
  assert.equal(await dialog.count(), 0);
});

test("a search for a taxon that was filtered out gives the reason", async (context) => {
  const page = await openReport(context);
  await searchTable(
    page.locator("#edges-table"),
    "Rara_avis",
    "Not included in the network: in under 10%",
  );
  await searchTable(page.locator("#taxa-table"), "rara avis", "not tested: in under 10%");
});

test("a download has the sorted rows, both classes and unchanged identifiers", async (context) => {
  const table = (await openReport(context)).locator("#taxa-table");
  await table.getByText("log2 fold change, <b>ibd</b> against healthy").click();
  const rows = await downloadTable(table);
  const expected = results.tests.toSorted(
    (first, second) => (first["estimate"] ?? Infinity) - (second["estimate"] ?? Infinity),
  );
  assert.deepEqual(
    rows.map((row) => row["taxon"]),
    expected.map((row) => row["taxon"].replace(/^=/, "'=")),
  );
  for (const name of ["level", "baseline", "absent_in_class"]) {
    assert.equal(rows[0]?.[name], expected[0]?.[name]);
  }
  assert.ok(Math.abs(rows[0]?.["log2_fold_change"] / expected[0]?.["estimate"] - 1) < 1e-6);
  await searchTable(table, "332608");
  assert.deepEqual(
    (await downloadTable(table)).map((row) => row["taxon"]),
    ["332608"],
  );
});

test("an A4 printout has every significant row and column, whatever was searched", async (context) => {
  const page = await openReport(context);
  await searchTable(page.locator("#taxa-table"), "332608");
  const path = join(directory.path, "report.pdf");
  await page.pdf({ path, preferCSSPageSize: true });
  const text = execFileSync("pdftotext", ["-layout", path, "-"], { encoding: "utf8" });
  assert.ok(results.edges.length > 15);
  assert.equal(
    text.match(/(positive|negative) (co-\w+|mixed) +-?[01]\.\d\d +[\d.e-]+$/gm)?.length,
    results.edges.length,
  );
  // The last column of each row of taxa is complete.
  assert.equal(text.match(/\d+% +\d+% +[\d.e-]+$/gm)?.length, discoveries.length);
  await page.setViewportSize({ width: 680, height: 1000 });
  await page.emulateMedia({ media: "print" });
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 680);
});

test("at 390 px the figures are drawn narrow, and a taxon's name stays in view", async (context) => {
  const page = await openReport(context, 390);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
  // A 7 pt label of a figure that was drawn 3.8 inches wide is then 9 px high.
  const pixelWidths = await page
    .locator("figure img")
    .evaluateAll((images) =>
      images.map((image) => /** @type {HTMLImageElement} */ (image).naturalWidth),
    );
  assert.ok(pixelWidths.length >= 8);
  assert.ok(pixelWidths.every((pixelWidth) => pixelWidth <= 3.8 * 220));
  const scroller = page.locator("#taxa-table .scroll");
  assert.ok(
    await scroller.evaluate((element) => (element.scrollBy(2000, 0), element.scrollLeft > 100)),
  );
  const box = await scroller.locator("tbody button").first().boundingBox();
  assert.ok(box && box.x >= 0 && box.x + box.width < 200);
});
