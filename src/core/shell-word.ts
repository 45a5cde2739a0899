/** In quotes, so that a POSIX shell takes the word for no pattern, keyword or assignment. */
export function quote(word: string): string {
  return `'${word.replaceAll("'", `'\\''`)}'`;
}

/** For a command that a person will read: quoted only if it needs to be. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : quote(word);
}
