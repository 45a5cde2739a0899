import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LinePattern } from '../../src/core/analysis/secrets/line-pattern';
import { readEnvFile } from '../../src/core/secrets/env-file';
import { maskedView } from '../../src/core/secrets/excerpt';
import { fuzzing } from '../support/fuzz.mjs';
import { generatedSecret } from '../support/secrets.mjs';

const viewOf = (content) => maskedView({ file: '.env', lines: readEnvFile(content) });
const holdsSecret = (content) => readEnvFile(content).some(({ secret }) => secret !== undefined);

const SECRET_NAMES = ['API_KEY', 'DB_PASSWORD', 'clientSecret', 'SMTP_PASS', 'PIN', 'auth.token', 'WALLET_MNEMONIC'];
const anyName = fc.oneof(
  fc.constantFrom(...SECRET_NAMES, 'PORT', 'APP_NAME', 'DEBUG', 'HOST', 'BASE_URL', 'NEXT_PUBLIC_ID', 'KEY_FILE'),
  fc.stringMatching(/^[A-Z][A-Z_]{0,12}$/),
);
const chosenByAPerson = fc.constantFrom('swordfish', 'hunter2', '48213', 'correct horse battery', 'Tr0ub4dor&3');
const setting = fc.oneof(
  fc.tuple(anyName, generatedSecret),
  fc.tuple(fc.constantFrom(...SECRET_NAMES), chosenByAPerson),
);

const FORMS = [
  'N=§',
  'export N=§',
  '  N = § ',
  'N: §',
  'N="§"',
  "N='§' # live",
  'N=`§`',
  'N="§',
  '# N=§',
  '#N="§"',
  'N="one\n§\nthree"',
  'N="say \\"\n§"',
  "N='\nPORT=§\n'",
  'N=one\\\n§',
  'N=-----BEGIN PRIVATE KEY-----\n§\n-----END PRIVATE KEY-----',
  'PORT=3000 N=§',
  'PORT="3000"; N=§',
  'URL=https://app:§@db.example.com/shop',
];
const GENERATED_ONLY = [
  '§',
  '§=',
  '# was §',
  'PORT=3000 # §',
  'URL=https://example.com/hooks/§',
  'URL=https://example.com/?a=§',
  'N={"a":"§"}',
  'N=${OTHER:-§}',
  'N=true,§',
];

const SAVED_AS = [
  (text) => text,
  (text) => text.replaceAll('\n', '\r\n'),
  (text) => text.replaceAll('\n', '\r'),
  (text) => `\uFEFF${text}`,
  (text) => Buffer.from(`\uFEFF${text.replaceAll('\n', '\r\n')}`, 'utf16le').toString(),
];

test('the masked view never holds a secret, whatever its name, quoting or line ends', () => {
  const entry = fc
    .oneof(
      fc.tuple(setting, fc.constantFrom(...FORMS)),
      fc.tuple(fc.tuple(anyName, generatedSecret), fc.constantFrom(...GENERATED_ONLY)),
    )
    .map(([[name, secret], form]) => ({
      secret,
      text: form.replace(/\bN(?= ?[=:])/, name).replace('§', () => secret),
    }));
  fc.assert(
    fc.property(fc.array(entry, { minLength: 1, maxLength: 5 }), fc.constantFrom(...SAVED_AS), (entries, saved) => {
      const view = viewOf(saved(['WORKERS=4', ...entries.map(({ text }) => text)].join('\n')));
      expect(view).toContain('\nWORKERS=4\n');
      for (const { secret } of entries) expect(view).not.toContain(secret.slice(0, 10));
    }),
    fuzzing(1500),
  );
});

test.each([
  'PORT=3000',
  'export NODE_ENV=production # set by the host',
  'APP_NAME="My Shop"',
  'API_URL=https://api.example.com/v2?format=json',
  'DB_HOST=10.0.12.7',
  'MAIL_FROM=hello@shop.example.com',
  'AWS_REGION=eu-west-1',
  'MODEL=claude-3-5-sonnet-20241022',
  'MAX_TOKENS=4096',
  'JWT_EXPIRES_IN=15m',
  'S3_BUCKET=shop-uploads',
  'OPENAI_API_KEY=sk-your-key-here',
  'SECRET_KEY=',
  'DATABASE_URL=postgres://app:${DB_PASSWORD}@db/shop',
  '# Mail settings (see the wiki)',
])('is plainly harmless: %s', (line) => {
  expect(readEnvFile(line)).toEqual([{ text: line, masked: line }]);
});

test.each(['COLOUR=teal', 'DB_PASSWORD=postgres', 'NEXT_PUBLIC_SITE_ID=a81f3k29x7q', 'CRON=*/5 * * * *'])(
  'is masked, but stops nothing: %s',
  (line) => {
    expect([viewOf(line).endsWith('=[masked]'), holdsSecret(line)]).toEqual([true, false]);
  },
);

test.each(['KEY=1234', 'ADMIN=hunter2!', 'APP_NAME=q8Zr2Lk9Xw4M', 'swordfish', '# the password is swordfish'])(
  'is a secret: %s',
  (line) => expect(holdsSecret(line)).toBe(true),
);

test('a harmless setting that repeats a password is masked too', () => {
  expect(viewOf('DB_USER=marmot\nDB_PASSWORD=marmot')).not.toContain('marmot');
});

test('any text can be read as an env file or a pattern, and a pattern is never wrongly said to miss', () => {
  const pieces = fc.constantFrom(...'a b = . * + ? ( ) | ^ $ [ab] {2} \\ " # \n'.split(' '));
  const text = fc.array(pieces, { maxLength: 9 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(text, text, (source, line) => {
      expect(
        readEnvFile(line)
          .map((each) => each.text)
          .join('\n'),
      ).toBe(line.replace(/\n$/, ''));
      const verdict = LinePattern.of(source, { dialect: 'extended' })?.matches(line);
      if (verdict !== undefined) expect(verdict).toBe(new RegExp(source).test(line));
    }),
    fuzzing(1000),
  );
});
