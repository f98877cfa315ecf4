// A strip for each thread: how busy it was, coloured by the function that ran most.
"use strict";

const STRIP_PX = 24;
const STRIP_COLOURS = 8;

class ThreadStrips {
	/**
	 * @param {TimeAxis} axis
	 * @param {Palette} palette
	 * @param {Timeline} timeline
	 */
	constructor(axis, palette, timeline) {
		const { strips, threads } = timeline;
		this.axis = axis;
		this.palette = palette;
		this.timeline = timeline;
		this.coloured = busiestCentres(strips).slice(0, STRIP_COLOURS);
		this.canvases = strips.map((strip) => {
			const canvas = /** @type {HTMLCanvasElement} */ (element("canvas", ""));
			canvas.addEventListener("mousemove", (event) => this.hover(event, strip));
			canvas.addEventListener("mouseleave", hideTip);
			byId("strips").append(element("li", "", element("span", "name", strip.name), canvas));
			return canvas;
		});
		if (threads > strips.length) byId("threads-shown").append(`: the busiest ${strips.length} of ${threads}`);
		this.coloured.forEach((centre, rank) =>
			byId("strips-key").append(element("span", "name", swatch(palette.band(rank)), palette.centres.name[centre])),
		);
	}

	draw() {
		const [from, to] = this.axis.span;
		const width = this.canvases[0]?.clientWidth;
		const scale = width / (to - from);
		/** @param {number} slice */
		const edge = (slice) => Math.round(scale * (this.timeline.from + slice * this.timeline.slice - from));
		this.timeline.strips.forEach((strip, index) => {
			const context = sizeCanvas(this.canvases[index], width, STRIP_PX);
			strip.busy.forEach((busy, slice) => {
				if (!busy) return;
				const height = Math.max(1, (STRIP_PX * Math.min(busy, 100)) / 100);
				context.fillStyle = this.palette.band(this.coloured.indexOf(strip.centre[slice]));
				context.fillRect(edge(slice), STRIP_PX - height, Math.max(1, edge(slice + 1) - edge(slice)), height);
			});
		});
	}

	/**
	 * @param {MouseEvent} event
	 * @param {Strip} strip
	 */
	hover(event, { name, busy, centre }) {
		const [from, to] = this.axis.span;
		const time = from + ((to - from) * event.offsetX) / this.canvases[0].clientWidth;
		const slice = Math.floor((time - this.timeline.from) / this.timeline.slice);
		const doing = busy[slice] ? `mostly in ${this.palette.centres.name[centre[slice]]}` : "not running";
		showTip(event, name, [`At ${formatValue(time, "ns")}: ${doing}`]);
	}
}

/** @param {Strip[]} strips */
function busiestCentres(strips) {
	/** @type {Map<number, number>} */
	const sums = new Map();
	for (const { busy, centre } of strips) {
		busy.forEach((share, slice) => share && sums.set(centre[slice], (sums.get(centre[slice]) ?? 0) + share));
	}
	return [...sums].sort((a, b) => b[1] - a[1]).map(([centre]) => centre);
}
