/** Settings for a property test: seeded and quick, unless FUZZ_RUNS asks for a longer run. */
export function fuzzing(numRuns) {
  return { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? numRuns) };
}
