// A line whose steps can be moved between its stations, and what it would put out.

/**
 * `units` has a step's seconds, with the wait before it, in some real units of the station that it comes from.
 * @typedef {{name: string, mean: number, wait: number, value: string, units: number[]}} Measured
 * @typedef {Measured & {from: number, at: number, drawn: Float32Array}} Step
 */

const DRAWS = 2000;

export class Line {
  /** @param {{name: string, steps: Measured[]}[]} stations */
  constructor(stations) {
    this.names = stations.map(({ name }) => name);
    let seed = 1;
    /** @param {number} count */
    const shuffled = (count) => {
      const units = Array.from({ length: DRAWS }, (_, draw) => Math.floor((draw * count) / DRAWS));
      for (let last = DRAWS - 1; last > 0; last--) {
        seed = (seed * 48271) % 2147483647;
        const other = seed % (last + 1);
        [units[last], units[other]] = [units[other], units[last]];
      }
      return units;
    };
    /** @type {Step[]} One unit's steps are drawn together, as a slow unit is often slow throughout. */
    this.steps = stations.flatMap(({ steps }, from) => {
      const units = shuffled(steps[0].units.length);
      return steps.map((step) => ({
        ...step,
        from,
        at: from,
        drawn: Float32Array.from(units, (unit) => step.units[unit]),
      }));
    });
  }

  /** Each station's mean seconds a unit. */
  means() {
    const sums = this.names.map(() => 0);
    for (const step of this.steps) sums[step.at] += step.mean + step.wait;
    return sums;
  }

  /** For each station, its seconds in each draw. */
  draws() {
    const sums = this.names.map(() => new Float32Array(DRAWS));
    for (const step of this.steps)
      for (let draw = 0; draw < DRAWS; draw++) sums[step.at][draw] += step.drawn[draw];
    return sums;
  }

  /** The mean seconds a unit without buffers, where each cycle waits for its slowest station. */
  pace() {
    return paceOf(this.draws());
  }

  /** The share of the cycles in which any station is over a takt. @param {number} takt */
  late(takt) {
    return slowest(this.draws()).filter((seconds) => seconds > takt).length / DRAWS;
  }

  /** The one move from the bottleneck that speeds the line up most, if any does by a hundredth. */
  bestMove() {
    const [means, draws] = [this.means(), this.draws()];
    const busiest = means.indexOf(Math.max(...means));
    let [best, pace] = [/** @type {{step: Step, to: number} | null} */ (null), 0.99 * paceOf(draws)];
    for (const to of means.keys()) {
      const others = slowest(draws.filter((_, station) => station !== busiest && station !== to));
      for (const step of to === busiest ? [] : this.steps.filter(({ at }) => at === busiest)) {
        const less = draws[busiest].map((seconds, draw) => seconds - step.drawn[draw]);
        const tried = paceOf([others, less, draws[to].map((seconds, draw) => seconds + step.drawn[draw])]);
        if (tried < pace) [best, pace] = [{ step, to }, tried];
      }
    }
    return best && { ...best, pace };
  }
}

/** @param {Float32Array[]} draws */
const slowest = (draws) =>
  draws.reduce(
    (most, own) => most.map((seconds, draw) => Math.max(seconds, own[draw])),
    new Float32Array(DRAWS),
  );

/** @param {Float32Array[]} draws */
const paceOf = (draws) => slowest(draws).reduce((sum, seconds) => sum + seconds, 0) / DRAWS;
