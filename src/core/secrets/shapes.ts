import { PHONE_TOPIC } from './phone-topic';

/**
 * Credentials that can be told by their shape alone. The providers are those of secretlint's recommended rules and a
 * few more. Its rules are asynchronous and too slow to load for every hook call, so a test holds these against them.
 */
export const TOKENS = new RegExp(
  [
    PHONE_TOPIC,
    /\btk_[a-z\d]{29}\b/,
    /-----BEGIN [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY(?: BLOCK)?-----|$)/,
    /\b(?:gh[pousr]_|github_pat_|glpat-|npm_|pypi-|hf_|dop_v1_|sbp_|whsec_)(?=[\w-]{0,200}[A-Z0-9])[\w-]{20,}/,
    /(?<![\w-])(?:sk-|[sr]k_(?:live|test)_|xox[abeoprs]-|xapp-)[\w-]{12,}/,
    /\b(?:AKIA|ASIA)[A-Z0-9]{16}\b/,
    /\b(?:AIza|ya29\.)[\w-]{30,}/,
    /(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}/,
    /\b(?:gsk_|lin_api_|ntn_|shp(?:pa|ca|at|ss)_|glsa_|vc[piark]_|r8_|xai-|pplx-|tvly-|pul-|nfp_|dapi)[A-Za-z\d]{20}[\w-]*/,
    /\b(?:hv[sbr]\.|dckr_pat_|figd_|gl(?:rt|dt|ptt)-|GOCSPX-|sb_secret_|sntry[su]_|tskey-|PMAK-|ATATT3|dp\.(?:st|pt)\.)(?=[\w.-]{0,200}[A-Z\d])[\w-][\w.-]{18,}[\w-]/,
    /\b(?:glc_|ops_ey|AGE-SECRET-KEY-1)[A-Za-z\d+/]{32,}={0,2}/,
    /\bSG\.[\w-]{16,128}\.[\w-]{16,}/,
    /(?<!\d)\d{8,10}:AA[\w-]{30,}/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);

/** Tokens that are as often meant for a browser or a test as kept secret. */
export const OFTEN_PUBLIC = /^(?:eyJ|AIza|[sr]k_test_)/;

const UUID = /\b[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}\b/i;

/** Whether any part of the text is more like a machine's choice of characters than like words. */
export function looksGenerated(text: string): boolean {
  return UUID.test(text) || (text.match(/[A-Za-z\d]{8,}/g) ?? []).some(isJumble);
}

function isJumble(run: string): boolean {
  const numbers = run.match(/\d+/g) ?? [];
  const words = run.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g) ?? [];
  if (words.length === 0) return false;
  if (numbers.length > 1 || words.some((word) => word.length > 23)) return true;
  return run.length >= 16 && (run.length / words.length < 3 || numbers.some((number) => number.length > 8));
}

/** What a person types when any value will do. */
export function looksMadeUp(text: string): boolean {
  return /example|dummy|fake|sample|placeholder|redacted|123456|abcdefg|abc123|(\w)\1{6}/i.test(text);
}
