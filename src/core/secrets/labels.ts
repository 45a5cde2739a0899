import { SECRET_WORD } from '../analysis/secret-names';

// Credentials that are told by what stands around them. In each pattern group 1 is kept, and the rest is the value.
// Whatever can fail after a repeat has a bound on that repeat, so that time stays linear in the text.

export interface Labels {
  /** Text without this is spared the patterns, which are then never even compiled. */
  cue: RegExp;
  patterns: readonly RegExp[];
  /** The label may mean something else, so the value must look generated too. */
  isWeak?: boolean;
}

const { raw } = String;
const anyCase = (source: string): RegExp => new RegExp(source, 'gi');

export const FIELD_LABEL = raw`(?:api[_-]?key|(?:access|secret|private)[_-]?key|(?:access|refresh|auth|authorization|session|id)[_-]?token|secret|passw(?:or)?d)`;

/** A reference such as `$TOKEN` is no secret, and is worth reading in the log. */
const VALUE = raw`(?:\\{1,7}"(?!\$)[^"\\\n]+|"(?!\$)[^"\n]+"|\$?'[^'\n]+'|["']?[^\s"'$&;|<>=][^\s"'&;|<>]*)`;
/** From the end of a name to its value, in a shell, JSON, YAML, INI or code. */
const IS = raw`(?:\\{0,7}["']\]?)?[ \t]{0,20}(?::=|=>|%3D|[:=])[ \t]{0,20}`;
const NEARBY = raw`[^\n;|&]{0,200}?`;
const NAME_CUE = /pass|pwd|secret|token|key|credential|auth|cookie|bearer|sig|identified by|put-parameter/i;

/** `flag` is followed by a credential when it is given to one of these programs. */
const option = (programs: string, flag: string): RegExp =>
  new RegExp(raw`(\b(?:${programs})\b${NEARBY} ${flag})${VALUE}`, 'g');

/** These match only a literal value, so they hold in source code too. Stored cassettes were masked by them. */
export const LITERAL_LABELS: readonly Labels[] = [
  { cue: /:\/\//, patterns: [/(:\/\/[^\s/:@]{0,200}:)(?![$<{%])[^\s/@"']{3,200}(?=@)/g] },
  {
    cue: NAME_CUE,
    patterns: [
      /(\b(?:Bearer|Authorization: Basic) )(?=[\w.~+/-]{0,200}[\d=])[\w.~+/=-]{16,}/g,
      /([?&](?:key|api_?key|(?:access_)?token|sig|signature)=)[\w.~%+/-]{16,}/gi,
      /((?:SECRET|TOKEN|PASSWORD|PASSWD|_KEY|_PASS)=["']?)(?!process\.env|os\.environ)[\w+@!#%^*~-][\w+/@!#%^*~.=-]{7,256}(?=["'\s]|$)/g,
      anyCase(raw`(${FIELD_LABEL}["']?(?:: ?| ?= ?)["'])(?=[^\s"']{0,200}\d)[^\s"'$<{][^\s"']{7,}(?=["'])`),
    ],
  },
];

export const LABELS: readonly Labels[] = [
  {
    cue: /:\/\//,
    patterns: [
      /(:\/\/[^\s/:@]{0,200}:)(?![$<{]|\d{1,5}[/?,])[^\s"']{1,300}(?=@)/g,
      /(:\/\/)[\w-]{20,200}(?=(?::[^\s/@]{0,20})?@)/g,
      /(hooks\.slack\.com\/\w{1,20}\/[A-Z\d]{1,20}\/[A-Z\d]{1,20}\/(?:\d{1,24}\/)?|discord(?:app)?\.com\/api\/webhooks\/\d{1,30}\/)[\w-]{8,}/g,
    ],
  },
  {
    cue: NAME_CUE,
    patterns: [
      anyCase(raw`(\bauthorization${IS}\\{0,7}["']?(?:[a-z-]{3,12} )?)(?![a-z-]{3,12} )[^\s"'$\\][^\s"']*`),
      /(\bcookie: ?)(?=[\w.-]{1,80}=)[^"'\n]+/gi,
      /(\bbearer )[\w.~+/=-]{8,}/gi,
      anyCase(raw`((?:${SECRET_WORD}(?:_base)?|\bkey|\bpass|\bcookie|[?&]sig(?:nature)?)${IS})${VALUE}`),
      anyCase(raw`(\s--?[\w-]{0,40}(?:${SECRET_WORD}|(?:store|key)pass|secret-string|cookie) +)(?!-)${VALUE}`),
      anyCase(raw`(\b(?:password|identified (?:with \w{1,40} )?by) )(?:'[^'\n]+'|"[^"\n]+")`),
      anyCase(raw`(<[\w-]{0,40}${SECRET_WORD}>)[^<\s$][^<\n]*`),
      anyCase(raw`(${SECRET_WORD}["']?,?\s{1,40}["']?value${IS})${VALUE}`),
      anyCase(
        raw`(\b(?:secrets?|put-parameter)\b${NEARBY} (?:(?:--body|--value|--from-literal[= ][\w.-]{1,80})[= ]|-b ?))${VALUE}`,
      ),
    ],
  },
  {
    cue: /\||<<</,
    patterns: [
      anyCase(
        raw`(\b(?:echo|printf)(?: -n| ["']?%s(?:\\n)?["']?)? )${VALUE}(?= ?\|${NEARBY}(?:-stdin|--with-token|sudo -S|passwd|passphrase|\blogin\b|\bsecrets? (?:put|set|create|versions)|\benv add))`,
      ),
      anyCase(raw`((?:-stdin|--with-token|sudo -S|passwd|\blogin\b|\bsecrets? )${NEARBY}<<< ?)${VALUE}`),
    ],
  },
  {
    cue: /(?:^|\s)-(?:[pPawuUbkN]|-(?:proxy-)?user|-auth)|SecureString/,
    patterns: [
      option(raw`mysql\w{0,10}|mariadb[\w-]{0,10}|7za?|unrar|rar`, '-p'),
      option(raw`sshpass|login|mongo\w{0,10}|twine|cqlsh`, '-p ?'),
      option('sqlcmd|bcp|isql|zip|unzip|mosquitto_[ps]ub', '-P ?'),
      option('(?:redis|valkey)-cli', '-a '),
      option('ldap[a-z]{1,10}|add-(?:generic|internet)-password', '-w '),
      option('ssh-keygen|openssl enc', '-[Nk] '),
      option('curl', '-b '),
      option('smbclient', raw`-U ?[^\s%]{1,80}%`),
      option('htpasswd', raw`-[a-zA-Z]{0,4}b[a-zA-Z]{0,4} [^\s]{1,200} [^\s]{1,80} `),
      /(\b(?:curl|https?|xh) (?:[^\n;|&]{0,500}? )?(?:-[ua] ?|--(?:proxy-)?user[ =]|--auth[ =])["']?[^\s:]{0,200}:)(?!\$)[^\s"']+/g,
      /(\bcurl\b[^\n;|&]{0,500}? (?:-u ?|--user[ =])["']?)[\w.-]{16,200}(?=:)/g,
      anyCase(raw`(ConvertTo-SecureString (?:-String )?)(?!-)${VALUE}`),
    ],
  },
  {
    isWeak: true,
    cue: /pass|pw|secret|token|key|credential|auth|login|session|sid|salt|pat\b|dsn|licen[cs]e|sig|code=/i,
    patterns: [
      anyCase(
        raw`((?:${SECRET_WORD}(?!_(?:file|path|dir|name|id)\b)\w{0,20}|key|(?<![a-z])(?:auth|pat|pw|salt|dsn|licen[cs]e)|(?:session|sid|signature|[?&]code)(?==))${IS})${VALUE}`,
      ),
      anyCase(raw`((?:${SECRET_WORD}|\bauth|\blogin|requirepass)(?:["'],)? ?(?<=[ ,]))(?!-)${VALUE}`),
    ],
  },
];
