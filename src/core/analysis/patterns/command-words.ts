import { choicesOf, type Choice, type Pattern } from '../../rules/pattern';
import { matchesGlob } from '../glob';
import { display } from '../values';

interface Operand {
  text: string;
  /** It follows an option, which may or may not take a value. */
  mayBeValue: boolean;
}

const MAX_ARGUMENTS = 200;
const MAX_WORD = 1000;
const BUNDLE = /^-[a-z]{2,4}$/i;

const isOption = (word: string): boolean => word.startsWith('-') && word !== '-';

/** A program's arguments, read with no knowledge of its options. */
export class CommandWords {
  readonly #operands: Operand[] = [];
  /** Each option in all the ways that a rule may spell it. */
  readonly #options: string[][] = [];

  constructor(args: readonly string[]) {
    const words = args.slice(0, MAX_ARGUMENTS).map((arg) => display(arg.slice(0, MAX_WORD)));
    const end = words.includes('--') ? words.indexOf('--') : words.length;
    for (const [at, text] of words.entries()) {
      const before = at <= end ? (words[at - 1] ?? '') : '';
      if (at < end && isOption(text)) this.#options.push(spellingsOf(text, words[at + 1]));
      else if (at !== end) this.#operands.push({ text, mayBeValue: isOption(before) && !before.includes('=') });
    }
  }

  /** The operands that follow the words, if the words are there. */
  after(words: readonly Choice[], position: Pattern['position'] = 'anywhere'): string[] | undefined {
    const starts = position === 'anywhere' ? [...this.#operands.keys(), this.#operands.length] : [0];
    let ends = starts;
    for (const choice of words) {
      const from = ends;
      ends = [...new Set(choicesOf(choice).flatMap((phrase) => phrase.split(' ').reduce(this.#step, from)))];
    }
    const end = position === 'whole' ? ends.find((at) => at === this.#operands.length) : ends[0];
    if (end === undefined || (position === 'whole' && this.#hasOtherOptions(words))) return undefined;
    const rest = this.#operands.slice(end);
    const sure = rest.filter(({ mayBeValue }) => !mayBeValue);
    return (sure.length > 0 ? sure : rest).map(({ text }) => text);
  }

  /** From each place among the operands, to where one more word may lead. An option may stand anywhere. */
  readonly #step = (places: number[], glob: string): number[] => {
    if (places.length === 0 || glob === '') return places;
    if (isOption(glob)) return this.#hasOption(glob) ? places : [];
    const next = new Set<number>();
    for (const place of places) {
      for (let at = place, operand = this.#operands[at]; operand; operand = this.#operands[++at]) {
        if (matchesGlob(glob, operand.text)) next.add(at + 1);
        if (!operand.mayBeValue) break;
      }
    }
    return [...next];
  };

  #hasOption(glob: string): boolean {
    const has = (wanted: string): boolean =>
      this.#options.some((spellings) => spellings.some((spelling) => matchesGlob(wanted, spelling)));
    return has(glob) || (BUNDLE.test(glob) && lettersOf(glob).every(has));
  }

  #hasOtherOptions(words: readonly Choice[]): boolean {
    const named = words.flatMap(choicesOf).flatMap((phrase) => phrase.split(' ').filter(isOption));
    const globs = named.flatMap((glob) => [glob, ...(BUNDLE.test(glob) ? lettersOf(glob) : [])]);
    return this.#options.some((spellings) => !spellings.some((each) => globs.some((glob) => matchesGlob(glob, each))));
  }
}

function lettersOf(bundle: string): string[] {
  return Array.from(bundle.slice(1), (letter) => `-${letter}`);
}

/** `--mode fast` is also `--mode=fast` and `-mode`, and `-rf` is also `-r` and `-f`. */
function spellingsOf(option: string, next: string | undefined): string[] {
  const [, name = '', attached] = /^--?([^=]*)(?:=([^]*))?$/.exec(option) ?? [];
  const value = attached ?? (next === undefined || isOption(next) ? undefined : next);
  const forms = [...(attached === 'false' ? [] : [name]), ...(value === undefined ? [] : [`${name}=${value}`])];
  return [...forms.flatMap((form) => [`-${form}`, `--${form}`]), ...(BUNDLE.test(option) ? lettersOf(option) : [])];
}
