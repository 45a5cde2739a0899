// How often `belay diff` finds a known fork. The method was tuned on seed 1, so report any other: FORK_SEED=7.
import { inMemory, scoreForks, splicedPairs, STYLES } from '../../test/cassette/spliced-pairs.mjs';
import { loadSource } from '../lib/load-source.mjs';

const seed = Number(process.env.FORK_SEED ?? 2);
const pairs = [...splicedPairs(seed, Number(process.env.FORK_PAIRS ?? 400))];
const { compareRuns } = await loadSource('fork', ['cassette/compare/compare']);
const score = (style) =>
  scoreForks(
    pairs.filter((pair) => pair.style === style),
    (good, bad) => compareRuns(inMemory(good), inMemory(bad)).fork,
  );
console.log(`Forks found in generated pairs of seed ${seed}:`);
console.table(Object.fromEntries(STYLES.map((style) => [style, score(style)])));
