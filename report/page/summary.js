// The top of the page: what ran, its totals, and what to know before trusting them.
"use strict";

/** @type {Record<string, string>} */
const METRIC_TITLES = {
	time: "CPU time",
	bytes: "Allocated",
	allocs: "Allocations",
	live: "Live at end",
	peak: "Peak heap",
	mapped: "Mapped",
	lost: "Lost",
	wait: "Waiting",
	sent: "Sent",
	received: "Received",
};

/** @param {Metric} metric */
function metricTitle({ name }) {
	return METRIC_TITLES[name] ?? name;
}

/** @param {Metric} metric */
function describeAccuracy({ errorOfTenth, roughTotal, total }) {
	if (errorOfTenth) return `, sampled: a share of 10% is good to ±${formatShare(errorOfTenth, total.after)}`;
	return roughTotal ? ", sampled" : "";
}

/**
 * @param {string} title
 * @param {number} value
 * @param {Unit} unit
 */
function summaryCard(title, value, unit, rough = false) {
	const mark = rough && value ? "~" : "";
	const card = element("li", "", element("span", "", title), element("b", "", mark + formatValue(value, unit)));
	card.title = `${mark}${value.toLocaleString("en")} ${unit === "count" ? "" : unit}`;
	return card;
}

/** @param {Run} run */
function describeRun({ startMs, elapsedNs, ending, processes, threads, tickNs }) {
	return [
		new Date(startMs).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
		`${formatValue(elapsedNs, "ns")} elapsed`,
		ending,
		...(processes > 1 ? [`${processes} processes`] : []),
		threads === 1 ? "1 thread" : `${threads} threads`,
		`${Math.round(1e9 / tickNs)} ticks a second`,
	].join("  ·  ");
}

/** @param {PageData} data */
function showSummary({ run, base, metrics, history }) {
	if (run.running) METRIC_TITLES.live = "Live now";
	if (history.liveAt !== undefined) METRIC_TITLES.live = `Live at ${formatValue(history.liveAt, "ns")}`;
	if (history.from) METRIC_TITLES.live = "Live, gained";
	if (run.processes > 1) METRIC_TITLES.peak = "Sum of peaks";
	document.title = `${run.program}: profile`;
	byId("program").textContent = run.program;
	byId("command").textContent = byId("command").title = run.command;
	byId("facts").textContent = describeRun(run);
	if (base) byId("facts").append(`\nCompared with ${base.command}  ·  ${describeRun(base)}`);
	for (const metric of metrics) {
		const { total, unit, leftOut } = metric;
		const card = summaryCard(metricTitle(metric), total.after, unit, metric.roughTotal);
		if (leftOut) card.append(element("div", "noise", `filtered from ${formatValue(total.after + leftOut, unit)}`));
		if (base) card.append(changeLabel(total, unit));
		byId("cards").append(card);
	}
	if (run.maxRss) byId("cards").append(summaryCard("Largest RSS", run.maxRss, "bytes"));
	const warnings = [...run.warnings, ...(base?.warnings ?? []).map((warning) => `In the base: ${warning}`)];
	for (const warning of warnings) byId("notes").append(element("li", "warning", warning));
	for (const note of run.notes) byId("notes").append(element("li", "", note));
}
