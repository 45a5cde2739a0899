import { applyEdits, modify, type JSONPath } from 'jsonc-parser';
import { parsePolicyFile } from '../core/policy/parse';
import { POLICY_VERSION } from '../core/policy/policy';
import type { PolicyFile } from '../core/policy/schema';
import { DISPOSABLE_LIST } from '../core/rules/findings';
import type { PolicyOwner, Stance, Target } from '../core/rules/rule';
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

/** Names a target as disposable in one repository, keeping the file's comments. Throws if the file is broken. */
export function addDisposable(belayHome: string, repository: string, { kind, name }: Target): void {
  const list = DISPOSABLE_LIST[kind];
  if (!list) throw new Error(`${name} cannot be named as disposable.`);
  const file = userPolicyFile(belayHome);
  const text = readTextIfPresent(file) ?? STARTER;
  // The name is an agent's text, and must not be read back as a pattern.
  if (/[*?[\]{}()!|]/.test(name)) throw new Error(`${name} would be read as a pattern. Add it to the policy by hand.`);
  const entry = kind === 'path' && name.startsWith(`${repository}/`) ? `.${name.slice(repository.length)}` : name;
  if (parsePolicyFile(text, 'user').repositories?.[repository]?.disposable[list].includes(entry)) return;
  const edits = modify(text, ['repositories', repository, 'disposable', list, -1], entry, { formattingOptions });
  writeAtomically(file, applyEdits(text, edits));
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
  const changed = applyEdits(text, modify(text, path, stance, { formattingOptions }));
  parsed(file, changed, owner);
  writeAtomically(file, changed);
}

function stancePath({ rules = {}, customRules = [] }: PolicyFile, rule: string): JSONPath | undefined {
  const index = customRules.findIndex(({ id }) => id === rule);
  return rule in rules ? ['rules', rule] : index >= 0 ? ['customRules', index, 'stance'] : undefined;
}

function parsed(file: string, text: string, owner: PolicyOwner): PolicyFile {
  try {
    return parsePolicyFile(text, owner);
  } catch (cause) {
    throw new Error(`${file} was left as it is, because of a fault: ${messageOf(cause)}`, { cause });
  }
}
