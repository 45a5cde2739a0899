interface Known {
  name: string;
  takes: 'nothing' | 'value' | 'attached';
}

export interface OptionSyntax {
  /** Long options may be cut short, as with git and the GNU tools. */
  abbreviated?: boolean;
  /** The first operand ends the options, as with a program that runs another. */
  stopAtOperand?: boolean;
  /** `-name` is one option, as with Go and Java programs. It is reported as `--name`. */
  singleDash?: boolean;
}

const parsedSpecs = new Map<string, Map<string, Known>>();

/**
 * A command line, read by a spec such as `-r|-R|--recursive -t|--target= -i|--in-place?`. The last spelling is the
 * one to ask for. `=` marks an option that takes a value, and `?` one whose value must be attached.
 */
export class Options {
  readonly operands: string[] = [];
  /** How many operands came before `--`, if there was one. */
  dashesAt: number | undefined;
  readonly given: { name: string; value?: string }[] = [];
  readonly #known: Map<string, Known>;
  readonly #lastAt = new Map<string, number>();

  constructor(args: readonly string[], spec = '', syntax: OptionSyntax = {}) {
    this.#known = parseSpec(spec);
    let at = 0;
    const next = (): string | undefined => args[at++];
    for (let arg = next(); arg !== undefined; arg = next()) {
      const ended = this.dashesAt !== undefined || (syntax.stopAtOperand && this.operands.length > 0);
      if (ended || arg === '-' || !arg.startsWith('-')) this.operands.push(arg);
      else if (arg === '--') this.dashesAt = this.operands.length;
      else if (arg.startsWith('--')) this.#readLong(arg, next, syntax);
      else if (syntax.singleDash) this.#readLong(`-${arg}`, next, syntax);
      else this.#readShort(arg, next);
    }
    this.given.forEach(({ name }, index) => this.#lastAt.set(name, index));
  }

  /** Whether any of these is on. The last mention wins, so `--no-x` and `--x=false` switch it off. */
  has(...names: string[]): boolean {
    return names.some((name) => {
      const last = this.given[Math.max(this.#lastAt.get(name) ?? -1, this.#lastAt.get(`--no-${name.slice(2)}`) ?? -1)];
      return last?.name === name && !/^(?:false|none)$/i.test(last.value ?? '');
    });
  }

  values(...names: string[]): string[] {
    return this.given.flatMap(({ name, value }) => (value !== undefined && names.includes(name) ? [value] : []));
  }

  value(...names: string[]): string | undefined {
    return this.values(...names).at(-1);
  }

  #readLong(arg: string, next: () => string | undefined, { abbreviated }: OptionSyntax): void {
    const equals = arg.indexOf('=');
    const typed = equals < 0 ? arg : arg.slice(0, equals);
    const known = this.#known.get(typed) ?? (abbreviated ? this.#complete(typed) : undefined);
    const value = equals >= 0 ? arg.slice(equals + 1) : known?.takes === 'value' ? next() : undefined;
    this.given.push({ name: known?.name ?? typed, value });
  }

  /** An ambiguous start is an error in the real program, so the first fit will do. */
  #complete(typed: string): Known | undefined {
    for (const [spelling, known] of this.#known) if (spelling.startsWith(typed)) return known;
    return undefined;
  }

  #readShort(arg: string, next: () => string | undefined): void {
    for (let at = 1; at < Math.min(arg.length, 64); at++) {
      const typed = `-${arg.charAt(at)}`;
      const { name, takes } = this.#known.get(typed) ?? { name: typed, takes: 'nothing' };
      const rest = arg.slice(at + 1);
      if (takes === 'nothing' && !rest.startsWith('=')) {
        this.given.push({ name });
        continue;
      }
      this.given.push({ name, value: rest === '' && takes === 'value' ? next() : rest.replace(/^=(?=.)/, '') });
      return;
    }
  }
}

export const GNU: OptionSyntax = { abbreviated: true };
export const WRAPPER: OptionSyntax = { stopAtOperand: true };

function parseSpec(spec: string): Map<string, Known> {
  let known = parsedSpecs.get(spec);
  if (known) return known;
  known = new Map();
  for (const entry of spec.split(/\s+/).filter(Boolean)) {
    const takes = entry.endsWith('=') ? 'value' : entry.endsWith('?') ? 'attached' : 'nothing';
    const spellings = entry.replace(/[=?]$/, '').split('|');
    for (const spelling of spellings) known.set(spelling, { name: spellings.at(-1) ?? spelling, takes });
  }
  parsedSpecs.set(spec, known);
  return known;
}
