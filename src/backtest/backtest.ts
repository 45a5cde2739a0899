import { resolve } from 'node:path';
import { agentsWith, type AgentWith } from '../agents/registry';
import { actionOfTool } from '../agents/translate';
import { describeAction, type Action } from '../core/action';
import { maskSecrets } from '../core/mask';
import { LOSS_RULES } from '../core/rules/loss-rules';
import { interrupts, type Finding, type Stance } from '../core/rules/rule';
import { messageOf, truncate } from '../core/text';
import type { Governor } from '../governor/governor';
import { errorCode } from '../storage/files';
import type { Home } from '../storage/home';
import { SeenIds } from './seen-ids';
import { findTranscripts, readCalls, type PastCall } from './transcripts';

export interface RuleTally {
  rule: string;
  stance: Stance;
  calls: number;
  perThousand: number;
  /** Whether the rule looks at what is on disk, which was judged as it is today. */
  dependsOnFiles: boolean;
  examples: string[];
}

export interface Backtest {
  source: string;
  transcripts: number;
  calls: number;
  /** Calls that would have been refused, or have waited for the person. */
  stopped: number;
  perThousand: number;
  from: string | null;
  to: string | null;
  /** Those that stop first, and then the most frequent. */
  rules: RuleTally[];
  /** How many lines or files could not be read, and where the first few are. */
  unreadable: { count: number; places: string[] };
  faults: string[];
  caveat: string;
}

export interface Watch {
  onProgress?: (fraction: number) => void;
  signal?: AbortSignal;
}

const CAVEAT =
  'The state of the files at the time is unknown. Each call was judged against the files as they are now, with all ' +
  'uncommitted work taken to be yours, so a delete or a discard may have been stopped more often then, or less.';
const MAX_EXAMPLES = 3;
const MAX_EXAMPLE_LENGTH = 120;
const MAX_FOLDERS = 64;

export function transcriptsFolder({ userHome }: Home): string {
  const { folder, transcripts } = transcribedAgent();
  return resolve(folder(userHome, process.env), transcripts.folder);
}

/** What today's policy makes of the calls in an agent's transcripts. Changes nothing. */
export async function backtest(
  governor: Governor,
  source: string,
  { onProgress, signal }: Watch = {},
): Promise<Backtest> {
  const agent = transcribedAgent();
  const transcripts = await findTranscripts(source);
  const total = transcripts.reduce((sum, { bytes }) => sum + bytes, 0);
  const tally = new Tally();
  const faults = new Set<string>();
  const judge = judgeWith(governor, agent.name, faults);
  const seen = new SeenIds();
  let done = 0;
  const advance = (bytes: number): void => {
    signal?.throwIfAborted();
    onProgress?.(Math.min(1, (done += bytes) / total));
  };

  for (const { file } of transcripts) {
    try {
      for await (const call of readCalls(file, agent.transcripts, advance)) {
        if (typeof call === 'number') tally.noteUnreadable(`${file}, line ${call}`);
        // Resuming a session copies its entries.
        else if (call.id === undefined || seen.add(call.id)) {
          const action = actionOfTool(call.tool, call.input, { agent: agent.name });
          tally.noteCall(call.at, action, await judge(call, action));
        }
      }
    } catch (error) {
      if (signal?.aborted || errorCode(error) === undefined) throw error;
      tally.noteUnreadable(`${file}: ${messageOf(error)}`);
    }
  }
  return { source, transcripts: transcripts.length, ...tally.summary(), faults: [...faults], caveat: CAVEAT };
}

function transcribedAgent(): AgentWith<'transcripts'> {
  const [agent] = agentsWith('transcripts');
  if (!agent) throw new Error("Belay can read no agent's transcripts.");
  return agent;
}

/** Only the findings count: the trust or the freeze that an agent has today says nothing about its past. */
function judgeWith(
  governor: Governor,
  agent: string,
  faults: Set<string>,
): (call: PastCall, action: Action) => Promise<Finding[]> {
  const previewers = new Map<string, ReturnType<Governor['previewer']>>();
  return async ({ cwd, origin }, action) => {
    const key = `${cwd}\0${origin}`;
    let preview = previewers.get(key);
    if (!preview) {
      if (previewers.size >= MAX_FOLDERS) previewers.clear();
      const setting = await governor.contextAt(cwd, origin);
      for (const fault of setting.policyFaults) faults.add(fault);
      previewers.set(key, (preview = governor.previewer(agent, setting)));
    }
    return (await preview(action)).findings;
  };
}

class Tally {
  readonly #rules = new Map<string, Omit<RuleTally, 'perThousand'>>();
  readonly #unreadable: Backtest['unreadable'] = { count: 0, places: [] };
  #calls = 0;
  #stopped = 0;
  #first = Infinity;
  #last = -Infinity;

  noteUnreadable(place: string): void {
    if (this.#unreadable.count++ < MAX_EXAMPLES) this.#unreadable.places.push(place);
  }

  noteCall(at: number, action: Action, findings: readonly Finding[]): void {
    this.#calls++;
    if (at < this.#first) this.#first = at;
    if (at > this.#last) this.#last = at;
    if (findings.some(({ stance }) => interrupts(stance))) this.#stopped++;
    for (const [key, { rule, stance, segment }] of new Map(findings.map((one) => [`${one.rule} ${one.stance}`, one]))) {
      const dependsOnFiles = LOSS_RULES.some(({ id }) => id === rule);
      const counted = this.#rules.get(key) ?? { rule, stance, calls: 0, dependsOnFiles, examples: [] };
      this.#rules.set(key, counted);
      counted.calls++;
      if (counted.examples.length === MAX_EXAMPLES) continue;
      const example = truncate(maskSecrets(segment || describeAction(action)), MAX_EXAMPLE_LENGTH);
      if (!counted.examples.includes(example)) counted.examples.push(example);
    }
  }

  summary(): Omit<Backtest, 'source' | 'transcripts' | 'faults' | 'caveat'> {
    const rate = (count: number): number => (count === 0 ? 0 : Number(((1000 * count) / this.#calls).toFixed(2)));
    const date = (at: number): string | null => (Number.isFinite(at) ? new Date(at).toISOString() : null);
    const rules = [...this.#rules.values()]
      .map((counted) => ({ ...counted, perThousand: rate(counted.calls) }))
      .sort(
        (a, b) =>
          Number(interrupts(b.stance)) - Number(interrupts(a.stance)) ||
          b.calls - a.calls ||
          a.rule.localeCompare(b.rule),
      );
    return {
      calls: this.#calls,
      stopped: this.#stopped,
      perThousand: rate(this.#stopped),
      from: date(this.#first),
      to: date(this.#last),
      rules,
      unreadable: this.#unreadable,
    };
  }
}
