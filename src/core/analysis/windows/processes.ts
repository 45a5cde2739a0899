// A list of processes travels through a pipeline as the token that `pgrep` prints, which the programs that kill read.
import { display, token, UNKNOWN } from '../values';

const LISTED = /^\$\(pgrep (.*)\)$/;
const BY_NAME = /^[{(\s]*(?:\$_\.)?(?:process)?name *(?:=|-eq|-like|-match|like) *['"]?([\w.*%^$|-]+)['"]?[})\s]*$/i;

export function everyProcess(names: readonly string[]): string {
  return token('unknown', `$(pgrep ${names.join('|')})`);
}

/** What a condition leaves of a list of processes. Nothing if the text is no such list. */
export function pickedProcesses(text: string, condition: string): string | undefined {
  if (!LISTED.test(display(text.slice(0, 200)).trim())) return undefined;
  const name = BY_NAME.exec(condition)?.[1];
  return name === undefined ? UNKNOWN : everyProcess([name.replaceAll('%', '*')]);
}
