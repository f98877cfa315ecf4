// The table of functions. It sorts them all, and puts only the first rows into the page.
"use strict";

const FIRST_ROWS = 20;
const MORE_ROWS = 200;

/**
 * Numbers sort from the largest, and text from A.
 * @typedef {object} Column
 * @property {string} title
 * @property {string} className
 * @property {(centre: number) => number | string} key
 * @property {(centre: number) => (Node | string)[]} cell
 */

/**
 * @param {string} title
 * @param {string[]} texts
 * @returns {Column}
 */
function textColumn(title, texts) {
	return { title, className: title.toLowerCase(), key: (centre) => texts[centre], cell: (centre) => [texts[centre]] };
}

/**
 * @param {string} title
 * @param {Costs} costs
 * @param {Amounts} amounts
 * @returns {Column}
 */
function costColumn(title, { metric }, { after }) {
	/** @param {number} centre */
	const cell = (centre) => {
		const share = element("span", "share", formatShare(after[centre], metric.total.after));
		share.style.setProperty("--share", share.textContent);
		return [formatValue(after[centre], metric.unit), share];
	};
	return { title, className: "cost", key: (centre) => after[centre], cell };
}

/**
 * Real changes come before noise, whatever their size.
 * @param {string} title
 * @param {Costs} costs
 * @param {Amounts} amounts
 * @returns {Column}
 */
function changeColumn(title, { metric }, amounts) {
	/** @param {number} centre */
	const key = (centre) => {
		const size = Math.abs(amounts.after[centre] - amounts.before[centre]);
		return isNoise(amountAt(amounts, centre)) ? -1 / (1 + size) : size;
	};
	/** @param {number} centre */
	const cell = (centre) => [changeLabel(amountAt(amounts, centre), metric.unit)];
	return { title, className: "change", key, cell };
}

/** @param {Costs} costs */
function tableColumns(costs) {
	const { name, module, source } = costs.tree.centres;
	const changes = [
		changeColumn("Self change", costs, costs.centreOwn),
		changeColumn("Total change", costs, costs.centreTotal),
	];
	return [
		...(costs.compared ? changes : []),
		costColumn("Self", costs, costs.centreOwn),
		costColumn("Total", costs, costs.centreTotal),
		textColumn("Function", name),
		textColumn("Module", module),
		...(source.some(Boolean) ? [textColumn("Source", source)] : []),
	];
}

class FunctionTable {
	/** @param {(centre: number) => void} picked */
	constructor(picked) {
		this.picked = picked;
		/** @type {Column[]} */
		this.columns = [];
		/** @type {number[]} */
		this.centres = [];
		this.sorted = 0;
		this.reversed = false;
		this.limit = FIRST_ROWS;
		byId("more").addEventListener("click", () => {
			this.limit += MORE_ROWS;
			this.draw();
		});
	}

	/**
	 * @param {Costs} costs
	 * @param {Uint8Array | null} matches
	 */
	show(costs, matches) {
		const { after, before } = costs.centreTotal;
		this.columns = tableColumns(costs);
		this.centres = [...after.keys()].filter((i) => (after[i] || before[i]) && (!matches || matches[i]));
		this.limit = FIRST_ROWS;
		this.draw();
	}

	sort() {
		const { key } = this.columns[this.sorted];
		const ascending = (typeof key(0) === "string") !== this.reversed;
		const direction = ascending ? 1 : -1;
		const keyed = this.centres.map((centre) => ({ centre, key: key(centre) }));
		keyed.sort((a, b) => (a.key < b.key ? -direction : a.key > b.key ? direction : 0));
		this.centres = keyed.map(({ centre }) => centre);
		return ascending ? "ascending" : "descending";
	}

	/**
	 * @param {number} index
	 * @param {string} order
	 */
	heading(index, order) {
		const { title, className } = this.columns[index];
		const heading = element("th", className, element("button", "", title));
		if (index === this.sorted) heading.setAttribute("aria-sort", order);
		heading.addEventListener("click", () => {
			this.reversed = index === this.sorted && !this.reversed;
			this.sorted = index;
			this.draw();
			byId("table-head").querySelectorAll("button")[index].focus();
		});
		return heading;
	}

	/** @param {number} centre */
	row(centre) {
		const cells = this.columns.map(({ className, cell }) => element("td", className, ...cell(centre)));
		for (const cell of cells) if (!cell.childElementCount) cell.title = cell.textContent ?? "";
		const row = element("tr", "", ...cells);
		row.addEventListener("click", () => this.picked(centre));
		return row;
	}

	draw() {
		const order = this.sort();
		const left = this.centres.length - this.limit;
		byId("table-head").replaceChildren(...this.columns.map((_, index) => this.heading(index, order)));
		byId("table-body").replaceChildren(...this.centres.slice(0, this.limit).map((centre) => this.row(centre)));
		byId("more").hidden = left <= 0;
		byId("more").textContent = `Show more (${left.toLocaleString("en")} left)`;
	}
}
