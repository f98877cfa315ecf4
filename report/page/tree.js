// The call tree and its costs. Nodes are numbered in preorder, so each sum is one pass over flat arrays.
"use strict";

/**
 * @param {Amounts} amounts
 * @param {number} index
 * @returns {Amount}
 */
function amountAt({ after, before, noise }, index) {
	return { after: after[index], before: before[index], noise: noise[index] };
}

/**
 * @param {SparseAmounts} sparse
 * @param {number} length
 * @returns {Amounts}
 */
function unpackAmounts(sparse, length) {
	const unpack = (/** @type {number[]} */ pairs = []) => {
		const column = new Float64Array(length);
		for (let i = 0, index = 0; i < pairs.length; i += 2) column[(index += pairs[i])] = pairs[i + 1];
		return column;
	};
	return { after: unpack(sparse.after), before: unpack(sparse.before), noise: unpack(sparse.noise) };
}

class CallTree {
	/** @param {PageData} data */
	constructor({ tree, centres }) {
		this.centres = centres;
		this.centre = tree.centre;
		this.size = tree.centre.length;
		this.parent = new Int32Array(this.size);
		/** The first node after each node's subtree. */
		this.end = new Int32Array(this.size).fill(this.size);
		for (let node = 0; node < this.size; node++) {
			let above = node - 1;
			for (let rise = tree.rise[node]; rise; rise--, above = this.parent[above]) this.end[above] = node;
			this.parent[node] = above;
		}
	}
}

/** One metric, by node and by centre. */
class Costs {
	/**
	 * @param {CallTree} tree
	 * @param {Metric} metric
	 */
	constructor(tree, metric) {
		this.tree = tree;
		this.metric = metric;
		this.compared = metric.nodes.before !== undefined;
		this.centreOwn = unpackAmounts(metric.own, tree.centres.name.length);
		this.centreTotal = unpackAmounts(metric.inherited, tree.centres.name.length);
		this.own = unpackAmounts(metric.nodes, tree.size);
		this.atSites = metric.sites ? unpackAmounts(metric.sites, tree.size) : this.own;
		this.total = unpackAmounts(metric.nodes, tree.size);

		const { after, before, noise } = this.total;
		for (let node = tree.size - 1; node > 0; node--) {
			const parent = tree.parent[node];
			after[parent] += after[node];
			if (!this.compared) continue;
			before[parent] += before[node];
			noise[parent] = Math.sqrt(noise[parent] ** 2 + noise[node] ** 2);
		}
		noise[0] = metric.total.noise;
	}

	/**
	 * The cost of the stacks that hold a matching centre, each counted once.
	 * @param {Uint8Array} matches by centre
	 */
	under(matches) {
		const { size, centre, end } = this.tree;
		let sum = 0;
		for (let node = 0; node < size; ) {
			const matched = matches[centre[node]];
			if (matched) sum += this.total.after[node];
			node = matched ? end[node] : node + 1;
		}
		return sum;
	}
}
