import { isEnvFile } from '../analysis/secret-files';
import { formsOf, labelledValuesIn, MIN_VALUE_LENGTH } from '../mask';
import type { DiskView, Places } from '../places';
import { MAX_ENV_FILE, readEnvFile, type EnvLine } from './env-file';
import { findFiles } from './find-files';
import { looksGenerated } from './shapes';

/** More of an action than the ledger keeps of it. */
const MAX_SEARCHED = 64 * 1024;

/** The secrets in the env files in and below these folders. */
export function envSecretsIn(disk: DiskView, folders: readonly string[]): string[] {
  return envTextsIn(disk, folders).flatMap((text) => distinctiveSecrets(readEnvFile(text)));
}

/** Only those that no ordinary text would hold by chance. */
function distinctiveSecrets(lines: readonly EnvLine[]): string[] {
  return lines.flatMap(({ secret = '', isCredential }) => {
    const isOneWord = /^(?:[a-z]{0,11}|[A-Z]{0,11})$/.test(secret);
    const counts = isCredential ? !isOneWord : secret.length >= 12 && looksGenerated(secret);
    return counts && secret.length >= MIN_VALUE_LENGTH ? secret : [];
  });
}

/** The values to mask wherever a text from this folder is recorded: those that it labels, and those of env files. */
export function secretsKnownIn(
  whole: string,
  { cwd, places }: { cwd: string; places: Places },
  disk: DiskView,
): string[] {
  const text = whole.slice(0, MAX_SEARCHED);
  // This runs for every call, so subfolders are searched, and files are parsed, only where a secret could be.
  const mayHoldKey = (text.match(/[\w+/.-]{12,}/g) ?? []).some((word) => !/^\/[^/]/.test(word) && looksGenerated(word));
  const texts = envTextsIn(disk, [places.workspace.root, cwd], mayHoldKey ? undefined : 0);
  const isQuoted = (content: string): boolean =>
    mayHoldKey || (content.replaceAll('\0', '').match(/[^\s"'`=:@]{4,}/g) ?? []).some((word) => text.includes(word));
  const fromFiles = texts.filter(isQuoted).flatMap((content) => distinctiveSecrets(readEnvFile(content)));
  return formsOf([...labelledValuesIn(text), ...fromFiles]).filter((form) => whole.includes(form));
}

function envTextsIn(disk: DiskView, folders: readonly string[], maxDepth?: number): string[] {
  const files = [...new Set(folders)].flatMap((folder) => findFiles(disk, folder, isEnvFile, maxDepth));
  return [...new Set(files)].flatMap((file) => disk.readText(file, MAX_ENV_FILE) ?? []);
}
