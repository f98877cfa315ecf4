// Numbers as people read them.
"use strict";

/** @type {Record<Unit, string[]>} each a thousand of the one before */
const UNIT_NAMES = {
	ns: [" ns", " µs", " ms", " s"],
	bytes: [" B", " kB", " MB", " GB", " TB", " PB"],
	count: ["", " k", " M", " G", " T"],
};

/**
 * @param {number} value
 * @param {Unit} unit
 */
function formatValue(value, unit) {
	const names = UNIT_NAMES[unit];
	let scale = 0;
	if (value === 0) return "0";
	for (; Math.abs(value) >= 999.5 && scale < names.length - 1; scale++) value /= 1000;
	return `${Math.abs(value) >= 100 ? Math.round(value) : Number(value.toPrecision(3))}${names[scale]}`;
}

/**
 * @param {number} part
 * @param {number} whole
 */
function formatShare(part, whole) {
	return `${(whole ? (100 * part) / whole : 0).toFixed(1)}%`;
}

/**
 * @param {number} cost
 * @param {Metric} metric
 */
function formatCost(cost, { unit, total }) {
	return `${formatValue(cost, unit)} (${formatShare(cost, total.after)})`;
}

/**
 * Whether sampling alone could explain the change.
 * @param {Amount} amount
 */
function isNoise({ after, before, noise }) {
	return Math.abs(after - before) <= noise;
}

/**
 * @param {Amount} amount
 * @param {Unit} unit
 */
function formatChange({ after, before }, unit) {
	if (after === before) return "no change";
	const sign = after > before ? "+" : "−";
	const size = Math.abs(after - before);
	const relative = !before ? "new" : !after ? "gone" : sign + formatShare(size, before);
	return `${sign}${formatValue(size, unit)} (${relative})`;
}

/**
 * @param {Amount} amount
 * @param {Unit} unit
 */
function changeLabel(amount, unit) {
	const trend = isNoise(amount) ? "noise" : amount.after > amount.before ? "grew" : "shrank";
	const label = element("span", trend, formatChange(amount, unit));
	label.title = `Was ${formatValue(amount.before, unit)}; sampling noise is ±${formatValue(amount.noise, unit)}`;
	return label;
}
