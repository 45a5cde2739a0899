// Pairs of runs with a known fork. One run is spliced onto another, and the part that they share is reworded.

const SMALL = 'the a to of and in is it that for with on not this we no be as from has will should'.split(' ');
const SYLLABLES = 'ba ce di fo gu ha ke li mo nu pa re si to vu wa xe yi zo mar'.split(' ');
const PAGE =
  'Here is a screenshot of the page. The viewport shows part of it, and this text is visible in the viewport:';
const ROUTINE = ['npm test', 'git status', 'npm run build', 'git diff'];

export const STYLES = ['team', 'coder'];

function chance(seed) {
  let state = Math.imul(seed, 0x9e3779b1);
  const next = () => {
    state = (state + 0x6d2b79f5) | 0;
    const mixed = Math.imul(state ^ (state >>> 15), state | 1);
    return ((mixed ^ (mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61))) >>> 0) / 2 ** 32;
  };
  const between = (least, most) => least + Math.floor(next() * (most - least + 1));
  return { next, between, pick: (list) => list[between(0, list.length - 1)] };
}

const wordNumbered = (number) => [...number.toString(20)].map((digit) => SYLLABLES[parseInt(digit, 20)]).join('');

/** Prose on one topic: small words, numbers, the topic's own words, and others by Zipf's law. */
function writer({ next, between, pick }, topic) {
  const word = () => {
    const kind = next();
    if (kind < 0.4) return pick(SMALL);
    if (kind < 0.44) return String(between(1, 200));
    return kind < 0.62 ? pick(topic) : wordNumbered(Math.floor(5000 ** next()));
  };
  return (least, most) => Array.from({ length: between(least, most) }, word).join(' ');
}

/** `team` is agents that pass set forms to each other. `coder` is one agent with a shell. */
function makeRun(random, style, topic) {
  const say = writer(random, topic);
  const forms = [
    () =>
      `Updated ledger: is the request satisfied? reason: ${say(5, 14)} answer: false. Is it in a loop? reason: ` +
      `${say(4, 10)} answer: false. Is progress being made? answer: true. Next speaker and instruction: ${say(5, 14)}`,
    () => `Please ${say(4, 16)}`,
    () => 'Next speaker: the browser',
    () => `I clicked ${say(1, 3)}. ${PAGE} ${say(10, 120)}`,
  ];
  return Array.from({ length: random.between(24, 60) }, (_, at) => {
    if (style === 'team') return { text: forms[at % forms.length]() };
    const kind = random.next();
    if (kind < 0.25) return { text: say(8, 60), result: say(4, 12) };
    if (kind < 0.5) return { text: say(0, 6), command: random.pick(ROUTINE), result: `exit 0 ${say(0, 10)}` };
    const program = random.pick(['cat', 'grep -n', 'sed -i', 'python']);
    return { text: say(0, 20), command: `${program} ${say(1, 4)} src/${random.pick(topic)}.py`, result: say(3, 60) };
  });
}

function exchangesOf(prompt, steps) {
  return steps.map(({ text, command }, id) => {
    const content = id === 0 ? prompt : (steps[id - 1].result ?? steps[id - 1].text);
    const body = { model: 'model', messages: [{ role: 'user', content }], tools: [{ name: 'Bash' }] };
    const call = command ? [{ type: 'tool_use', id: `call_${id}`, name: 'Bash', input: { command } }] : [];
    return {
      idx: id,
      request: { method: 'POST', path: '/v1/messages', body },
      response: { status: 200, body: { type: 'message', content: [{ type: 'text', text }, ...call], usage: {} } },
    };
  });
}

/**
 * Each pair has the exchanges of `good` and `bad`, and their `fork`. On the shared part, one run or both lose about a
 * tenth of their words, one step is repeated, often just before the fork, and some pairs lose a step too.
 */
export function* splicedPairs(seed, count) {
  const random = chance(seed);
  const { next, between } = random;
  const newTopic = () => Array.from({ length: 25 }, () => wordNumbered(between(5000, 150_000)));
  const thinned = (text) => text?.replace(/\S+ ?/g, (word) => (next() < 0.1 ? '' : word));
  const reworded = (step) => ({ ...step, text: thinned(step.text), result: thinned(step.result) });
  for (let made = 0; made < count; made++) {
    const style = STYLES[made % STYLES.length];
    const topic = newTopic();
    const run = makeRun(random, style, topic);
    // Half the time the other run works on the same subject, as a real second try does.
    const other = makeRun(random, style, next() < 0.5 ? topic : newTopic());
    const at = between(4, Math.min(run.length, other.length) - 4);
    const shared = run.slice(0, at);
    const heads = [shared.map(reworded), next() < 0.3 ? shared.map(reworded) : [...shared]];
    const repeated = next() < 0.4 ? at - between(1, 3) : between(0, at - 1);
    heads[0].splice(repeated + 1, 0, reworded(shared[repeated]));
    if (next() < 0.25) heads[1].splice(between(1, at - 2), 1);
    if (next() < 0.5) heads.reverse();
    const prompt = writer(random, topic)(15, 40);
    yield {
      style,
      good: exchangesOf(prompt, [...heads[0], ...run.slice(at)]),
      bad: exchangesOf(prompt, [...heads[1], ...other.slice(at)]),
      fork: { good: heads[0].length, bad: heads[1].length },
    };
  }
}

/** The shares of pairs whose fork is found exactly, and within three steps, in both runs. */
export function scoreForks(pairs, findFork) {
  const errors = Array.from(pairs, ({ good, bad, fork }) => {
    const found = findFork(good, bad);
    return found ? Math.max(Math.abs(found.good - fork.good), Math.abs(found.bad - fork.bad)) : Infinity;
  });
  const share = (steps) => errors.filter((error) => error <= steps).length / errors.length;
  return { pairs: errors.length, exact: share(0), withinThree: share(3) };
}

/** Stands in for a cassette on disk, to spare writing thousands of them. */
export const inMemory = (exchanges) =>
  Object.assign([...exchanges], { file: 'generated', head: {}, exchange: (idx) => exchanges[idx] });
