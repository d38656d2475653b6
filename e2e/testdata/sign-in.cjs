// Signs in on oidc-provider's own pages as a person would, and prints the last heading.
// Usage: node sign-in.cjs CHROMIUM URL
const { chromium } = require("playwright-core");
const [executablePath, url] = process.argv.slice(2);

(async () => {
  const browser = await chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-component-update"] });
  const page = await browser.newPage();
  await page.route(/^https:/, (route) => route.abort()); // the provider's web fonts
  await page.goto(url);
  if (url.includes("user_code")) await page.getByRole("button", { name: "Continue" }).click();
  await page.fill("[name=login]", "engineering");
  await page.fill("[name=password]", "made-up");
  await page.getByRole("button", { name: "Sign-in" }).click();
  await page.getByRole("button", { name: "Continue" }).click();
  console.log(await page.getByRole("heading", { name: /Signed in|Success/ }).textContent());
  await browser.close();
})();
