/** In quotes, so that a POSIX shell takes the word for no pattern, keyword or assignment. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** For a command that a person will read: quoted only if it needs to be. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : quote(word);
}

/**
 * A program's path, in the one form that Git Bash, PowerShell and cmd all run: `C:/Users/"A B"/x.cmd`. Bash would drop
 * backslashes, and PowerShell takes a word that starts with a quote for mere text.
 */
export function windowsWord(path: string): string {
  return path
    .split(/[\\/]/)
    .map((name) => (/^[\w.:-]*$/.test(name) ? name : `"${name}"`))
    .join('/');
}
