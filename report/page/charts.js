// Charts over time, drawn by dygraphs on one shared time axis. The library writes its labels as markup, so it is
// given numbers alone; names go into our own key and onto the canvas.
"use strict";

/** @typedef {import("dygraphs").default} Graph */

/** @type {typeof import("dygraphs").default} undefined if the library was missing at build time */
const Chart = Reflect.get(window, "Dygraph");

const Y_LABEL_PX = 66; // page.css indents the threads' strips to match

/** The span of the run that every chart shows. */
class TimeAxis {
	/** @param {RunHistory} history */
	constructor(history) {
		this.history = history;
		/** @type {[number, number]} */
		this.whole = [history.from, Math.max(history.from + 1, history.times[history.times.length - 1])];
		/** @type {number[]} */
		this.span = this.whole;
		/** @type {{draw(): void}[]} */
		this.charts = [];
		byId("whole-run").addEventListener("click", () => this.zoom(...this.whole));
	}

	/**
	 * @param {number} from
	 * @param {number} to
	 */
	zoom(from, to) {
		const whole = from <= Math.max(this.whole[0], this.history.times[0]) && to >= this.whole[1];
		// Rounded outwards, since the options must not be equal.
		const [first, last] = [Math.floor(from / 1e6), Math.ceil(to / 1e6)].map((ms) => (ms / 1e3).toFixed(3));
		this.span = whole ? this.whole : [from, to];
		byId("whole-run").hidden = whole;
		byId("span").textContent = whole ? "drag to zoom" : `--from=${first} --to=${last}`;
		this.draw();
	}

	draw() {
		for (const chart of this.charts) chart.draw();
	}

	/**
	 * @param {Unit} unit
	 * @returns {import("dygraphs").dygraphs.Options}
	 */
	options(unit) {
		const seconds = this.whole[1] >= 1e9;
		return {
			dateWindow: [this.span[0], this.span[1]],
			// Zooming replaces the graph, which must first finish with the event.
			zoomCallback: (from, to) => setTimeout(() => this.zoom(from, to)),
			legend: "never",
			includeZero: true,
			fillGraph: true,
			rightGap: 0,
			axisLabelFontSize: 11,
			axisLineColor: themeColour("line"),
			gridLineColor: themeColour("line"),
			gridLineWidth: 1,
			highlightCircleSize: 2,
			axes: {
				x: {
					drawGrid: false,
					axisLabelFormatter: (time) => (seconds ? `${Number(time) / 1e9} s` : `${Number(time) / 1e6} ms`),
				},
				y: {
					axisLabelWidth: Y_LABEL_PX,
					axisLabelFormatter: (value) => (value ? formatValue(Number(value), unit) : ""),
				},
			},
		};
	}
}

/** The live heap as stacked bands, the largest at the bottom, with the peak and the program's marks. */
class HeapChart {
	/**
	 * @param {TimeAxis} axis
	 * @param {Palette} palette
	 */
	constructor(axis, palette) {
		const { breakdowns, breakdown, level } = axis.history;
		const names = breakdowns.map(({ name }) => name);
		const first = Math.max(0, names.indexOf(breakdown));
		this.axis = axis;
		this.palette = palette;
		this.breakdown = breakdowns[first];
		/** @type {Graph | null} */
		this.graph = null;
		byId("level").textContent = level;
		choice(byId("breakdowns"), names, first, (index) => {
			this.breakdown = breakdowns[index];
			this.draw();
		});
	}

	get bands() {
		return this.breakdown.bands;
	}

	/** @param {number} band */
	colour(band) {
		return this.palette.band(this.bands[band].other ? -1 : band);
	}

	/** @param {number} moment */
	total(moment) {
		return this.bands.reduce((sum, { values }) => sum + values[moment], 0);
	}

	draw() {
		const { times, peakMoment } = this.axis.history;
		// Retainers are known only at exit.
		const usualMoment = this.breakdown.name === "retainer" ? times.length - 1 : peakMoment;
		const topFirst = [...this.bands.keys()].reverse();
		const rows = times.map((time, moment) => [time, ...topFirst.map((band) => this.bands[band].values[moment])]);
		const roomForFlags = 1.15;
		this.graph?.destroy();
		this.graph = new Chart(byId("heap-chart"), rows, {
			...this.axis.options("bytes"),
			labels: ["time", ...topFirst.map(String)],
			colors: topFirst.map((band) => this.colour(band)),
			stackedGraph: true,
			fillAlpha: 0.85,
			strokeWidth: 0.5,
			valueRange: [0, Math.max(1, ...times.map((_, moment) => this.total(moment))) * roomForFlags],
			highlightCallback: (_event, _time, _points, moment) => this.drawKey(moment),
			unhighlightCallback: () => this.drawKey(usualMoment),
			drawCallback: (graph) => this.drawFlags(graph),
		});
		this.drawKey(usualMoment);
	}

	/** @param {Readonly<Graph>} graph */
	drawFlags(graph) {
		const { times, peakMoment, marks } = this.axis.history;
		const canvas = /** @type {HTMLCanvasElement} */ (byId("heap-chart").querySelector("canvas"));
		const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
		const peak = { time: times[peakMoment], label: `peak ${formatValue(this.total(peakMoment), "bytes")}` };
		context.save();
		context.font = "12px system-ui, sans-serif";
		context.textBaseline = "top";
		context.fillStyle = themeColour("muted");
		drawFlags(context, graph, marks, 17);
		context.fillStyle = themeColour("text");
		drawFlags(context, graph, [peak], 2);
		context.restore();
	}

	/** @param {number} moment */
	drawKey(moment) {
		const { times, peakMoment } = this.axis.history;
		const when = `${moment === peakMoment ? "At the peak," : "At"} ${formatValue(times[moment], "ns")}`;
		/** @type {(mark: Node | string, name: string, bytes: number) => HTMLElement} */
		const line = (mark, name, bytes) => {
			const entry = element("li", "", mark, element("span", "name", name), formatValue(bytes, "bytes"));
			entry.title = name;
			return entry;
		};
		const lines = this.bands.map(({ name, values }, band) => line(swatch(this.colour(band)), name, values[moment]));
		byId("heap-key").replaceChildren(line("", when, this.total(moment)), ...lines);
	}
}

/**
 * Draws vertical lines, with labels where they have room.
 * @param {CanvasRenderingContext2D} context
 * @param {Readonly<Graph>} graph
 * @param {{time: number, label: string}[]} flags in order of time
 * @param {number} top
 */
function drawFlags(context, graph, flags, top) {
	const area = graph.getArea();
	const [from, to] = graph.xAxisRange();
	const [right, gap] = [area.x + area.w - 1, 5];
	let free = area.x;
	for (const { time, label } of flags.filter((flag) => flag.time >= from && flag.time <= to)) {
		const x = Math.min(Math.round(graph.toDomXCoord(time)), right);
		const { width } = context.measureText(label);
		const left = x + gap + width < right ? x + gap : x - gap - width;
		context.fillRect(x, top, 1, area.y + area.h - top);
		if (left < free) continue;
		context.fillText(label, left, top);
		free = left + width + gap;
	}
}

/** One counter. One that only rises is shown as its rate. */
class CounterChart {
	/**
	 * @param {TimeAxis} axis
	 * @param {Counter} counter
	 * @param {number} steps the most that a rate is drawn in
	 */
	constructor(axis, counter, steps) {
		const { times, peakMoment, peakIsCensus } = axis.history;
		const rows = times.map((time, i) => [time, counter.values[i]]);
		if (!peakIsCensus) rows.splice(peakMoment, 1);
		this.axis = axis;
		this.counter = counter;
		this.title = counter.cumulative ? `${counter.name} per second` : counter.name;
		this.rows = counter.cumulative ? rates(rows, steps) : rows;
		this.plot = element("div", "plot");
		/** @type {Graph | null} */
		this.graph = null;
		byId("counters").append(element("figure", "", element("figcaption", "", this.title), this.plot));
	}

	draw() {
		const { unit, cumulative } = this.counter;
		this.graph?.destroy();
		this.graph = new Chart(this.plot, this.rows, {
			...this.axis.options(unit),
			labels: ["time", "value"],
			colors: [themeColour("accent")],
			stepPlot: cumulative,
			highlightCallback: (event, time, [{ yval }]) =>
				showTip(event, this.title, [`${formatValue(yval ?? 0, unit)} at ${formatValue(time, "ns")}`]),
			unhighlightCallback: hideTip,
		});
	}
}

/**
 * Rows of a time and the rise per second from then on. Steps are joined where a short one would be mostly noise.
 * @param {number[][]} levels rows of a time and a value
 * @param {number} steps
 */
function rates(levels, steps) {
	const [end] = levels[levels.length - 1];
	const shortest = Math.max(1, (end - levels[0][0]) / steps);
	const rows = [];
	let [start, rate] = [levels[0], 0];
	for (const [time, value] of levels) {
		if (time - start[0] < shortest) continue;
		rate = (Math.max(0, value - start[1]) * 1e9) / (time - start[0]);
		rows.push([start[0], rate]);
		start = [time, value];
	}
	return [...rows, [end, rate]];
}
