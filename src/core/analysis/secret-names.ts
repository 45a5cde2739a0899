/** How a label for a credential ends, as the source of a pattern. */
export const SECRET_WORD = String.raw`(?:token|secret|passw(?:or)?d|passphrase|pwd|[_-]pass|credentials?|(?:api|access|private|secret|auth|[_-])key)`;

interface Reading {
  fits: RegExp;
  unless?: RegExp;
  /** Wins over `unless`. */
  always?: RegExp;
}

/** A wrong guess costs little in a log and a question in a command, so each use of a name has its own bar. */
const READINGS = {
  /** A field, header or setting, whose value is then masked. */
  label: {
    fits: new RegExp(`${SECRET_WORD}(?:[_-]?(?:base|id|value|string))?$|^(?:key|pass|authorization|cookie)$`, 'i'),
  },
  /** An environment variable. A database's URL holds a password more often than not. */
  variable: {
    fits: /(?:^|_)(?:SECRET|TOKEN|PASSPHRASE|APIKEY|PAT)(?:_|$)|PASSW(?:OR)?D|._(?:PASS|PWD)$|(?<!CACHE|SORT|PRIMARY|SSH)_KEY$/,
    unless: /_(?:FILE|PATH|DIR|NAME|ID|URL|URI|ARN|COUNT|LIMIT|LENGTH|TTL|TYPE|ENABLED|SET)$|PUBLI[CS]|^MAX_/,
    always: /(?:^|_)(?:DATABASE|DB|POSTGRES|MYSQL|MONGO(?:DB)?)_UR[LI]$|CONNECTION_STRING$/,
  },
  /** An output of Terraform. */
  output: { fits: /password|secret|token|_key/ },
  /** A word that settings are searched for, which need only be likely to find a credential. */
  search: { fits: /key|token|secret|pass|cred|auth|aws|api|stripe|openai|anthropic|github|database|dsn|^\W*$/i },
} satisfies Record<string, Reading>;

/** Whether a name, used in this way, stands for a credential. */
export function isSecretName(name: string, use: keyof typeof READINGS = 'label'): boolean {
  const { fits, unless, always }: Reading = READINGS[use];
  return always?.test(name) === true || (fits.test(name) && !unless?.test(name));
}
