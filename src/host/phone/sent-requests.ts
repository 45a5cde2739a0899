import { createHmac } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { makeCode, MAX_TRIES } from '../../core/gate';
import { DAY, isRecent } from '../../core/time';
import { phoneFolder } from '../../governor/notify/pairing';
import type { CallKey } from '../../ledger/grants';
import { unlessMissing } from '../../storage/files';
import { digest, ensurePrivateFolder } from '../../storage/home';
import { claimMarker, claimNumber } from '../../storage/markers';
import { readNote, writeNote } from '../../storage/notes';

export const VERBS = ['approve', 'decline', 'freeze'] as const;
export type Verb = (typeof VERBS)[number];

/** A question that was sent to the phone. */
export interface SentRequest extends CallKey {
  verdictId: string;
  at: number;
  /** The process in which it waited. */
  pid: number;
}

export const ANSWERABLE_FOR = DAY;
/** Longer, so that a reply which comes too late can be told so. */
export const KEPT_FOR = 3 * DAY;

/**
 * What was sent to the phone, and which answers are spent. Every host shares it, since a reply may come hours after
 * the host that asked has gone. Codes and buttons are worked out from the pairing's key, and are stored nowhere.
 */
export class SentRequests {
  readonly #folder: string;

  constructor(
    belayHome: string,
    private readonly key: string,
  ) {
    this.#folder = phoneFolder(belayHome);
  }

  all(): SentRequest[] {
    return this.#names().flatMap((name) =>
      name.endsWith('.json') ? (readNote<SentRequest>(join(this.#folder, name)) ?? []) : [],
    );
  }

  add(request: SentRequest): void {
    for (const file of this.#names().map((name) => join(this.#folder, name))) {
      const writtenAt = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (!isRecent(writtenAt, KEPT_FOR, Date.now())) rmSync(file, { force: true });
    }
    writeNote(this.#file(request, 'json'), request);
  }

  remove(request: SentRequest): void {
    rmSync(this.#file(request, 'json'), { force: true });
  }

  codeOf(request: SentRequest): string {
    const bytes = this.#sign(request, 'code');
    return makeCode((below, place) => bytes.readUInt32BE(4 * place) % below);
  }

  codes(): string[] {
    return this.all().map((request) => this.codeOf(request));
  }

  /** What the button posts. */
  buttonOf(request: SentRequest, verb: Verb): string {
    return `${verb} ${this.#sign(request, verb).toString('hex', 0, 12)}`;
  }

  /** True only the first time. */
  spend(request: SentRequest, verb: Verb): boolean {
    return claimMarker(this.#file(request, verb));
  }

  /** Gives the tries that are left. */
  countWrongCode(request: SentRequest): number {
    return MAX_TRIES - (claimNumber(this.#file(request, 'wrong-'), MAX_TRIES) ?? MAX_TRIES);
  }

  hasTriesLeft(request: SentRequest): boolean {
    return !existsSync(this.#file(request, `wrong-${MAX_TRIES}`));
  }

  wasDealtWith(replyId: string): boolean {
    return existsSync(this.#replyMarker(replyId));
  }

  /** Every host hears each reply, and one deals with it. */
  claimReply(replyId: string): boolean {
    ensurePrivateFolder(this.#folder);
    return claimMarker(this.#replyMarker(replyId));
  }

  #sign({ verdictId }: SentRequest, purpose: string): Buffer {
    return createHmac('sha256', this.key).update(`${verdictId} ${purpose}`).digest();
  }

  #file({ verdictId }: SentRequest, ending: string): string {
    return join(this.#folder, `${verdictId}.${ending}`);
  }

  #replyMarker(replyId: string): string {
    return join(this.#folder, `${digest(replyId)}.reply`);
  }

  #names(): string[] {
    return unlessMissing(() => readdirSync(this.#folder)) ?? [];
  }
}
