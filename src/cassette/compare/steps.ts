import { canonicalJson } from '../../core/action';
import { isRecord } from '../../core/record';
import { editStrings } from '../file/json';
import { recordedPlaces } from '../places';
import type { Part, ModelToolCall } from '../providers/message';
import type { Cassette } from '../file/reader';
import { requestHashOf } from '../replay/canonical';
import { callsIn, commandOf, partText, turnOf } from '../turn';
import { UUID, withoutPlaces, withoutVolatile } from '../volatile';
import { weigherFor, wordsOf, type WeighedText } from './similarity';

const MAX_STEPS = 2000;
/** Of a longer text, the start and the end are compared. Tool calls are always compared whole. */
const MAX_TEXT = 40_000;

const LOOKUP_TOOL =
  /^(?:read|read_file|read_many_files|view|grep|grep_search|glob|ls|list|list_directory|search_file_content|todo_?write|write_todos|update_plan|web_?search)$/i;
const LOOKUP_COMMAND = /^(?:ls|pwd|cat|head|tail|wc|grep|rg|git (?:status|log|diff|show))(?: [^;&|<>`$\n]*)?$/;

export interface RunStep<Text = WeighedText> {
  idx: number;
  hasFailed: boolean;
  told: Text;
  answer: Text;
  /** What the model said, apart from its calls. */
  prose: string;
  /** One hash for each tool call that may change something. */
  actions: string[];
  /** The model asked for a tool, so the run should go on. */
  awaitsResult: boolean;
}

/** The steps of both runs, with their words on one scale. */
export function stepsOfBoth(good: Cassette, bad: Cassette): [RunStep[], RunStep[]] {
  const runs = [runStepsOf(good), runStepsOf(bad)] as const;
  const weighTold = weigherFor(runs.map((steps) => steps.map(({ told }) => told)));
  const weighAnswer = weigherFor(runs.map((steps) => steps.map(({ answer }) => answer)));
  const weighed = (steps: RunStep<Int32Array>[]): RunStep[] =>
    steps.map((step) => ({ ...step, told: weighTold(step.told), answer: weighAnswer(step.answer) }));
  return [weighed(runs[0]), weighed(runs[1])];
}

/** The steps that make up the job: no token counts, no titles, and no failed attempt that was then retried. */
function runStepsOf(cassette: Cassette): RunStep<Int32Array>[] {
  const unplaced = withoutPlaces(recordedPlaces(cassette));
  const neutral = (text: string): string => unplaced(text).replace(UUID, '<id>');
  const textIn = (parts: Part[]): string => neutral(parts.map((part) => shortened(partText(part))).join('\n'));
  const all = [];
  for (const exchange of cassette) {
    const turn = turnOf(exchange);
    const calls = callsIn(turn.answer).map(withoutCaption);
    const prose = textIn(turn.answer.parts.filter(({ kind }) => kind === 'text'));
    const told = withoutVolatile(textIn(turn.told));
    const step: RunStep<Int32Array> = {
      idx: exchange.idx,
      hasFailed: turn.error !== undefined,
      told: wordsOf(told),
      answer: wordsOf([prose, textIn(calls), shortened(turn.error ?? '')].join('\n')),
      prose,
      awaitsResult: calls.length > 0,
      actions: calls
        .filter((call) => !isLookup(call))
        .map(({ name, input }) => requestHashOf([name, canonicalJson(editStrings(input, neutral))])),
    };
    all.push({
      step,
      request: requestHashOf(told),
      rank: !turn.asksModel ? 0 : turn.offersTools || calls.length > 0 ? 2 : 1,
      offersTools: turn.offersTools,
    });
  }
  const lowestRank = all.some(({ offersTools }) => offersTools) ? 2 : all.some(({ rank }) => rank > 0) ? 1 : 0;
  const steps = all
    .filter(({ rank }) => rank >= lowestRank)
    .filter(({ step, request }, index, main) => !(step.hasFailed && main[index + 1]?.request === request))
    .map(({ step }) => step);
  if (steps.length > MAX_STEPS)
    throw new Error(`${cassette.file} has ${steps.length} steps, and at most ${MAX_STEPS} can be compared.`);
  return steps;
}

const shortened = (text: string): string =>
  text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT / 2)} ${text.slice(-MAX_TEXT / 2)}` : text;

/** A shell call's description does not change what it does. */
function withoutCaption(call: ModelToolCall): ModelToolCall {
  if (!isRecord(call.input) || !commandOf(call)) return call;
  const entries = Object.entries(call.input).filter(([name]) => name !== 'description' && name !== 'justification');
  return { ...call, input: Object.fromEntries(entries) };
}

const isLookup = (call: ModelToolCall): boolean =>
  LOOKUP_TOOL.test(call.name) || LOOKUP_COMMAND.test(commandOf(call) ?? '');
