// speedscope.mjs FILE: prints the rows of speedscope's table for the first profile in FILE, as [total, self, name].
import { withPage } from "./browser.mjs";

const viewer = `${import.meta.dirname}/../node_modules/speedscope/dist/release/index.html`;

await withPage({}, async (page, open) => {
	await open(viewer);
	await page.setInputFiles("input[type=file]", process.argv[2]);
	await page.waitForFunction(() => document.title !== "speedscope");
	await page.getByText("Sandwich").click();
	const rows = page.locator("tr:visible:has(td)");
	await rows.first().waitFor();
	return rows.evaluateAll((all) => all.map((row) => [...row.children].map((cell) => cell.textContent)));
});
