import type { JSONPath } from 'jsonc-parser';
import { LineError, lineOf, parseJsonObject } from './jsonc';
import { ruleById } from '../rules/catalogue';
import { failingExamples } from '../rules/check-examples';
import type { PolicyOwner } from '../rules/rule';
import { POLICY_VERSION } from './policy';
import { policyFileSchema, type PolicyFile } from './schema';

/** Settings that could loosen the user's policy, or that concern the whole machine. */
const USER_ONLY = [
  'repositories',
  'scope',
  'weights',
  'bands',
  'snapshots',
  'backgroundHost',
  'ledger',
  'notify',
] as const;

/** Throws a `LineError` for the first fault. */
export function parsePolicyFile(text: string, owner: PolicyOwner): PolicyFile {
  const fault = (path: JSONPath, problem: string): LineError =>
    new LineError(lineOf(text, path), `${path.join('.')}: ${problem}`);

  const value = parseJsonObject(text);
  if (typeof value.version === 'number' && value.version > POLICY_VERSION) {
    throw fault(['version'], `format ${value.version} is newer than this Belay, which reads ${POLICY_VERSION}`);
  }

  const { data: file, error } = policyFileSchema.safeParse(value);
  if (error) {
    const [issue] = error.issues;
    const path = (issue?.path ?? []) as JSONPath;
    if (issue?.code === 'unrecognized_keys') throw fault([...path, issue.keys[0] ?? ''], 'there is no such setting');
    throw fault(path, issue?.message ?? error.message);
  }

  const misplaced = owner !== 'user' && USER_ONLY.find((key) => key in file);
  const who = owner === 'managed' ? 'a managed file' : 'a workspace';
  if (misplaced) throw fault([misplaced], `${who} can only tighten the policy, so this belongs in the user's file`);
  if (owner === 'workspace' && file.export)
    throw fault(
      ['export'],
      "a workspace cannot send records anywhere, so this belongs in the user's or the managed file",
    );

  const customIds = new Set<string>();
  file.customRules?.forEach((rule, index) => {
    if (!ruleById(rule.id) && customIds.has(rule.id)) throw fault(['customRules', index, 'id'], `${rule.id} is taken`);
    customIds.add(rule.id);
    const [failure] = failingExamples(rule);
    if (failure) throw fault(['customRules', index, 'examples'], failure);
  });

  const unknown = Object.keys(file.rules ?? {}).find((id) => !ruleById(id) && !customIds.has(id));
  if (unknown !== undefined) throw fault(['rules', unknown], 'there is no such rule');
  return file;
}
