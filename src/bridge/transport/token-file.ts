import { join } from 'node:path';
import { parseJson } from '../../cassette/file/json';
import { fieldsOf } from '../../core/record';
import { readTextIfPresent, writeAtomically } from '../../storage/files';
import { isLoopback } from './admission';
import { frameText } from './wire';

// `belay serve` leaves a token that it generated here, so that it appears in no output and `belay connect` finds it.

const VERSION = 1;

/** Returns the file's path. */
export function saveToken(belayHome: string, url: string, token: string): string {
  const file = fileFor(belayHome, new URL(url));
  writeAtomically(file, `${JSON.stringify({ version: VERSION, token })}\n`);
  return file;
}

/** Only for this machine's own bridge: another host must never be sent its token. */
export function savedToken(belayHome: string, url: URL): string | undefined {
  const file = fileFor(belayHome, url);
  const text = isLoopback(url.hostname) ? readTextIfPresent(file) : undefined;
  if (text === undefined) return undefined;
  // A parser's own error would quote the token.
  const { version, token } = fieldsOf(parseJson(text));
  if (version === undefined) throw new Error(`${file} is damaged. Start the bridge again.`);
  if (version !== VERSION)
    throw new Error(`${file} has version ${JSON.stringify(version)}, and this Belay reads version ${VERSION}.`);
  return frameText(token);
}

function fileFor(belayHome: string, { port }: URL): string {
  return join(belayHome, 'bridge', `token-${port}.json`);
}
