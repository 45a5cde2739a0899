import { forEachChild, parse, type SyntaxNode, type Word, type WordPart } from 'unbash';
import { expandGlob } from '../files/globbing';
import { escapeGlob, hasWildcard } from '../glob';
import { childOf, parentOf } from '../paths';
import { token } from '../values';
import { expandBraces } from './braces';
import { expandParameter, lookUp } from './parameters';
import type { Frame, State } from './state';
import { withModifiers } from './zsh';

/** `loose` text came from an unquoted expansion, and `break` parts the elements of `"$@"`. */
interface Piece {
  kind: 'quoted' | 'glob' | 'loose' | 'break';
  text: string;
}

/** The arguments that a word becomes. */
export function expandWord(frame: Frame, state: State, word: Word): string[] {
  if (!word.parts && !word.text.startsWith('~')) return [word.value];
  if (!word.parts?.some(({ type }) => type === 'BraceExpansion')) return fieldsOf(frame, state, word);
  return expandBraces(word.text).flatMap((text) => {
    frame.scope.run.spend(0.05);
    if (/^[\w./-]+$/.test(text)) return [text];
    const source = `: ${text}`;
    const command = parse(source).commands[0]?.command;
    const [inner] = command?.type === 'Command' ? command.args : [];
    return inner?.type === 'Word' ? fieldsOf({ ...frame, source }, state, inner) : [];
  });
}

/** A word where there is no splitting or globbing, as in an assignment. */
export function expandText(frame: Frame, state: State, word: Word): string {
  return joined(piecesOfWord(frame, state, word));
}

export function expandPattern(frame: Frame, state: State, word: Word): string {
  return piecesOfWord(frame, state, word).map(patternOf).join('');
}

export function expandParts(frame: Frame, state: State, parts: readonly WordPart[]): string {
  return joined(parts.flatMap((part) => piecesOf(frame, state, part, true)));
}

/** Runs the substitutions in a node whose own value does not matter. */
export function runSubstitutions(frame: Frame, state: State, node: SyntaxNode): void {
  if (node.type === 'Script') frame.interpreter.substitute(frame, node, state);
  else forEachChild(node, (child) => runSubstitutions(frame, state, child));
}

function joined(pieces: readonly Piece[]): string {
  return pieces.map(({ text }) => text).join('');
}

function patternOf({ kind, text }: Piece): string {
  return kind === 'quoted' ? escapeGlob(text) : text;
}

function fieldsOf(frame: Frame, state: State, word: Word): string[] {
  const fields: Piece[][] = [[]];
  const separators = state.variables.get('IFS')?.values[0] ?? ' \t\n';
  const splitter = new RegExp(`[\0${separators.slice(0, 16).replace(/[\\\]^-]/g, '\\$&')}]`);
  for (const piece of piecesOfWord(frame, state, word)) {
    if (piece.kind === 'break') fields.push([]);
    else if (piece.kind !== 'loose') fields.at(-1)?.push(piece);
    else {
      for (const [at, text] of piece.text.split(splitter).entries()) {
        if (at > 0) fields.push([]);
        if (text !== '') fields.at(-1)?.push({ kind: 'glob', text });
      }
    }
  }
  frame.scope.run.spend(fields.length / 50);
  return fields.filter((field) => field.length > 0).flatMap((field) => globbed(frame, state, field));
}

function globbed(frame: Frame, { cwd, options }: State, field: readonly Piece[]): string[] {
  const isGlob = !options.has('noglob') && field.some(({ kind, text }) => kind === 'glob' && hasWildcard(text));
  if (!isGlob) return [joined(field)];
  // zsh crosses folders with `**` unasked, and an agent's shell is often zsh.
  const how = { dots: options.has('dotglob') || /\*\(\W?N?D[N.]?\)$/.test(joined(field)), deep: true };
  const found = expandGlob(frame.scope.with({ cwd }), field.map(patternOf).join(''), how);
  return found.length > 0 ? found : [joined(field)];
}

function piecesOfWord(frame: Frame, state: State, word: Word): Piece[] {
  const pieces: Piece[] = word.parts
    ? piecesOfParts(frame, state, word.parts, false)
    : [{ kind: 'quoted', text: word.value }];
  const [tilde, user = ''] = /^~([\w.+-]*)(?=\/|$)/.exec(word.text) ?? [];
  const [first] = pieces;
  if (tilde !== undefined && first) first.text = homeOf(frame, state, user) + first.text.slice(tilde.length);
  return pieces;
}

function homeOf(frame: Frame, state: State, user: string): string {
  const [home = ''] = lookUp(frame, state, user === '+' ? 'PWD' : user === '-' ? 'OLDPWD' : 'HOME');
  if (/^[+-]?$/.test(user)) return home;
  return user === 'root' ? '/root' : childOf(parentOf(frame.scope.places.home), user);
}

function piecesOfParts(frame: Frame, state: State, parts: readonly WordPart[], isQuoted: boolean): Piece[] {
  let used = 0;
  return parts.flatMap((part, at) => {
    const [first, ...rest] = piecesOf(frame, state, part, isQuoted);
    if (!first) return [];
    const modified = part.type === 'SimpleExpansion' ? withModifiers(first.text, parts[at + 1]) : undefined;
    const text = modified?.value ?? first.text.slice(used);
    used = modified?.used ?? 0;
    return [{ ...first, text }, ...rest];
  });
}

function piecesOf(frame: Frame, state: State, part: WordPart, isQuoted: boolean): Piece[] {
  const expanded = (values: readonly string[]): Piece[] =>
    values.flatMap((text, at): Piece[] => {
      frame.scope.run.spend(text.length / 500);
      const piece: Piece = { kind: isQuoted ? 'quoted' : 'loose', text };
      return at === 0 ? [piece] : [{ kind: 'break', text: ' ' }, piece];
    });
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return [{ kind: 'quoted', text: part.value }];
    case 'DoubleQuoted':
    case 'LocaleString': {
      const pieces = piecesOfParts(frame, state, part.parts, true);
      return pieces.length > 0 || part.text.includes('@') ? pieces : [{ kind: 'quoted', text: '' }];
    }
    case 'SimpleExpansion': {
      const values = lookUp(frame, state, part.text.slice(1));
      // Where bash takes an array's first element, zsh takes them all.
      return expanded(!isQuoted || /^\$[@*]$/.test(part.text) ? values : values.slice(0, 1));
    }
    case 'ParameterExpansion':
      return expanded(
        expandParameter(frame, state, part, {
          text: (word) => expandText(frame, state, word),
          pattern: (word) => expandPattern(frame, state, word),
        }),
      );
    case 'CommandExpansion':
      return expanded([withoutLastNewlines(frame.interpreter.substitute(frame, part.script, state))]);
    case 'ProcessSubstitution': {
      const path = `/proc/substitution/${frame.scope.run.nextSerial()}`;
      frame.scope.run.disk.plan(path, {
        kind: 'file',
        content: frame.interpreter.substitute(frame, part.script, state),
      });
      return [{ kind: 'quoted', text: part.operator === '<' ? path : '/dev/stdout' }];
    }
    case 'ArithmeticExpansion':
      runSubstitutions(frame, state, part);
      return [{ kind: 'quoted', text: token('unknown', part.text) }];
    case 'BraceExpansion':
    case 'ExtendedGlob':
    case 'Glob':
      runSubstitutions(frame, state, part);
      return [{ kind: part.type === 'BraceExpansion' ? 'quoted' : 'glob', text: part.text }];
  }
}

function withoutLastNewlines(text: string): string {
  let end = text.length;
  while (text[end - 1] === '\n') end--;
  return text.slice(0, end);
}
