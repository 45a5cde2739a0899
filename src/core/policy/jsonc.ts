import {
  findNodeAtLocation,
  parse,
  parseTree,
  printParseErrorCode,
  type JSONPath,
  type ParseError,
} from 'jsonc-parser';
import { isRecord } from '../record';

/** A fault at a known line of a file that a person wrote. */
export class LineError extends Error {
  constructor(
    readonly line: number,
    readonly problem: string,
  ) {
    super(`line ${line}: ${problem}`);
  }
}

const OPTIONS = { allowTrailingComma: true, allowEmptyContent: true };

/** Reads a JSON object with comments. An empty file is an empty object. */
export function parseJsonObject(text: string): Record<string, unknown> {
  const errors: ParseError[] = [];
  const value: unknown = parse(blankByteOrderMark(text), errors, OPTIONS);
  const [error] = errors;
  if (error) {
    const problem = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    throw new LineError(lineAt(text, error.offset), `not valid JSON (${problem.toLowerCase()})`);
  }
  if (value === undefined) return {};
  if (!isRecord(value)) throw new LineError(lineOf(text, []), 'expected an object, between { and }');
  return value;
}

/** The line of the value at `path`, or of the nearest value that holds it. */
export function lineOf(text: string, path: JSONPath): number {
  const root = parseTree(blankByteOrderMark(text), [], OPTIONS);
  for (let length = path.length; root && length >= 0; length--) {
    const node = findNodeAtLocation(root, path.slice(0, length));
    if (node) return lineAt(text, node.offset);
  }
  return 1;
}

function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n?|\n/).length;
}

/** A space keeps every offset as it was. */
export function blankByteOrderMark(text: string): string {
  return text.replace(/^\uFEFF/, ' ');
}
