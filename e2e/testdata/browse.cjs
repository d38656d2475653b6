// Walks the pages as a person would, and throws at the first thing that is wrong.
// Usage: node browse.cjs CHROMIUM ORIGIN
const assert = require("node:assert/strict");
const { chromium } = require("playwright-core");
const [executablePath, origin] = process.argv.slice(2);

async function walk(browser, options) {
  const page = await browser.newPage(options);
  const complaints = [];
  page.on("console", (m) => complaints.push(m.text())); // policy violations and failed loads
  page.on("request", (r) => r.url().startsWith(origin) || complaints.push(`outside request: ${r.url()}`));
  const arrive = async (heading) => {
    await page.getByRole("heading", { level: 1, name: heading }).waitFor();
    await page.waitForLoadState();
    assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), `${page.url()} scrolls sideways`);
  };

  await page.goto(origin);
  await arrive("Acme");
  await page.getByText(`${origin}/v1/mcp/canon`).waitFor();
  await page.getByRole("link", { name: "Connect an agent" }).click();
  await arrive("Connect to Acme");
  await page.getByRole("searchbox").fill("rollback");
  await page.keyboard.press("Enter");
  await arrive("Results for");
  await page.locator("main").getByRole("link", { name: "Deploy" }).first().click();
  await arrive("Deploy");
  assert.equal(await page.title(), "Deploy · Acme", "the page's script ran");
  assert.equal(await page.getByAltText("Flow").evaluate((img) => img.naturalWidth), 40);
  assert.deepEqual(complaints, []);
  return page.evaluate("getComputedStyle(document.body).backgroundColor");
}

async function main() {
  const browser = await chromium.launch({ executablePath });
  try {
    const light = await walk(browser, { colorScheme: "light" });
    const dark = await walk(browser, { colorScheme: "dark", viewport: { width: 360, height: 740 } });
    assert.notEqual(light, dark);
  } finally {
    await browser.close();
  }
}
main();
