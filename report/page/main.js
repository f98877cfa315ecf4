// Fills the page from its data, and connects the controls to the views.
"use strict";

/** The flame graph and the table, which share a metric and a search. */
class StackViews {
	/**
	 * @param {PageData} data
	 * @param {Palette} palette
	 */
	constructor(data, palette) {
		const first = Math.max(0, data.metrics.findIndex(({ name }) => name === data.metric));
		this.tree = new CallTree(data);
		this.costs = new Costs(this.tree, data.metrics[first]);
		this.inverted = false;
		this.search = /** @type {HTMLInputElement} */ (byId("search"));
		this.flame = new FlameGraph(palette, new CalleeBox(this.costs));
		this.table = new FunctionTable((centre) => this.pick(centre));
		this.connect(data, first);
		this.showFlame();
		this.showMatches();
	}

	/**
	 * @param {PageData} data
	 * @param {number} first
	 */
	connect({ metrics, base }, first) {
		choice(byId("metrics"), metrics.map(metricTitle), first, (index) => {
			this.costs = new Costs(this.tree, metrics[index]);
			this.showFlame();
			this.showMatches();
		});
		choice(byId("direction"), ["Top down", "Inverted"], 0, (index) => {
			this.inverted = index === 1;
			this.showFlame();
		});
		choice(byId("side"), ["Widths now", "Widths before"], 0, (index) => {
			this.flame.side = index ? "before" : "after";
			this.showFlame();
		});
		byId("side").hidden = !base;
		this.search.addEventListener("input", () => this.showMatches());
		addEventListener("keydown", (event) => {
			if (event.key === "Escape") this.flame.zoom(this.flame.root);
			if (event.key !== "/" || event.target === this.search || event.ctrlKey || event.metaKey) return;
			event.preventDefault();
			this.search.focus();
		});
	}

	showFlame() {
		this.flame.show(this.inverted ? new CallerBox(this.costs) : new CalleeBox(this.costs));
	}

	/** The text is not a pattern, since C++ names are full of punctuation. In quotes, it is a whole name. */
	matches() {
		const { name, module } = this.tree.centres;
		const text = this.search.value.trim();
		const lower = text.toLowerCase();
		if (!text) return null;
		if (/^".+"$/.test(text)) return Uint8Array.from(name, (each) => Number(each === text.slice(1, -1)));
		return Uint8Array.from(name, (each, i) => Number(`${each}\n${module[i]}`.toLowerCase().includes(lower)));
	}

	showMatches() {
		const matches = this.matches();
		const { metric } = this.costs;
		const cost = matches ? this.costs.under(matches) : 0;
		byId("found").textContent = matches && formatCost(cost, metric);
		byId("table-metric").textContent = metricTitle(metric) + describeAccuracy(metric);
		this.flame.matches = matches;
		this.flame.draw();
		this.table.show(this.costs, matches);
	}

	/** @param {number} centre */
	pick(centre) {
		const quoted = `"${this.tree.centres.name[centre]}"`;
		this.search.value = this.search.value === quoted ? "" : quoted;
		this.showMatches();
		byId("stacks").scrollIntoView({ block: "nearest" });
	}
}

/**
 * @param {PageData} data
 * @param {Palette} palette
 */
function showHistory({ run, history, timeline }, palette) {
	const axis = new TimeAxis(history);
	const canChart = Chart !== undefined;
	const hasHeap = canChart && history.breakdowns.some(({ bands }) => bands.length);
	const counters = history.counters.filter(({ values }) => canChart && values.some((value) => value > 1));
	byId("no-charts").hidden = canChart;
	byId("heap").hidden = !hasHeap;
	byId("threads").hidden = !timeline;
	if (hasHeap) axis.charts.push(new HeapChart(axis, palette));
	if (timeline) axis.charts.push(new ThreadStrips(axis, palette, timeline));
	// Several processes' censuses are moved onto one grid, so only long steps give true rates.
	const steps = run.processes > 1 ? 25 : Math.min(2 * history.times.length, 200);
	for (const counter of counters) axis.charts.push(new CounterChart(axis, counter, steps));
	addEventListener("resize", () => axis.draw());
	axis.zoom(...axis.whole);
	return axis;
}

function main() {
	/** @type {PageData} */
	const data = JSON.parse(byId("data").textContent ?? "");
	const palette = new Palette(data);
	showSummary(data);
	const stacks = new StackViews(data, palette);
	const axis = showHistory(data, palette);
	onThemeChange(() => {
		palette.theme = readTheme();
		stacks.flame.draw();
		axis.draw();
	});
}

main();
