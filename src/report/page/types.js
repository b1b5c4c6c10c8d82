// The page's data, as front_page.cpp writes them. The names with underscores are those of front.json.

/**
 * @typedef {object} Exploration
 * @property {string} program
 * @property {Platform} platform
 * @property {Point[]} points The front from the slowest to the fastest, and then dominated ones.
 * @property {number} picked In `points`, like the next.
 * @property {number} fastest
 * @property {Section[]} sections
 * @property {Object<string, string>} sources The text for each path.
 * @property {string[]} activities The name of each model::Activity.
 * @property {Leftover[]} leftovers
 * @property {Statistics} statistics
 * @property {string[]} notes
 */

/**
 * @typedef {object} Point
 * @property {string} name
 * @property {string} plan The path of its ParSpec.
 * @property {"sequential" | "loop" | "pipeline" | "tasks" | "affine" | "mixed"} kind
 * @property {string[]} kinds
 * @property {boolean} isDominated
 * @property {number} speedup
 * @property {?number} measured_speedup
 * @property {number} seconds
 * @property {number} energy
 * @property {number} communication
 * @property {number} cores
 * @property {number} buffer_memory
 * @property {number} latency
 * @property {number} code_size
 * @property {?string} bottleneck
 * @property {string} parSpec
 * @property {string} command
 * @property {number[]} sections In the exploration's.
 * @property {?Simulation} simulation
 */

/**
 * @typedef {{name: string, count: number, megahertz: number[]}} CoreClass
 * @typedef {{name: string, source: string, cores: number, host: boolean, classes: CoreClass[]}} Platform
 * @typedef {{seconds: number, nodes: number, populations: number, individuals: number, mutations: number,
 *            crossovers: number, solutions: Object<string, number>}} Statistics
 *
 * @typedef {{file: ?string, line: ?number, column: ?number}} Place
 * @typedef {{reason: string, message: string, remedy: string, evidence: (Place & {message: string})[]}} Refusal
 * @typedef {Place & {function: string, share: number, refusals: Refusal[]}} Leftover
 *
 * @typedef {{isShared: boolean, name: string, notes: string[], in: string[], out: string[]}} Box
 * @typedef {{kind: "fifo" | "carried" | "reduction" | "access", from: number, to: number,
 *            variables: string[]}} Edge
 * @typedef {[file: string, first: number, last: number, box: number]} Lines
 * @typedef {Place & {summary: string, boxes: Box[], edges: Edge[], lines: Lines[]}} Section
 *
 * @typedef {{name: string, coreClass: number, level: number, nanoseconds: number[], spans: string}} Thread
 * @typedef {{name: string, capacity: number, meanFill: number, mostFill: number, bytes: number}} Fifo
 * @typedef {{tick: number, threads: Thread[], fifos: Fifo[], kernels: string[], isAbridged: boolean}} Simulation
 */

/**
 * What the reader has chosen, which the address's fragment keeps.
 * @typedef {{point: Point, x: string, y: string}} View
 * @typedef {(change: Partial<View>) => void} Choose
 */
