// page.mjs FILE light|dark STEPS: opens our page, takes the steps (JSON: [[action, argument], ...]), and prints what
// a reader sees at first and after each step.
import { withPage } from "./browser.mjs";

const [file, colorScheme, steps] = process.argv.slice(2);

/** Runs in the page. Keeps on each canvas the text that it shows, with the colour of the box behind. */
function recordCanvasText() {
	const { prototype } = CanvasRenderingContext2D;
	const { fillText, fillRect, scale } = prototype;
	prototype.scale = function (...args) {
		this.canvas.labels = [];
		scale.apply(this, args);
	};
	prototype.fillRect = function (...args) {
		this.lastBox = { colour: this.fillStyle, width: args[2], dimmed: this.globalAlpha < 1 };
		fillRect.apply(this, args);
	};
	prototype.fillText = function (text, x, y) {
		(this.canvas.labels ??= []).push({ text, x, y, ...this.lastBox });
		fillText.call(this, text, x, y);
	};
}

/** Runs in the page. Keeps the rows that each chart is made from. */
function recordCharts() {
	let library;
	window.charts = [];
	const construct = (Chart, args) => {
		if (args[0].closest("#counters")) window.charts.push(args[1]);
		return new Chart(...args);
	};
	Object.defineProperty(window, "Dygraph", {
		get: () => library,
		set: (Chart) => {
			library = new Proxy(Chart, { construct });
		},
	});
}

/** Runs in the page. */
function look() {
	const all = (selector) => [...document.querySelectorAll(selector)].filter((each) => each.checkVisibility());
	const texts = (selector) => all(selector).map((each) => each.textContent);
	const parts = (selector) => all(selector).map((each) => [...each.childNodes].map((part) => part.textContent));
	return {
		text: document.body.innerText,
		background: getComputedStyle(document.documentElement).backgroundColor,
		tags: [...new Set([...document.querySelectorAll("body *")].map((each) => each.localName))],
		cards: parts("#cards li"),
		flame: document.querySelector("#flame-canvas").labels,
		focused: document.activeElement.localName === "button" ? document.activeElement.textContent : "",
		found: texts("#found")[0],
		tip: parts("#tip")[0],
		breakdowns: texts("#breakdowns button"),
		flags: document.querySelector("#heap-chart canvas")?.labels?.map(({ text }) => text),
		bands: parts("#heap-key li").map((line) => line.slice(1)),
		span: texts("#span")[0],
		counters: texts("#counters figcaption"),
		counterPeaks: window.charts.map((rows) => Math.max(...rows.map(([, value]) => value))),
		strips: texts("#strips .name"),
		stripsKey: texts("#strips-key .name"),
		table: all("tbody tr").map((row) => [...row.cells].map((cell) => cell.firstChild?.textContent ?? "")),
	};
}

await withPage({ colorScheme }, async (page, open) => {
	const box = async (name) => {
		const { x, y } = (await page.evaluate(look)).flame.find(({ text }) => text === name);
		return { position: { x, y } };
	};
	const actions = {
		press: (name) => page.getByRole("button", { name: new RegExp(`^${RegExp.escape(name)}\\b(?! change)`) }).click(),
		find: (text) => page.fill("#search", text),
		hover: async (name) => page.hover("#flame-canvas", await box(name)),
		zoom: async (name) => page.click("#flame-canvas", await box(name)),
		row: (index) => page.locator("tbody tr").nth(index).click(),
		scroll: (pixels) =>
			page.locator("#flame").evaluate((flame, top) => {
				flame.scrollTop = top;
				return new Promise((done) => flame.addEventListener("scroll", done));
			}, pixels),
		drag: async ([from, to]) => {
			const chart = page.locator("#heap-chart");
			await chart.dragTo(chart, { sourcePosition: { x: from, y: 100 }, targetPosition: { x: to, y: 100 } });
			await page.locator("#whole-run").waitFor();
		},
	};
	await page.addInitScript(recordCanvasText);
	await page.addInitScript(recordCharts);
	await open(file);
	const views = [await page.evaluate(look)];
	for (const [action, argument] of JSON.parse(steps)) {
		await actions[action](argument);
		views.push(await page.evaluate(look));
	}
	return views;
});
