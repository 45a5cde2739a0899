import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { PAIRING_FILE } from '../../core/secrets/phone-topic';
import { readNote, writeNote } from '../../storage/notes';

/** How Belay and the person's phone reach each other. All but the server is secret. */
export interface Pairing {
  /** An ntfy server's address, with no slash at its end. */
  server: string;
  topic: string;
  /** Only where the server demands one. */
  token?: string;
  /** Codes and buttons are made from it. It never leaves the machine. */
  key: string;
}

export function pairingFile(belayHome: string): string {
  return join(belayHome, PAIRING_FILE);
}

/** Holds what was sent to the phone, and which replies have been dealt with. */
export function phoneFolder(belayHome: string): string {
  return join(belayHome, 'phone-v1');
}

/** Nothing if no phone is paired. Throws if the file is damaged, or from a newer Belay. */
export function readPairing(belayHome: string): Pairing | undefined {
  const file = pairingFile(belayHome);
  if (!existsSync(file)) return undefined;
  const { server, topic, token, key } = readNote<Record<string, unknown>>(file) ?? {};
  if (typeof server === 'string' && URL.canParse(server) && typeof topic === 'string' && typeof key === 'string')
    return { server, topic, key, token: typeof token === 'string' ? token : undefined };
  throw new Error(`${file} is damaged, so nothing reaches your phone. Run \`belay notify setup\` again.`);
}

export function savePairing(belayHome: string, pairing: Pairing): void {
  writeNote(pairingFile(belayHome), pairing);
}

/** Says whether there was one. */
export function forgetPairing(belayHome: string): boolean {
  const wasPaired = existsSync(pairingFile(belayHome));
  for (const path of [pairingFile(belayHome), phoneFolder(belayHome)]) rmSync(path, { recursive: true, force: true });
  return wasPaired;
}
