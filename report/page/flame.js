// The flame graph, root at the top. The canvas is as tall as its window, and rows are laid out as they scroll in.
"use strict";

const ROW_PX = 19;
const WINDOW_ROWS = 26;
const TRUNK_ROWS = 4;
const NARROWEST_PX = 0.75;
const FLAME_FONT = "12px system-ui, sans-serif";

/** @typedef {{box: Box, x: number, width: number}} Placed */

class FlameGraph {
	/**
	 * @param {Palette} palette
	 * @param {Box} root
	 */
	constructor(palette, root) {
		this.palette = palette;
		this.root = root;
		this.zoomed = root;
		/** @type {"after" | "before"} which profile gives the widths */
		this.side = "after";
		/** @type {Uint8Array | null} by centre */
		this.matches = null;
		/** @type {Placed[][]} */
		this.rows = [];
		this.scroller = byId("flame");
		this.canvas = /** @type {HTMLCanvasElement} */ (byId("flame-canvas"));

		this.scroller.addEventListener("scroll", () => this.draw());
		this.canvas.addEventListener("mousemove", (event) => this.hover(event));
		this.canvas.addEventListener("mouseleave", hideTip);
		this.canvas.addEventListener("click", (event) => this.zoom(this.boxAt(event) ?? this.zoomed));
		byId("unzoom").addEventListener("click", () => this.zoom(this.root));
		addEventListener("resize", () => this.zoom(this.zoomed));
	}

	/** @param {Box} root */
	show(root) {
		this.root = root;
		this.zoom(root);
	}

	/** @param {Box} target */
	zoom(target) {
		const width = this.scroller.clientWidth;
		this.zoomed = target;
		this.rows = [];
		for (let box = /** @type {Box | null} */ (target); box; box = box.parent) {
			this.rows.push([{ box, x: 0, width }]);
		}
		this.rows.reverse();
		byId("unzoom").hidden = target === this.root;
		this.skipTrunk();
	}

	/** Scrolls past the rows that nearly all stacks share, and draws. */
	skipTrunk() {
		const shared = 0.9 * this.scroller.clientWidth;
		let trunk = 0;
		for (; this.rows[trunk]?.[0].width >= shared; trunk++) this.layOut(trunk + 2);
		this.layOut(trunk + WINDOW_ROWS);
		this.resize();
		this.scroller.scrollTop = Math.max(0, trunk - TRUNK_ROWS) * ROW_PX;
		this.draw();
	}

	/** @param {Placed[]} row */
	rowBelow(row) {
		const { side } = this;
		const below = [];
		for (const { box, x: left, width: room } of row) {
			let x = left;
			box.children ??= box.expand();
			for (const child of box.children.sort((a, b) => b.amount[side] - a.amount[side])) {
				const width = (room * child.amount[side]) / box.amount[side];
				if (!(width >= NARROWEST_PX)) break;
				below.push({ box: child, x, width });
				x += width;
			}
		}
		return below;
	}

	/** @param {number} count */
	layOut(count) {
		while (this.rows.length < count) {
			const row = this.rowBelow(this.rows[this.rows.length - 1]);
			if (!row.length) break;
			this.rows.push(row);
		}
	}

	/** Returns the height of the window. */
	resize() {
		const height = Math.min(this.rows.length, WINDOW_ROWS) * ROW_PX;
		byId("flame-extent").style.height = `${this.rows.length * ROW_PX}px`;
		this.scroller.style.height = `${height}px`;
		return height;
	}

	draw() {
		this.layOut(Math.floor(this.scroller.scrollTop / ROW_PX) + 2 * WINDOW_ROWS);
		const height = this.resize();
		const context = sizeCanvas(this.canvas, this.scroller.clientWidth, height);
		const top = this.scroller.scrollTop;
		const first = Math.floor(top / ROW_PX);
		const visible = this.rows.slice(first, first + WINDOW_ROWS + 1);
		context.font = FLAME_FONT;
		context.textBaseline = "middle";
		visible.forEach((row, i) => row.forEach((placed) => this.drawBox(context, placed, (first + i) * ROW_PX - top)));
		this.drawKey(visible.flat());
		const beyond = [first > 0 && "above", first + WINDOW_ROWS < this.rows.length && "below"].filter(Boolean);
		byId("flame-more").textContent = beyond.length ? `scroll for more ${beyond.join(" and ")}` : "";
	}

	/**
	 * @param {CanvasRenderingContext2D} context
	 * @param {Placed} placed
	 * @param {number} y
	 */
	drawBox(context, { box, x, width }, y) {
		const { palette } = this;
		const padding = 4;
		const dimmed = this.matches && !this.matches[box.centre];
		context.globalAlpha = dimmed ? 0.22 : 1;
		context.fillStyle = box.costs.compared ? palette.change(box.amount) : palette.centre(box.centre);
		context.fillRect(x, y, width > 3 ? width - 1 : width * 0.75, ROW_PX - 1);
		if (width < 9 * padding) return;
		context.globalAlpha = dimmed ? 0.5 : 1;
		context.fillStyle = dimmed ? palette.theme.text : palette.theme.boxText;
		const { name, module } = palette.centres;
		const label = fitName(context, name[box.centre], module[box.centre], width - 2 * padding);
		context.fillText(label, x + padding, y + ROW_PX / 2);
	}

	/** @param {Placed[]} visible */
	drawKey(visible) {
		const { palette } = this;
		const modules = new Set(visible.map(({ box }) => palette.centres.module[box.centre]));
		modules.delete(palette.rootModule);
		const entries = this.root.costs.compared
			? [
					["grew", palette.change({ after: 3, before: 1, noise: 0 })],
					["shrank", palette.change({ after: 1, before: 3, noise: 0 })],
					["unchanged, or within sampling noise", palette.theme.neutral],
				]
			: [...modules].slice(0, 9).map((module) => [module, palette.module(module)]);
		byId("flame-key").replaceChildren(
			...entries.map(([label, colour]) => element("span", "", swatch(colour), label)),
		);
	}

	/** @param {MouseEvent} event */
	boxAt({ offsetX, offsetY }) {
		const row = this.rows[Math.floor((offsetY + this.scroller.scrollTop) / ROW_PX)];
		return row?.find(({ x, width }) => offsetX >= x && offsetX < x + width)?.box;
	}

	/** @param {MouseEvent} event */
	hover(event) {
		const box = this.boxAt(event);
		this.canvas.style.cursor = box ? "pointer" : "";
		if (box) showTip(event, this.palette.centres.name[box.centre], describeBox(box));
		else hideTip();
	}
}

/** @param {Box} box */
function describeBox({ costs, centre, amount, own }) {
	const { module, source } = costs.tree.centres;
	const { unit } = costs.metric;
	const lines = [`${module[centre]}  ${source[centre]}`, `Total ${formatCost(amount.after, costs.metric)}`];
	if (own !== null) lines.push(`Self ${formatCost(own, costs.metric)}`);
	if (costs.compared) {
		const noise = amount.after !== amount.before && isNoise(amount) ? ", within sampling noise" : "";
		lines.push(`Was ${formatValue(amount.before, unit)}: ${formatChange(amount, unit)}${noise}`);
	}
	return lines;
}

/**
 * Neighbours often share their scopes, or the module of an unnamed function, so those are the first to go.
 * @param {CanvasRenderingContext2D} context
 * @param {string} name
 * @param {string} module
 * @param {number} room
 * @returns {string}
 */
function fitName(context, name, module, room) {
	const fitted = fitText(context, name, room);
	if (fitted === name) return name;
	if (name.startsWith(`${module}+0x`)) return fitText(context, name.slice(module.length), room);
	const scope = /^\w+::/.exec(name);
	return scope ? fitName(context, name.slice(scope[0].length), module, room) : fitted;
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {number} room
 */
function fitText(context, text, room) {
	const narrowestLetter = 3;
	let length = Math.min(text.length, Math.floor(room / narrowestLetter));
	for (;;) {
		const shown = length < text.length ? `${text.slice(0, length)}…` : text;
		const { width } = context.measureText(shown);
		if (width <= room || !length) return shown;
		length = Math.min(length - 1, Math.ceil((length * room) / width));
	}
}
