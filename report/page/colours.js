// Colours for canvases. page.css sets their lightness, so that they follow the theme.
"use strict";

const MODULE_HUES = [28, 208, 162, 268, 52, 188, 345, 92, 232];
const BAND_COLOURS = [
	"#4f8fdd", "#f0994a", "#4db583", "#e2647c", "#9c7bdb", "#dfc046",
	"#45b8c9", "#94bd4f", "#d880c5", "#b5764f", "#6b6fd0", "#2f8f85",
];

function readTheme() {
	return {
		text: themeColour("text"),
		boxText: themeColour("box-text"),
		neutral: themeColour("box-neutral"),
		saturation: Number(themeColour("box-saturation")),
		lightness: Number(themeColour("box-lightness")),
		faint: Number(themeColour("change-faint")),
		strong: Number(themeColour("change-strong")),
	};
}

/**
 * The modules with most nodes come first, and so get the hues that are furthest apart.
 * @param {Centres} centres
 * @param {number[]} nodes the centre of each
 */
function rankModules({ module }, nodes) {
	const byCentre = new Uint32Array(module.length);
	for (const centre of nodes) byCentre[centre]++;
	/** @type {Map<string, number>} */
	const counts = new Map();
	module.forEach((name, centre) => counts.set(name, (counts.get(name) ?? 0) + byCentre[centre]));
	return new Map([...counts].sort((a, b) => b[1] - a[1]).map(([name], rank) => [name, rank]));
}

class Palette {
	/** @param {PageData} data */
	constructor({ centres, tree }) {
		this.centres = centres;
		this.rootModule = centres.module[tree.centre[0]];
		this.moduleRanks = rankModules(centres, tree.centre);
		this.theme = readTheme();
	}

	/**
	 * @param {string} module
	 * @param {number} shade
	 */
	module(module, shade = 0) {
		if (module === this.rootModule) return this.theme.neutral;
		const hue = MODULE_HUES[(this.moduleRanks.get(module) ?? 0) % MODULE_HUES.length];
		return `hsl(${hue + 1.5 * shade} ${this.theme.saturation}% ${this.theme.lightness + shade}%)`;
	}

	/**
	 * The module's hue, in a shade that tells neighbours apart.
	 * @param {number} centre
	 */
	centre(centre) {
		return this.module(this.centres.module[centre], ((centre * 5) % 9) - 4);
	}

	/**
	 * Red for growth and blue for shrinkage, at full strength for a cost that is new or gone.
	 * @param {Amount} amount
	 */
	change(amount) {
		if (isNoise(amount)) return this.theme.neutral;
		const { after, before } = amount;
		const strength = Math.sqrt(Math.abs(after - before) / Math.max(after, before));
		const lightness = this.theme.faint + (this.theme.strong - this.theme.faint) * strength;
		return `hsl(${after > before ? 4 : 214} ${this.theme.saturation * (0.4 + 0.6 * strength)}% ${lightness}%)`;
	}

	/** @param {number} rank negative for all that has no colour of its own */
	band(rank) {
		return rank < 0 ? "#8d95a3" : BAND_COLOURS[rank % BAND_COLOURS.length];
	}
}
