export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** How many milliseconds each run took. */
export async function timesOf(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const began = performance.now();
    await work(run);
    times.push(performance.now() - began);
  }
  return times;
}
