// Variables that a command line sets and then uses, in bash, PowerShell or cmd. No shell is parsed, as any text may come.

const ASSIGNMENT =
  /((?<![\w-])(?:\$(?:env:)?(\w{1,80}) ?= ?|(\w{1,80})=))(?:"([^"\n]{1,300})"|'([^'\n]{1,300})'|([^\s"'&;|<>()]{1,300}))/gi;
const REFERENCE = /\$\{(?:env:)?(\w{1,80})\}|\$(?:env:)?(\w{1,80})|%(\w{1,80})%/gi;
const MAX_VARIABLES = 64;
const MAX_REFERENCES = 256;

/** The text with each variable that it sets replaced by its value, and the values that were written out and so used. */
export function withVariablesFilled(text: string): { values: string[]; filled: string } {
  if (!/[$%]/.test(text)) return { values: [], filled: text };
  const variables = new Map<string, string>();
  const used = new Set<string>();
  let budget = MAX_REFERENCES;
  const fill = (part: string): string =>
    part.replace(REFERENCE, (whole, ...names: unknown[]) => {
      const value = variables.get(String(names.find(Boolean)).toLowerCase());
      if (value === undefined || budget-- <= 0) return whole;
      used.add(value);
      return value;
    });
  let [filled, end] = ['', 0];
  for (const found of text.matchAll(ASSIGNMENT)) {
    const [whole, head = '', prefixed, name = prefixed ?? '', double, single, bare = ''] = found;
    const { index } = found;
    const written = double ?? single ?? bare;
    filled += fill(text.slice(end, index));
    const value = single ?? fill(written).slice(0, 300);
    filled += head + whole.slice(head.length).replace(written, () => value);
    end = index + whole.length;
    if (variables.size < MAX_VARIABLES && !/^\$(?:\W|$)/.test(value)) variables.set(name.toLowerCase(), value);
  }
  filled += fill(text.slice(end));
  return { values: [...used], filled };
}

export function replaceAssigned(text: string, replace: (value: string) => string): string {
  return text.replace(ASSIGNMENT, (whole, head: string) => {
    const [, quote = '', value = ''] = /^(["']?)(.*)\1$/.exec(whole.slice(head.length)) ?? [];
    return head + quote + replace(value) + quote;
  });
}
