// The data that the C files beside this one write. Only the type checker reads this file.

/** @typedef {"ns" | "bytes" | "count"} Unit */

/**
 * @typedef {object} PageData
 * @property {Run} run
 * @property {Run} [base] the run that it is compared with
 * @property {Centres} centres
 * @property {{rise: number[], centre: number[]}} tree in preorder; a parent is `rise` levels above the last node
 * @property {string} metric the name of the one to show first
 * @property {Metric[]} metrics
 * @property {RunHistory} history
 * @property {Timeline} [timeline]
 */

/**
 * @typedef {object} Run
 * @property {string} program
 * @property {string} command
 * @property {string} ending
 * @property {boolean} running
 * @property {number} startMs
 * @property {number} elapsedNs
 * @property {number} tickNs
 * @property {number} processes
 * @property {number} threads
 * @property {number} maxRss
 * @property {string[]} warnings
 * @property {string[]} notes
 */

/** @typedef {{name: string[], module: string[], source: string[]}} Centres columns, by cost centre */

/**
 * A cost, the same in the base, and the largest difference that sampling alone could make.
 * @typedef {{after: number, before: number, noise: number}} Amount
 */

/** @typedef {Record<keyof Amount, Float64Array>} Amounts */
/** @typedef {Partial<Record<keyof Amount, number[]>>} SparseAmounts pairs of a step in index and a value */

/**
 * @typedef {object} Metric
 * @property {string} name as --metric takes it
 * @property {Unit} unit
 * @property {boolean} roughTotal whether even the total is an estimate
 * @property {number} errorOfTenth the sampling error of a function with a tenth of the total
 * @property {number} leftOut by filters
 * @property {Amount} total
 * @property {SparseAmounts} nodes own costs, by node
 * @property {SparseAmounts} [sites] the same, with what wrappers cost moved to their callers; absent if nothing moves
 * @property {SparseAmounts} own by centre
 * @property {SparseAmounts} inherited by centre
 */

/**
 * Times are in nanoseconds since the run began. Each `values` has one number for each of `times`.
 * @typedef {object} RunHistory
 * @property {number} from
 * @property {number} [liveAt] when the live heap was taken, unless that is the end
 * @property {number[]} times
 * @property {number} peakMoment an index into them
 * @property {boolean} peakIsCensus or else it lies between two, and has no counters of its own
 * @property {string} level what the bands divide
 * @property {string} breakdown the name of the one to show first
 * @property {{name: string, bands: Band[]}[]} breakdowns
 * @property {{time: number, label: string}[]} marks
 * @property {Counter[]} counters
 */

/** @typedef {{name: string, other: boolean, values: number[]}} Band */
/** @typedef {{name: string, unit: Unit, cumulative: boolean, values: number[]}} Counter */

/**
 * @typedef {object} Timeline
 * @property {number} from when the first slice begins
 * @property {number} slice the length of each
 * @property {number} threads how many ran; the busiest have a strip
 * @property {Strip[]} strips
 */

/** @typedef {{name: string, busy: number[], centre: number[]}} Strip by slice: per cent, and what ran most */
