import { hostname, userInfo } from 'node:os';
import type { HrTime } from '@opentelemetry/api';
import { SeverityNumber } from '@opentelemetry/api-logs';
import { detectResources, envDetector, resourceFromAttributes } from '@opentelemetry/resources';
import type { ReadableLogRecord } from '@opentelemetry/sdk-logs';
import { version } from '../../package.json';
import { maskTokens } from '../core/mask';
import { fieldsOf, recordsOf, type Fields } from '../core/record';
import type { EventRow } from '../ledger/chain';
import { serialise, type Entry } from '../ledger/entries';

export interface ChainedEvent extends EventRow {
  hash: string;
  previousHash: string;
}

const WHO = { 'user.name': userName(), 'host.name': hostname() };
const SCOPE = { name: 'belay', version };
const RESOURCE = resourceFromAttributes({ 'service.name': 'belay', 'service.version': version, ...WHO }).merge(
  detectResources({ detectors: [envDetector] }),
);

/** A stored entry, masked once more, since an older Belay may have known fewer shapes of secret. */
export function maskedEntry(body: string): Fields {
  const text = serialise(JSON.parse(body) as Entry);
  // Ids and paths are stored as they are, so that they can be looked up.
  const maskIds = (_: string, value: unknown): unknown => (typeof value === 'string' ? maskTokens(value) : value);
  return fieldsOf(JSON.parse(text, maskTokens(text) === text ? undefined : maskIds));
}

/**
 * One entry as a log record. The body is the whole entry. The attributes are read by name from the entry and from the
 * others of its call, whatever their kinds, so a new kind of entry needs nothing here.
 */
export function logRecord(event: ChainedEvent, entry: Fields, ofSameCall: readonly Fields[]): ReadableLogRecord {
  const facts = [...ofSameCall, entry].reduce<Fields>((all, one) => ({ ...all, ...flattened(one) }), {});
  const answer = fieldsOf(facts.answer);
  const losses = namesIn(ofSameCall.concat(entry).findLast(({ kind }) => kind === 'loss')?.items);
  const texts = {
    'belay.entry.kind': event.kind,
    'belay.entry.hash': event.hash,
    'belay.entry.previous_hash': event.previousHash,
    'belay.verdict': facts.verdictId,
    'belay.repository': facts.workspace,
    'belay.agent': facts.agent,
    'belay.session': facts.session,
    'belay.action': facts.action,
    'belay.rule': facts.decidedBy ?? facts.rule,
    'belay.decision': facts.decision,
    'belay.answer': answer.kind,
    'belay.grant':
      facts.grantId ?? fieldsOf(facts.grant).id ?? (Array.isArray(answer.grants) && answer.grants.join(' ')),
    'belay.outcome': facts.outcome,
  };
  const severityText = event.kind === 'loss' || facts.allowed === false ? 'WARN' : 'INFO';
  return {
    hrTime: hrTime(event.at),
    hrTimeObserved: hrTime(Date.now()),
    eventName: `belay.${event.kind}`,
    severityText,
    severityNumber: SeverityNumber[severityText],
    body: JSON.stringify(entry),
    attributes: {
      ...WHO,
      ...Object.fromEntries(Object.entries(texts).map(([name, text]) => [name, typeof text === 'string' ? text : ''])),
      'belay.entry.seq': event.seq,
      'belay.at_stake': namesIn(facts.losses),
      'belay.losses': losses,
    },
    droppedAttributesCount: 0,
    resource: RESOURCE,
    instrumentationScope: SCOPE,
  };
}

/** An entry may keep its subject under its own kind, as a `verdict` entry does under `verdict`. */
const flattened = (entry: Fields): Fields => ({ ...fieldsOf(entry[String(entry.kind)]), ...entry });

const namesIn = (list: unknown): string[] => recordsOf(list).map(({ path, name }) => String(path ?? name));

const hrTime = (ms: number): HrTime => [Math.floor(ms / 1000), (ms % 1000) * 1e6];

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under a number that has no name.
    return process.env.USER ?? String(process.getuid?.());
  }
}
