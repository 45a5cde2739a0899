import { once } from 'node:events';
import { statSync } from 'node:fs';
import { InvalidArgumentError } from 'commander';
import { INSTALLABLE_AGENTS } from '../agents/registry';
import { makeVisible, messageOf } from '../core/text';
import { DAY, HOUR, MINUTE } from '../core/time';
import { Governor } from '../governor/governor';
import { checkAgentName } from '../governor/freeze-store';
import { contactsOf } from '../governor/status';
import { findHome } from '../storage/home';

const UNITS: Record<string, number> = { s: 1000, m: MINUTE, h: HOUR, d: DAY };

export interface JsonOption {
  json?: boolean;
}

export async function withGovernor(work: (governor: Governor) => Promise<void> | void): Promise<void> {
  const governor = new Governor(findHome());
  try {
    await work(governor);
  } finally {
    governor.close();
  }
}

/** Prints `value` as one JSON line, or else the text, in which nothing can steer the terminal. */
export function report({ json }: JsonOption, value: unknown, text: () => string): void {
  process.stdout.write(`${json ? JSON.stringify(value) : makeVisible(text())}\n`);
}

/** Waits for a slow reader, so that long output takes no more memory than short. */
export async function drained(): Promise<void> {
  if (process.stdout.writableNeedDrain) await once(process.stdout, 'drain');
}

export function warn(faults: readonly string[]): void {
  for (const fault of faults) process.stderr.write(`belay: ${makeVisible(fault)}\n`);
}

export function agentName(text: string): string {
  try {
    return checkAgentName(text.toLowerCase());
  } catch (error) {
    throw new InvalidArgumentError(messageOf(error));
  }
}

/** What freeze and restore take for every agent. */
export const ALL_AGENTS = 'all';

/** A mistyped name would leave the agent that was meant running, with no sign of it. */
export function warnIfUnknown(governor: Governor, agent: string | undefined): void {
  if (agent === undefined) return;
  const seen = contactsOf(governor).map((contact) => contact.agent);
  const known = [...new Set([...seen, ...INSTALLABLE_AGENTS])];
  if (!known.includes(agent)) warn([`No agent named ${agent} has ever called in. Belay knows: ${known.join(', ')}.`]);
}

export function existingFolder(path: string): string {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory())
    throw new InvalidArgumentError('There is no such folder.');
  return path;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Expected a whole number.');
  return Number(text);
}

export function duration(text: string): number {
  const parts = /^(?:\d{1,4}(?:\.\d+)?[smhd])+$/i.test(text) ? [...text.toLowerCase().matchAll(/([\d.]+)(\w)/g)] : [];
  const length = Math.round(parts.reduce((sum, [, count, unit = '']) => sum + Number(count) * (UNITS[unit] ?? 0), 0));
  if (length === 0) throw new InvalidArgumentError('Expected a length of time, such as 30m, 8h or 7d.');
  return length;
}

/** A length of time before now, or a date with or without a time of day. With no zone, it is local time. */
export function moment(text: string): number {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return Date.now() - duration(text);
  const at = Date.parse(text.length === 10 ? `${text}T00:00` : text);
  if (Number.isNaN(at)) throw new InvalidArgumentError('Expected a date, such as 2026-03-01 or 2026-03-01T14:30.');
  return at;
}

/** The root under which a folder's sessions and snapshots are kept. */
export async function workspaceOf(governor: Governor, folder: string): Promise<string> {
  return (await governor.stores.workspaces()).rootAt(folder);
}
