import { parseTree, type JSONPath, type Node } from 'jsonc-parser';
import { blankByteOrderMark } from '../../core/policy/jsonc';

// jsonc-parser's own edits reformat the neighbours of what they touch. Here `remove` undoes `append` to the byte.

const COMMENT = /\/\/[^\r\n]*|\/\*[^]*?\*\//g;

/** Of two equal keys the last counts, as it does for every agent. */
export function nodeAt(text: string, path: JSONPath): Node | undefined {
  let node = parseTree(blankByteOrderMark(text), [], { allowTrailingComma: true });
  for (const step of path) {
    const children = node?.children ?? [];
    node =
      typeof step === 'number'
        ? children[step]
        : children.findLast((property) => property.children?.[0]?.value === step)?.children?.[1];
  }
  return node;
}

/** What stands between the brackets of the object or list at `path`. */
export function interiorAt(text: string, path: JSONPath): string {
  const node = mustFind(text, path);
  return text.slice(node.offset + 1, endOf(node) - 1);
}

export function withInterior(text: string, path: JSONPath, interior: string): string {
  const node = mustFind(text, path);
  return splice(text, node.offset + 1, endOf(node) - 1, interior);
}

/** Adds a last item to the list at `path`, or with `key` a last property to the object, in the file's own layout. */
export function append(text: string, path: JSONPath, key: string | undefined, value: unknown): string {
  const container = mustFind(text, path);
  const newline = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outer = indentAt(text, container.offset);
  const last = container.children?.at(-1);
  const interior = interiorAt(text, path);
  const isOnOwnLine = last !== undefined && /[\r\n]/.test(text.slice(container.offset, last.offset));
  const indent = newline + (isOnOwnLine ? indentAt(text, last.offset) : outer + unit);
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const laidOut = indent + label + JSON.stringify(value, null, unit).replaceAll('\n', indent);
  if (interior.trim() === '') return withInterior(text, path, laidOut + newline + outer);

  const item = /[\r\n]/.test(interior) ? laidOut : ` ${label}${JSON.stringify(value)}`;
  const end = container.offset + 1 + interior.trimEnd().length;
  if (!last) return splice(text, end, end, item);
  if (commaAfter(text, last) !== undefined) return splice(text, end, end, `${item},`);
  return splice(splice(text, end, end, item), endOf(last), endOf(last), ',');
}

/** Removes the item or property at `path`, with one comma. Comments around it stay. */
export function remove(text: string, path: JSONPath): string {
  const value = mustFind(text, path);
  const node = value.parent?.type === 'property' ? value.parent : value;
  const siblings = node.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(node) - 1];
  const commaBehind = commaAfter(text, node);
  const result = commaBehind === undefined ? text : splice(text, commaBehind, commaBehind + 1, '');
  const start = text.slice(0, node.offset).trimEnd().length;
  // What follows on this line must not end up inside a `//` comment on the line above.
  const comments = text.slice(previous ? endOf(previous) : node.parent?.offset, node.offset).match(COMMENT);
  const keepsBreak = comments?.at(-1)?.startsWith('//') && !/^[ \t]*[\r\n]/.test(result.slice(endOf(node)));
  const cut = splice(result, keepsBreak ? node.offset : start, endOf(node), '');
  const commaBefore = commaBehind === undefined && previous ? commaAfter(text, previous) : undefined;
  return commaBefore === undefined ? cut : splice(cut, commaBefore, commaBefore + 1, '');
}

function commaAfter(text: string, node: Node): number | undefined {
  const siblings = node.parent?.children ?? [];
  const limit = siblings[siblings.indexOf(node) + 1]?.offset ?? endOf(node.parent ?? node);
  const gap = text.slice(endOf(node), limit);
  const index = gap.replace(COMMENT, (comment) => ' '.repeat(comment.length)).indexOf(',');
  return index === -1 ? undefined : endOf(node) + index;
}

function indentAt(text: string, offset: number): string {
  const lineStart = Math.max(text.lastIndexOf('\n', offset), text.lastIndexOf('\r', offset)) + 1;
  return /^[ \t]*/.exec(text.slice(lineStart, offset))?.[0] ?? '';
}

function mustFind(text: string, path: JSONPath): Node {
  const node = nodeAt(text, path);
  if (!node) throw new Error(`there is nothing at ${path.join('.')}`);
  return node;
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function splice(text: string, start: number, end: number, inserted: string): string {
  return text.slice(0, start) + inserted + text.slice(end);
}
