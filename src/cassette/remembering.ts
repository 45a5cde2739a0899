const REMEMBERED_CHARACTERS = 4 * 2 ** 20;

/** Each request repeats the conversation so far, so most text has been seen before. */
export function remembering(edit: (text: string) => string): (text: string) => string {
  const known = new Map<string, string>();
  let size = 0;
  return (text) => {
    let edited = known.get(text);
    if (edited !== undefined) return edited;
    edited = edit(text);
    size += text.length + 50;
    if (size > REMEMBERED_CHARACTERS) {
      known.clear();
      size = 0;
    }
    known.set(text, edited);
    return edited;
  };
}
