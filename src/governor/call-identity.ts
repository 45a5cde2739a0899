import { resolve } from 'node:path';
import { canonicalJson, describeAction, type EntryPoint, type ToolCall } from '../core/action';
import type { CallIdentity } from '../core/arbiter/session';
import type { Facts } from '../core/arbiter/verdict';
import { interrupts } from '../core/rules/rule';
import { digest } from '../storage/home';

/** Equal for the same action in any session of an agent. */
export function actionDigest({ cwd, tool, action }: ToolCall): string {
  return digest(canonicalJson([cwd, tool, action]));
}

/** What ties a call's outcome to its verdict. */
export function keysOf(call: ToolCall): Pick<CallIdentity, 'key' | 'parentKey'> {
  return { key: call.callId ?? actionDigest(call), parentKey: call.parentCallId };
}

export function identifyCall(call: ToolCall, via: EntryPoint): CallIdentity {
  const { action, cwd } = call;
  const paths = action.kind === 'write' ? [action.path] : action.kind === 'read' ? action.paths : undefined;
  const subjectDigest = digest(paths?.map((path) => resolve(cwd, path)).join('\0') ?? describeAction(action));
  return { ...keysOf(call), subjectDigest, action: actionDigest(call), via };
}

/** Equal for two reports of a call only if approving one would approve no more than the other. */
export function stakesOf({ findings, destroys }: Facts): string {
  const rules = findings.filter(({ stance }) => interrupts(stance)).map(({ rule }) => rule);
  return digest([...new Set([...rules, ...destroys.map(({ kind, name }) => `${kind}:${name}`)])].sort().join('\0'));
}
