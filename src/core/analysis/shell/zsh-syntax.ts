// zsh is the shell of most people, and an agent's command runs in it. These are its common forms that bash cannot parse.

const MAX_LENGTH = 64 * 1024;
const QUOTED = /\\[^]|'[^']*'|"(?:\\[^]|[^"\\])*"/g;
const KEYWORD = String.raw`(?:if|then|else|elif|do|while|until|time|in)`;
const START = String.raw`(?<=(?:^|[;&|\n({]|\b${KEYWORD} )[ \t]{0,40})`;
const TEST = String.raw`(\[\[[^\n]{1,200}?\]\]|\(\([^\n]{1,200}?\)\))`;
const LOOP = String.raw`for \w+ in [^;\n]{0,2000}[;\n]`;

/** In order. Each gives bash that does at least as much, so a glob loses the qualifiers that narrow it. */
const REWRITES: readonly [RegExp, string][] = [
  [/(?<=[*?][^\s()]{0,200})(?<![*?])\((?:#q)?[-+.,/@*=^%\w[\]]{1,40}\)(?=[\s;|&)]|$)/g, ''],
  [/(?<=[\w/])\(N[-./@]?\)(?=[\s;|&)]|$)/g, ''],
  [new RegExp(String.raw`(?<=[\w./-]|\w(?<!\b${KEYWORD}) )(?=\([\w.*-]{1,80}(?:\|[\w.*-]{1,80}){1,20}\))`, 'g'), '@'],
  [/(?<=\s)=\(/g, '<('],
  [/>>\|/g, '>>'],
  [/&[!|](?=\s|$)/g, '&'],
  [
    /\bforeach (\w+) \(([^()\n]{0,2000})\)[;\n]((?:(?!foreach )[^]){0,4000}?[;\n])\s{0,40}end\b/g,
    'for $1 in $2; do $3 done',
  ],
  [/\bfor (\w+) \(((?:[^()\n]|\([^()\n]{0,200}\)){0,2000})\);?/g, 'for $1 in $2;'],
  [new RegExp(String.raw`${START}(${LOOP})(?!\s{0,40}(?:do\b|\{))\s{0,40}([^;\n]+)`, 'g'), '$1 do $2; done'],
  [/(?<=[^\s;&{])[ \t]+\}(?=[\s;)]|$)/g, '; }'],
  [/\} always \{/g, '}; {'],
  [new RegExp(String.raw`\bif ${TEST} \{`, 'g'), '$1 && {'],
  [new RegExp(String.raw`\} elif ${TEST} \{`, 'g'), '}; $1 && {'],
  [/\} else \{/g, '} || {'],
  [new RegExp(String.raw`${START}(?:\(\)|function) \{`, 'g'), '{'],
];

export function zshAsBash(text: string): string {
  if (text.length > MAX_LENGTH) return text;
  const quoted: string[] = [];
  const bare = text.replace(QUOTED, (found) => `\uFDE0${quoted.push(found) - 1}\uFDE1`);
  return REWRITES.reduce((code, [form, bash]) => code.replace(form, bash), bare).replace(
    /\uFDE0(\d+)\uFDE1/g,
    (whole, at: string) => quoted[Number(at)] ?? whole,
  );
}
