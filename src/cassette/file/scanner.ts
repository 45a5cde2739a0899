import { CASSETTE_LIMITS } from './format';

/** Where a value lies in the file, in bytes. */
export interface Span {
  start: number;
  end: number;
  line: number;
}

type Expectation =
  'value' | 'value or ]' | 'name' | 'name or }' | ':' | ', or a closing bracket' | 'the end of the file';

const code = (character: string): number => character.charCodeAt(0);
const [QUOTE, BACKSLASH, NEWLINE, SPACE] = [code('"'), code('\\'), code('\n'), code(' ')];
const SCALAR = /^(?:true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?)$/;
const MAX_WORD = 400;

/**
 * Checks a cassette's JSON piece by piece, and notes where its parts lie. Holding none of it keeps memory flat, and
 * checking all of it tells damage in the middle from a tail that was never written.
 */
export class Scanner {
  readonly fields = new Map<string, Span>();
  readonly exchanges: Span[] = [];
  hasExchangeList = false;
  line = 1;
  #lineStart = 0;
  #offset = 0;
  #expected: Expectation = 'value';
  readonly #open: string[] = [];
  /** The start of the unfinished value at each depth that is noted. */
  readonly #starts: Omit<Span, 'end'>[] = [];
  #string: 'name' | 'value' | undefined;
  /** What follows a backslash so far. */
  #escape: string | undefined;
  #scalar = '';
  /** The latest name in the outermost object. */
  #field = '';

  get isComplete(): boolean {
    return this.#expected === 'the end of the file';
  }

  feed(chunk: Uint8Array): void {
    const base = this.#offset;
    for (let at = 0; at < chunk.length; at++) {
      let byte = chunk[at] ?? 0;
      if (this.#string && this.#escape === undefined && !this.#isInField) {
        // Nearly all of a cassette is plain text inside strings.
        while (byte >= SPACE && byte !== QUOTE && byte !== BACKSLASH && at + 1 < chunk.length) byte = chunk[++at] ?? 0;
      }
      this.#offset = base + at;
      if (this.#string) this.#inString(byte);
      else this.#between(byte);
    }
    this.#offset = base + chunk.length;
  }

  get #isInField(): boolean {
    return this.#string === 'name' && this.#open.length === 1;
  }

  get #isInExchanges(): boolean {
    return this.#field === 'exchanges' && this.#open[1] === '[';
  }

  #inString(byte: number): void {
    if (this.#escape !== undefined) {
      const escape = this.#escape + String.fromCharCode(byte);
      if (/^(?:["\\/bfnrt]|u[\da-fA-F]{4})$/.test(escape)) this.#escape = undefined;
      else if (/^u[\da-fA-F]*$/.test(escape)) this.#escape = escape;
      else this.#fail('a string has an invalid escape');
    } else if (byte === BACKSLASH) {
      this.#escape = '';
    } else if (byte < SPACE) {
      this.#fail(byte === NEWLINE ? 'a string is not closed' : 'a string holds a control character');
    } else if (byte === QUOTE) {
      if (this.#string === 'name') this.#expected = ':';
      else this.#endValue(this.#offset + 1);
      this.#string = undefined;
    } else if (this.#isInField && this.#field.length < MAX_WORD) {
      this.#field += String.fromCharCode(byte);
    }
  }

  #between(byte: number): void {
    const character = String.fromCharCode(byte);
    if (this.#scalar) {
      if (/[\w.+-]/.test(character) && this.#scalar.length < MAX_WORD) {
        this.#scalar += character;
        return;
      }
      if (!SCALAR.test(this.#scalar)) this.#fail(`"${this.#scalar}" is not a JSON value`);
      this.#scalar = '';
      this.#endValue(this.#offset);
    }
    if (byte === NEWLINE) {
      this.line++;
      this.#lineStart = this.#offset + 1;
    } else if (!' \t\r'.includes(character) && !this.#isByteOrderMark(byte) && !this.#take(character)) {
      const found = byte > SPACE && byte < 0x7f ? character : `the byte 0x${byte.toString(16)}`;
      const expected =
        this.#open.length === 0 && !this.isComplete ? '{' : this.#expected.replace(/^(?=value|name)/, 'a ');
      this.#fail(`expected ${expected} but found ${found}`);
    }
  }

  #isByteOrderMark(byte: number): boolean {
    return this.#open.length === 0 && byte === [0xef, 0xbb, 0xbf][this.#offset];
  }

  #take(character: string): boolean {
    switch (this.#expected) {
      case 'value or ]':
        return this.#close(character) || this.#startValue(character);
      case 'value':
        return this.#startValue(character);
      case 'name or }':
        return this.#close(character) || this.#startName(character);
      case 'name':
        return this.#startName(character);
      case ':':
        if (character === ':') this.#expected = 'value';
        return character === ':';
      case ', or a closing bracket':
        if (character === ',') this.#expected = this.#open.at(-1) === '{' ? 'name' : 'value';
        return character === ',' || this.#close(character);
      case 'the end of the file':
        return false;
    }
  }

  #startName(character: string): boolean {
    if (character !== '"') return false;
    this.#string = 'name';
    if (this.#isInField) this.#field = '';
    return true;
  }

  #startValue(character: string): boolean {
    const depth = this.#open.length;
    if (depth === 0 && character !== '{') return false;
    if (depth <= 2) this.#starts[depth] = { start: this.#offset, line: this.line };
    if (character === '{' || character === '[') {
      if (this.#open.push(character) > CASSETTE_LIMITS.depth)
        this.#fail(`values are nested more than ${CASSETTE_LIMITS.depth} deep`);
      this.#expected = character === '{' ? 'name or }' : 'value or ]';
      this.hasExchangeList ||= this.#isInExchanges;
    } else if (character === '"') this.#string = 'value';
    else if (/[\dtfn-]/.test(character)) this.#scalar = character;
    else return false;
    return true;
  }

  #close(character: string): boolean {
    if (character !== (this.#open.at(-1) === '{' ? '}' : ']')) return false;
    this.#open.pop();
    this.#endValue(this.#offset + 1);
    return true;
  }

  #endValue(end: number): void {
    const depth = this.#open.length;
    const start = this.#starts[depth];
    if (start && depth === 1) this.fields.set(this.#field, { ...start, end });
    if (start && depth === 2 && this.#isInExchanges) this.exchanges.push({ ...start, end });
    this.#expected = depth === 0 ? 'the end of the file' : ', or a closing bracket';
  }

  #fail(problem: string): never {
    const exchange = this.#isInExchanges ? `, in exchange ${this.exchanges.length}` : '';
    throw new SyntaxError(`line ${this.line}, column ${this.#offset - this.#lineStart + 1}${exchange}: ${problem}`);
  }
}
