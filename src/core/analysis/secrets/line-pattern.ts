import { isKnown } from '../values';

export interface PatternSyntax {
  dialect: 'basic' | 'extended' | 'fixed';
  ignoresCase?: boolean;
}

const MAX_PATTERN = 2000;
/** The most steps that a match may take at worst. */
const MAX_STEPS = 2e7;
const ATOMS = /\[\^?\]?(?:\[:\w{1,8}:\]|[^\]]){0,200}\]|\\[^]|[^]/g;
const CLASSES: Record<string, string> = {
  alpha: 'A-Za-z',
  digit: '\\d',
  alnum: 'A-Za-z\\d',
  upper: 'A-Z',
  lower: 'a-z',
  xdigit: '\\dA-Fa-f',
  space: '\\s',
  blank: ' \\t',
  print: ' -~',
  graph: '!-~',
  punct: '!-/:-@\\[-`{-~',
};

/** A pattern of grep or sed. An agent wrote it, so it is run only on lines where it cannot take long. */
export class LinePattern {
  private constructor(
    private readonly regex: RegExp,
    private readonly choices: readonly Choice[],
  ) {}

  /** Nothing if the pattern is not known, or has no counterpart here. */
  static of(pattern: string, { dialect, ignoresCase = false }: PatternSyntax): LinePattern | undefined {
    if (!isKnown(pattern) || pattern.length > MAX_PATTERN) return undefined;
    const body = dialect === 'fixed' ? pattern : pattern.replace(/^\(\?i\)/, '');
    const atoms =
      dialect === 'fixed'
        ? Array.from(body, escaped)
        : (body.match(ATOMS) ?? []).map((atom) => translated(atom, dialect));
    if (atoms.some((atom) => /^\\[A-CE-JL-RT-VX-Zace-mo-qu-z]$/.test(atom) && atom !== '\\B')) return undefined;
    try {
      return new LinePattern(
        new RegExp(atoms.join(''), ignoresCase || body !== pattern ? 'gi' : 'g'),
        choicesOf(atoms),
      );
    } catch {
      return undefined;
    }
  }

  /** The expression, if it is sure to be quick on this line. */
  for(line: string): RegExp | undefined {
    const isQuick = this.choices.every(({ repeats, ways }) => ways * (line.length + 1) ** (repeats + 1) <= MAX_STEPS);
    return isQuick ? this.regex : undefined;
  }

  /** Nothing if it cannot be told. */
  matches(line: string): boolean | undefined {
    const regex = this.for(line);
    if (regex) return line.search(regex) >= 0;
    const lower = line.toLowerCase();
    return this.choices.some(({ words }) => words.every((word) => lower.includes(word))) ? undefined : false;
  }
}

/** One side of a `|` that is in no group. */
interface Choice {
  repeats: number;
  /** How many ways there are through its groups and optional parts. */
  ways: number;
  /** Text that every match holds, in lower case. */
  words: string[];
}

function choicesOf(atoms: readonly string[]): Choice[] {
  const choices: Choice[] = [];
  let choice: Choice = { repeats: 0, ways: 1, words: [] };
  let word = '';
  const groups: number[] = [];
  for (const [at, atom] of [...atoms, '|'].entries()) {
    const isPlain = groups.length === 0 && /^[A-Za-z_=: -]$/.test(atom) && !/^[*?{]$/.test(atoms[at + 1] ?? '');
    if (isPlain) word += atom.toLowerCase();
    else if (word !== '') [choice.words, word] = [[...choice.words, word], ''];
    const isRepeat =
      atom === '*' || atom === '+' || (atom === '{' && !/^\{\d+\}/.test(atoms.slice(at, at + 6).join('')));
    if (/^\\[1-9]$/.test(atom) || (/^[*+{]$/.test(atom) && atoms[at - 1] === ')')) choice.ways = Infinity;
    else if (isRepeat) choice.repeats++;
    else if (atom === '?') choice.ways *= 2;
    else if (atom === '(') groups.push(1);
    else if (atom === ')') choice.ways *= groups.pop() ?? 1;
    else if (atom === '|' && groups.length > 0) groups.push((groups.pop() ?? 1) + 1);
    else if (atom === '|') {
      choices.push(choice);
      choice = { repeats: 0, ways: 1, words: [] };
    }
  }
  return choices;
}

function escaped(character: string): string {
  return character.replace(/[\\^$.*+?()[\]{}|]/, '\\$&');
}

function translated(atom: string, dialect: PatternSyntax['dialect']): string {
  if (atom.length > 2)
    return atom.replace(/^(\[\^?)\]/, '$1\\]').replace(/\[:(\w+):\]/g, (whole, name: string) => CLASSES[name] ?? whole);
  if (atom === '\\<' || atom === '\\>') return '\\b';
  if (atom === '\\K') return '';
  if (dialect !== 'basic' || !/^\\?[(){}|+?]$/.test(atom)) return atom;
  return atom.length === 2 ? atom.slice(1) : `\\${atom}`;
}
