import { applyEdits, createScanner, findNodeAtLocation, modify, parseTree, type JSONPath } from 'jsonc-parser';
import { blankByteOrderMark } from '../core/policy/jsonc';
import { parsePolicyFile } from '../core/policy/parse';
import { POLICY_VERSION, type Disposable } from '../core/policy/policy';
import type { PolicyFile } from '../core/policy/schema';
import type { PolicyOwner, Stance } from '../core/rules/rule';
import { messageOf } from '../core/text';
import { readTextIfPresent, writeAtomically } from '../storage/files';
import { userPolicyFile } from './policy-store';

const formattingOptions = { insertSpaces: true, tabSize: 2 };

const STARTER = `// Belay's policy. Changes apply as soon as you save. Press Ctrl+Space for the settings and rule ids.
{
  "version": ${POLICY_VERSION},

  // "balanced" trusts agents with ordinary work. "strict" makes them earn each category from zero.
  "profile": "balanced",

  // A stance for any rule: "observe", "advise", "confirm", "code" or "deny".
  "rules": {},

  // Changing or deleting these needs the code.
  "protectedPaths": [],

  // As well as the default branch, these need the code for a lease push or a delete.
  "protectedBranches": []
}
`;

/** The user's policy file, made from a commented starter if there is none. */
export function ensurePolicyFile(belayHome: string): string {
  const file = userPolicyFile(belayHome);
  if (readTextIfPresent(file) === undefined) writeAtomically(file, STARTER);
  return file;
}

/** One entry of a `disposable` list. `repository` is its key as the person wrote it. */
export interface DisposableEntry {
  repository: string;
  list: keyof Disposable;
  target: string;
}

/** Adds the entry, keeping the file's comments. Throws if the file is broken. */
export function addDisposable(belayHome: string, { repository, list, target }: DisposableEntry): void {
  const file = userPolicyFile(belayHome);
  const text = readTextIfPresent(file) ?? STARTER;
  if (parsed(file, text, 'user').repositories?.[repository]?.disposable[list].includes(target)) return;
  writeAtomically(file, edited(text, ['repositories', repository, 'disposable', list, -1], target));
}

/** Removes each copy of the entry, keeping the file's comments. Throws if the file is broken, or would be. */
export function removeDisposable(belayHome: string, { repository, list, target }: DisposableEntry): void {
  const file = userPolicyFile(belayHome);
  const text = readTextIfPresent(file) ?? STARTER;
  const path = ['repositories', repository, 'disposable', list];
  const indexIn = (content: string): number =>
    parsed(file, content, 'user').repositories?.[repository]?.disposable[list].indexOf(target) ?? -1;
  let changed = text;
  for (let index = indexIn(text); index >= 0; index = indexIn(changed)) changed = withoutItem(changed, path, index);
  if (changed !== text) writeAtomically(file, changed);
}

/** Takes out only the item and one comma. The library's own removal takes the comments around it too. */
function withoutItem(text: string, path: JSONPath, index: number): string {
  const source = blankByteOrderMark(text);
  const root = parseTree(source, [], { allowTrailingComma: true });
  const item = root && findNodeAtLocation(root, [...path, index]);
  if (!item) throw new Error(`${path.join('.')} is written twice in the policy. Remove the entry by hand.`);
  const end = item.offset + item.length;
  const scanner = createScanner(source, true);
  const previous = item.parent?.children?.[index - 1];
  for (const from of [end, ...(previous ? [previous.offset + previous.length] : [])]) {
    scanner.setPosition(from);
    scanner.scan();
    const comma = scanner.getTokenOffset();
    if (source[comma] !== ',') continue;
    return applyEdits(text, [
      { offset: item.offset, length: item.length, content: '' },
      { offset: comma, length: 1, content: '' },
    ]);
  }
  return text.slice(0, item.offset) + text.slice(end);
}

function edited(text: string, path: JSONPath, value: unknown): string {
  const source = blankByteOrderMark(text);
  const root = parseTree(source, [], { allowTrailingComma: true });
  const key = path.at(-1);
  const last = root && !findNodeAtLocation(root, path) && findNodeAtLocation(root, path.slice(0, -1))?.children?.at(-1);
  const end = last ? last.offset + last.length : 0;
  const comment = last && /^([ \t]*,?)[ \t]*\/\/[^\r\n]*(?=(\r?\n))/.exec(source.slice(end));
  if (!last || !comment) return applyEdits(text, modify(source, path, value, { formattingOptions }));
  // The library would put the new entry between the last one and the comment at the end of its line.
  const [whole, comma = '', lineEnd = ''] = comment;
  const indent = /^[ \t]*/.exec(source.slice(source.lastIndexOf('\n', last.offset) + 1))?.[0] ?? '';
  const entry = `${typeof key === 'string' ? `${JSON.stringify(key)}: ` : ''}${JSON.stringify(value)}`;
  return applyEdits(text, [
    { offset: end, length: 0, content: comma.includes(',') ? '' : ',' },
    { offset: end + whole.length, length: 0, content: `${lineEnd}${indent}${entry}` },
  ]);
}

/** Whether a workspace's policy file sets this rule. Throws if the file is broken. */
export function namesRule(file: string, rule: string): boolean {
  const text = readTextIfPresent(file);
  return text !== undefined && stancePath(parsed(file, text, 'workspace'), rule) !== undefined;
}

/** Sets a rule's stance, keeping the file's comments. Throws if the file is broken, or would be. */
export function setStance(file: string, owner: PolicyOwner, rule: string, stance: Stance): void {
  const text = readTextIfPresent(file) ?? STARTER;
  const path = stancePath(parsed(file, text, owner), rule) ?? ['rules', rule];
  const changed = edited(text, path, stance);
  parsed(file, changed, owner);
  writeAtomically(file, changed);
}

function stancePath({ rules = {}, customRules = [] }: PolicyFile, rule: string): JSONPath | undefined {
  const index = customRules.findIndex(({ id, stance }) => id === rule && stance);
  return rule in rules ? ['rules', rule] : index >= 0 ? ['customRules', index, 'stance'] : undefined;
}

function parsed(file: string, text: string, owner: PolicyOwner): PolicyFile {
  try {
    return parsePolicyFile(text, owner);
  } catch (cause) {
    throw new Error(`${file} was left as it is, because of a fault: ${messageOf(cause)}`, { cause });
  }
}
