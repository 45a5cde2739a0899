import { SECRET_WORD } from './analysis/secret-names';

export const MASK = '[masked]';

/** Credentials that can be told by their shape alone. */
const TOKENS = new RegExp(
  [
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----|$)/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|sbp_|whsec_)(?=[\w-]{0,200}[A-Z0-9])[\w-]{20,}/,
    /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|xox[abeprs]-)[\w-]{12,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\b(?:AIza|ya29\.)[\w-]{30,}/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** A reference such as `$TOKEN` is no secret, and is worth reading in the log. */
const VALUE = String.raw`(?:"(?!\$)[^"\n]+"|'[^'\n]+'|[^\s"'$&;|<>][^\s"'&;|<>]*)`;

/** Credentials that are told by what precedes them. Group 1 is kept. */
const LABELLED = [
  /(:\/\/[^\s/:@]{0,200}:)[^\s/]{1,500}(?=@)/g,
  /(\b(?:authorization|cookie)["']?: ?["']?(?:(?:bearer|basic|token) )?)(?!\$|(?:bearer|basic|token) )[^\s"']+/gi,
  /(\bbearer )[\w.~+/=-]{8,}/gi,
  new RegExp(String.raw`((?:${SECRET_WORD}(?:_base)?|\bkey|[?&]sig(?:nature)?)(?:=|["']?: ?| = ))${VALUE}`, 'gi'),
  new RegExp(String.raw`(\s--?[\w-]{0,40}${SECRET_WORD} )(?!-)${VALUE}`, 'gi'),
  new RegExp(
    String.raw`(\b(?:password|identified by|aws_secret_access_key) )(?:'[^'\n]+'|"[^"\n]+"|[\w/+]{30,})`,
    'gi',
  ),
  new RegExp(String.raw`(\b(?:mysql\w*|mariadb[\w-]*)\b[^\n;|&]{0,200}? -p)${VALUE}`, 'g'),
  new RegExp(String.raw`(\b(?:sshpass|login|mongo\w*)\b[^\n;|&]{0,200}? -p ?)${VALUE}`, 'g'),
  new RegExp(String.raw`(\b(?:redis|valkey)-cli\b[^\n;|&]{0,200}? -a )${VALUE}`, 'g'),
  /(\bcurl\b[^\n;|&]{0,500}? (?:-u ?|--user[ =])["']?[^\s:]{0,200}:)(?!\$)[^\s"']+/g,
];

/** Masks only what is unmistakably a credential, so that source code stays as it is. */
export function maskTokens(text: string): string {
  return text.replace(TOKENS, MASK);
}

/** Masks anything that looks like a credential in a command or a message. */
export function maskSecrets(text: string): string {
  return LABELLED.reduce((masked, pattern) => masked.replace(pattern, `$1${MASK}`), maskTokens(text));
}
