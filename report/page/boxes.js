// The boxes of a flame graph. A box finds its children only when it is drawn: the whole inverted tree would be
// as large as all stacks laid end to end.
"use strict";

/** @typedef {CalleeBox | CallerBox} Box */

/** A node of the call tree. Its children are the functions that it calls. */
class CalleeBox {
	/**
	 * @param {Costs} costs
	 * @param {number} node
	 * @param {CalleeBox | null} parent
	 */
	constructor(costs, node = 0, parent = null) {
		this.costs = costs;
		this.node = node;
		this.parent = parent;
		this.centre = costs.tree.centre[node];
		this.amount = amountAt(costs.total, node);
		/** @type {number | null} */
		this.own = costs.own.after[node];
		/** @type {Box[] | null} */
		this.children = null;
	}

	/** @returns {Box[]} */
	expand() {
		const { tree, total } = this.costs;
		const children = [];
		for (let child = this.node + 1; child < tree.end[this.node]; child = tree.end[child]) {
			if (total.after[child] || total.before[child]) children.push(new CalleeBox(this.costs, child, this));
		}
		return children;
	}
}

/** The stacks that end in the same calls. Its children are the functions that made those calls. */
class CallerBox {
	/**
	 * @param {Costs} costs
	 * @param {number} centre
	 * @param {CallerBox | null} parent
	 */
	constructor(costs, centre = costs.tree.centre[0], parent = null) {
		this.costs = costs;
		this.centre = centre;
		this.parent = parent;
		this.amount = parent ? { after: 0, before: 0, noise: 0 } : amountAt(costs.total, 0);
		/** @type {number | null} */
		this.own = null;
		/** @type {Box[] | null} */
		this.children = null;
		/** @type {number[]} pairs of a stack's site and the node of it that this box stands for */
		this.stacks = [];
	}

	/** @returns {Box[]} */
	expand() {
		const { tree, atSites } = this.costs;
		/** @type {Map<number, CallerBox>} */
		const children = new Map();
		/** @type {(site: number, node: number) => void} */
		const add = (site, node) => {
			const centre = tree.centre[node];
			let child = children.get(centre);
			if (!child) children.set(centre, (child = new CallerBox(this.costs, centre, this)));
			child.stacks.push(site, node);
			child.amount.after += atSites.after[site];
			child.amount.before += atSites.before[site];
			child.amount.noise = Math.sqrt(child.amount.noise ** 2 + atSites.noise[site] ** 2);
		};
		for (let site = 1; !this.parent && site < tree.size; site++) {
			if (atSites.after[site] || atSites.before[site]) add(site, site);
		}
		for (let i = 0; i < this.stacks.length; i += 2) {
			const caller = tree.parent[this.stacks[i + 1]];
			if (caller > 0) add(this.stacks[i], caller);
		}
		this.stacks = [];
		return [...children.values()];
	}
}
