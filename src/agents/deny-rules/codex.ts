import { join } from 'node:path';
import { isRecord, recordsOf, type Fields } from '../../core/record';
import { strings, valueAt } from '../shared/fields';
import { literal, type DenyRule, type DenyRuleReader, type Meaning } from './deny-rule';

const STARLARK = /#.*|"""[^]*?"""|r?"(?:\\.|[^"\\\n])*"|r?'(?:\\.|[^'\\\n])*'|\w+|\S/g;

/** Reads each `prefix_rule` whose decision is `forbidden`, from rules files and from an organisation's requirements. */
export function codexDenyRules(systemFolder: string): DenyRuleReader {
  return ({ user, projects }, read) => {
    const folders = [user, systemFolder, ...projects.map((project) => join(project, '.codex'))];
    const files = folders.flatMap((folder) => read.filesIn(join(folder, 'rules'), '.rules'));
    const requirements = join(systemFolder, 'requirements.toml');
    return [
      ...files.flatMap((file) => callsIn(read.text(file)).flatMap((call) => ruleOf(file, argumentsOf(call), call))),
      ...recordsOf(valueAt(read.toml(requirements), 'rules', 'prefix_rules')).flatMap((rule) =>
        ruleOf(requirements, rule, []),
      ),
    ];
  };
}

/** The tokens between the brackets of each call, as a list for each argument. */
function callsIn(source: string): string[][][] {
  const tokens = (source.match(STARLARK) ?? []).filter((token) => !token.startsWith('#'));
  const calls: string[][][] = [];
  let depth = 0;
  for (const [at, token] of tokens.entries()) {
    if (depth === 0) {
      if (token !== '(' || tokens[at - 1] !== 'prefix_rule') continue;
      calls.push([[]]);
      depth = 1;
      continue;
    }
    depth += Number('([{'.includes(token)) - Number(')]}'.includes(token));
    if (depth === 1 && token === ',') calls.at(-1)?.push([]);
    else if (depth > 0) calls.at(-1)?.at(-1)?.push(token);
  }
  return calls;
}

/** A value that is computed, and not written out, is null. */
function valueOf(tokens: readonly string[]): unknown {
  const json = tokens
    .filter((token, at) => token !== ',' || tokens[at + 1] !== ']')
    .map((token) => (token.startsWith("'") ? JSON.stringify(token.slice(1, -1).replace(/\\(['\\])/g, '$1')) : token));
  try {
    return JSON.parse(json.join(' '));
  } catch {
    return null;
  }
}

function argumentsOf(call: readonly string[][]): Fields {
  return Object.fromEntries(
    call.map((tokens, at) => {
      const isNamed = tokens[1] === '=';
      return [isNamed ? tokens[0] : ['pattern', 'decision'][at], valueOf(tokens.slice(isNamed ? 2 : 0))];
    }),
  ) as Fields;
}

function ruleOf(file: string, { pattern, decision }: Fields, call: readonly string[][]): DenyRule[] {
  if (decision !== 'forbidden' && decision !== null) return [];
  if (decision === null || !Array.isArray(pattern))
    return [{ file, text: `prefix_rule(${call[0]?.join('') ?? ''})`, meaning: 'Belay runs no Starlark' }];
  const choices = pattern.map((word) => (isRecord(word) ? strings(word.token, word.any_of) : strings(word)));
  return [{ file, text: choices.map((choice) => choice.join('|')).join(' '), meaning: meaningOf(choices) }];
}

function meaningOf(choices: readonly string[][]): Meaning {
  const [program, ...words] = choices.map((choice) => choice.map(literal));
  if (!program || choices.some((choice) => choice.length === 0)) return 'its pattern is not a list of words';
  return [{ program, words, position: 'start' }];
}
