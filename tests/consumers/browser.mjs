// Headless Chromium for local files. Whatever goes wrong in the page, or reaches for the network, fails the script.
import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

/**
 * Prints what `use` returns, as JSON.
 * @param {import("playwright-core").BrowserContextOptions} options
 * @param {(page: import("playwright-core").Page, open: (path: string) => Promise<unknown>) => Promise<unknown>} use
 */
export async function withPage(options, use) {
	await using browser = await chromium.launch({
		executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
		args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
	});
	/** @param {string} message */
	const fail = (message) => {
		console.error(message);
		process.exitCode = 1;
	};
	const page = await browser.newPage({ viewport: { width: 1280, height: 900 }, offline: true, ...options });
	page.setDefaultTimeout(120_000);
	page.on("pageerror", (error) => fail(error.stack ?? error.message));
	page.on("request", (request) => /^(file|data|blob):/.test(request.url()) || fail(`asked for ${request.url()}`));
	page.on("dialog", (dialog) => {
		fail(`alert: ${dialog.message()}`);
		page.close();
	});
	console.log(JSON.stringify(await use(page, (path) => page.goto(pathToFileURL(path).href))));
}
