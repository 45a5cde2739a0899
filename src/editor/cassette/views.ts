import { statSync } from 'node:fs';
import { compareRuns } from '../../cassette/compare/compare';
import { REASONS } from '../../cassette/compare/pairing';
import { headline } from '../../cassette/compare/describe';
import { recordedPlaces } from '../../cassette/places';
import type { Part, ModelToolCall } from '../../cassette/providers/message';
import { Cassette } from '../../cassette/file/reader';
import { callsIn, commandOf, partText, turnOf, type Turn } from '../../cassette/turn';
import { canonicalJson, describeAction } from '../../core/action';
import { messageOf, plural, truncate } from '../../core/text';
import { actionOfProviderCall } from '../../agents/translate';
import type { Alignment, Listed, Outline, Excerpt, ReplayStep } from '../../panel/replays/endpoints';
import { diskView, toPortablePath } from '../../storage/disk/disk-view';

// What the Replays page shows, made small enough to send to a webview.

const MAX_LABEL = 120;
const MAX_EXCERPT_LENGTH = 20_000;
const MAX_EXCERPTS = 200;
export const PEEK_BYTES = 2 ** 20;
const MAX_REMEMBERED = 500;

const remembered = new Map<string, { stamp: string; value: unknown }>();

/** Pages ask again at every change in the window, and a cassette seldom changes. */
export function whileUnchanged<Value>(name: string, files: string[], make: () => Value): Value {
  const key = JSON.stringify([name, files]);
  const stats = files.map((file) => statSync(file, { throwIfNoEntry: false }));
  const stamp = JSON.stringify(stats.map((one) => [one?.size, one?.mtimeMs]));
  const known = remembered.get(key);
  if (known?.stamp === stamp) return known.value as Value;
  const value = make();
  if (remembered.size >= MAX_REMEMBERED) remembered.clear();
  remembered.set(key, { stamp, value });
  return value;
}

export const openCassette = (file: string): Cassette => whileUnchanged('cassette', [file], () => new Cassette(file));

export function listCassettes({ files, limit }: { files: string[]; limit: number }): {
  shown: Listed[];
  total: number;
} {
  const found = files.flatMap((file) => {
    const stats = statSync(file, { throwIfNoEntry: false });
    return stats ? [{ file, bytes: stats.size, modified: stats.mtimeMs }] : [];
  });
  const newest = found.sort((a, b) => b.modified - a.modified).slice(0, limit);
  return {
    shown: newest.map((entry) => ({ ...entry, ...whileUnchanged('peek', [entry.file], () => peek(entry.file)) })),
    total: found.length,
  };
}

function peek(file: string): Pick<Listed, 'title' | 'agent' | 'folder' | 'fault'> {
  try {
    const cassette = new Cassette(file, PEEK_BYTES);
    const turns = [...cassette].map(turnOf).filter(({ asksModel }) => asksModel);
    const prompt = (turns.find(({ offersTools }) => offersTools) ?? turns[0])?.told.at(-1);
    const { agent, folder } = cassette.head.recorded ?? {};
    const title = prompt ? truncate(partText(prompt), MAX_LABEL) : '';
    return { title, agent, folder: folder && diskView.realPath(toPortablePath(folder)) };
  } catch (error) {
    return { title: '', fault: messageOf(error) };
  }
}

export function outlineOf({ file }: { file: string }): Outline {
  return whileUnchanged('outline', [file], () => {
    const cassette = openCassette(file);
    const { folder } = recordedPlaces(cassette);
    const outline: Outline = {
      agent: cassette.head.recorded?.agent,
      folder,
      isTorn: cassette.isTorn,
      tokens: { input: 0, output: 0 },
      steps: [],
    };
    let [start, end] = [Infinity, -Infinity];
    for (const exchange of cassette) {
      const { request, timing } = exchange;
      const turn = turnOf(exchange);
      const { kind, label } = turn.asksModel
        ? gistOf(turn, folder)
        : ({ kind: 'side', label: `${request.method} ${request.path}` } as const);
      outline.steps.push({ kind, label: truncate(label, MAX_LABEL), totalMs: timing?.total_ms });
      outline.tokens.input += turn.answer.tokens?.input ?? 0;
      outline.tokens.output += turn.answer.tokens?.output ?? 0;
      if (timing)
        [start, end] = [
          Math.min(start, Date.parse(timing.started)),
          Math.max(end, Date.parse(timing.started) + timing.total_ms),
        ];
    }
    return { ...outline, totalMs: end >= start ? end - start : undefined };
  });
}

function gistOf({ answer, error }: Turn, folder: string | undefined): Outline['steps'][number] {
  if (error) return { kind: 'error', label: error };
  const [call, ...others] = callsIn(answer);
  if (!call)
    return {
      kind: 'text',
      label: answer.parts.map((part) => (part.kind === 'text' ? part.text : '')).join('') || 'No text',
    };
  const action = commandOf(call) ?? describeAction(actionOfProviderCall(call.name, call.input));
  const label = folder ? action.replaceAll(`${folder}/`, '') : action;
  return { kind: 'call', label: others.length > 0 ? `${plural(others.length + 1, 'call')}: ${label}` : label };
}

export function stepOf({ file, idx }: { file: string; idx: number }): ReplayStep {
  const exchange = openCassette(file).exchange(idx);
  const { request, timing } = exchange;
  const { model, told, answer, error } = turnOf(exchange);
  const calls = callsIn(answer);
  const excerptOf = (part: Part, speaker: 'prompt' | 'text'): Excerpt => {
    if (part.kind === 'call')
      return { kind: 'call', text: inputText(part), call: { name: part.name, index: calls.indexOf(part) } };
    if (part.kind === 'result') return { kind: part.isError ? 'failed result' : 'result', text: part.text };
    return { kind: part.kind === 'text' ? speaker : part.kind, text: part.text };
  };
  const excerpts = [
    ...told.slice(-MAX_EXCERPTS).map((part) => excerptOf(part, 'prompt')),
    ...answer.parts.slice(0, MAX_EXCERPTS).map((part) => excerptOf(part, 'text')),
    ...(error ? [{ kind: 'error', text: error } as const] : []),
  ];
  return {
    target: truncate(model || `${request.method} ${request.path}`, MAX_LABEL),
    tokens: answer.tokens,
    timing: timing && { firstByteMs: timing.first_byte_ms, totalMs: timing.total_ms },
    excerpts: excerpts.map((excerpt) => ({ ...excerpt, text: shortened(excerpt.text) })),
  };
}

function shortened(text: string): string {
  const rest = text.length - MAX_EXCERPT_LENGTH;
  return rest > 0 ? `${truncate(text, MAX_EXCERPT_LENGTH)}\n(${plural(rest, 'more character')} in the file)` : text;
}

/** Text arguments keep their lines, which JSON would escape. */
function inputText(call: ModelToolCall): string {
  const { input } = call;
  if (typeof input !== 'object' || input === null) return String(input);
  const lines = Object.entries(input).map(([name, value]) => {
    const text = typeof value === 'string' ? value.trimEnd() : canonicalJson(value);
    return `${name}:${text.includes('\n') ? '\n' : ' '}${text}`;
  });
  return commandOf(call) ?? lines.join('\n');
}

export function alignmentOf({ good, bad }: { good: string; bad: string }): Alignment {
  return whileUnchanged('alignment', [good, bad], () => {
    const comparison = compareRuns(openCassette(good), openCassette(bad));
    const rows = comparison.rows.map((row) => ({ ...row, reason: row.reason && REASONS[row.reason] }));
    return { headline: headline(comparison), rows, forkRow: comparison.forkRow };
  });
}
