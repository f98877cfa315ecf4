// Elements and controls. Every string goes into the page as a text node, never as markup.
"use strict";

/** @param {string} id */
function byId(id) {
	return /** @type {HTMLElement} */ (document.getElementById(id));
}

/**
 * @param {string} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
function element(tag, className, ...children) {
	const made = document.createElement(tag);
	made.className = className;
	made.append(...children);
	return made;
}

/** @param {string} colour */
function swatch(colour) {
	const made = element("i", "swatch");
	made.style.background = colour;
	return made;
}

/** @param {string} name a custom property of page.css */
function themeColour(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/** @param {() => void} redraw */
function onThemeChange(redraw) {
	matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);
}

/**
 * Fills `group` with buttons of which one is pressed.
 * @param {HTMLElement} group
 * @param {string[]} labels
 * @param {number} first
 * @param {(index: number) => void} chosen
 */
function choice(group, labels, first, chosen) {
	const buttons = labels.map((label) => element("button", "", label));
	/** @param {number} index */
	const press = (index) => buttons.forEach((button, i) => button.setAttribute("aria-pressed", String(i === index)));
	buttons.forEach((button, index) =>
		button.addEventListener("click", () => {
			press(index);
			chosen(index);
		}),
	);
	group.replaceChildren(...buttons);
	press(first);
}

/**
 * @param {MouseEvent} event
 * @param {string} title
 * @param {string[]} lines
 */
function showTip(event, title, lines) {
	const tip = byId("tip");
	const gap = 14;
	tip.replaceChildren(element("b", "", title), ...lines.map((line) => element("div", "", line)));
	tip.hidden = false;
	const left = Math.min(event.clientX + gap, document.documentElement.clientWidth - tip.offsetWidth - gap);
	const fitsBelow = event.clientY + gap + tip.offsetHeight < innerHeight;
	const top = fitsBelow ? event.clientY + gap : event.clientY - gap - tip.offsetHeight;
	tip.style.transform = `translate(${Math.max(0, left)}px, ${top}px)`;
}

function hideTip() {
	byId("tip").hidden = true;
}

/**
 * Clears the canvas, and returns a context that draws in CSS pixels at the screen's resolution.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
function sizeCanvas(canvas, width, height) {
	canvas.width = Math.round(width * devicePixelRatio);
	canvas.height = Math.round(height * devicePixelRatio);
	canvas.style.height = `${height}px`;
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	context.scale(devicePixelRatio, devicePixelRatio);
	return context;
}
