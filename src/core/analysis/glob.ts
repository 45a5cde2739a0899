const CLASSES: Record<string, RegExp> = {
  alpha: /[a-z]/i,
  digit: /\d/,
  alnum: /[a-z\d]/i,
  upper: /[A-Z]/,
  lower: /[a-z]/,
  space: /\s/,
};

export function hasWildcard(pattern: string): boolean {
  return /[*?[]|[!@+]\(/.test(pattern.replace(/\\./gs, ''));
}

export function escapeGlob(text: string): string {
  return text.replace(/[*?[\]\\(]/g, '\\$&');
}

export function unescapeGlob(pattern: string): string {
  return pattern.replace(/\\(.)/gs, '$1');
}

/** A shell pattern, in which `*` also matches `/`. It uses no regular expression, so no pattern can stall it. */
export function matchesGlob(pattern: string, text: string): boolean {
  const group = pattern.includes('(') ? /^([^(]*)([!@+?*])\(([^()]*)\)([^(]*)$/.exec(pattern) : null;
  if (!group) return matchesPlain(pattern.replace(/[!@+?*]\([^()]*\)/g, '*'), text);
  const [, before = '', operator, choices = '', after = ''] = group;
  const any = choices.split('|').some((choice) => matchesPlain(before + choice + after, text));
  if (operator === '@') return any;
  return matchesPlain(`${before}*${after}`, text) && (operator !== '!' || !any);
}

function matchesPlain(pattern: string, text: string): boolean {
  let [inPattern, inText, star, resumeAt] = [0, 0, -1, 0];
  while (inText < text.length) {
    if (pattern[inPattern] === '*') {
      [star, resumeAt] = [++inPattern, inText];
      continue;
    }
    const next = step(pattern, inPattern, text.charAt(inText));
    if (next !== undefined) [inPattern, inText] = [next, inText + 1];
    else if (star < 0) return false;
    else [inPattern, inText] = [star, ++resumeAt];
  }
  while (pattern[inPattern] === '*') inPattern++;
  return inPattern === pattern.length;
}

/** Where the pattern goes on, if its element at `at` accepts the character. */
function step(pattern: string, at: number, character: string): number | undefined {
  const element = pattern[at];
  if (element === '?') return at + 1;
  if (element === '\\' && at + 1 < pattern.length) return pattern[at + 1] === character ? at + 2 : undefined;
  const bracket = element === '[' ? /^\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\]/.exec(pattern.slice(at, at + 80)) : null;
  if (!bracket) return element === character ? at + 1 : undefined;
  const members = [...(bracket[2] ?? '').matchAll(/\[:(\w+):\]|(.)-(.)|./gs)];
  const isMember = members.some(([whole, name, low, high]) => {
    if (name) return CLASSES[name]?.test(character) ?? true;
    return low && high ? low <= character && character <= high : whole === character;
  });
  return isMember === (bracket[1] === '') ? at + bracket[0].length : undefined;
}
