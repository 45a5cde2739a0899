import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { lintSource } from '@secretlint/core';
import { creator as recommended } from '@secretlint/secretlint-rule-preset-recommend';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Masker } from '../../src/cassette/masker';
import { maskSecrets, maskSource, maskTokens } from '../../src/core/mask';
import { DECLINE, dirtySandbox, makeRig } from '../governor/rig.mjs';
import { fuzzing } from '../support/fuzz.mjs';
import { madeSecret } from '../support/secrets.mjs';

const FORMS = readFileSync('test/data/secret-forms.txt', 'utf8')
  .trim()
  .split('\n')
  .map((form) => form.replaceAll('⏎', '\n'));
const KEYS = [madeSecret(1), madeSecret(2, 40, '0123456789abcdef'), madeSecret(3, 24)];

/** Every byte that Belay has stored, but for the snapshots of files. */
const storedBy = ({ sandbox }) =>
  readdirSync(sandbox.belayHome, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes('objects'))
    .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'latin1'))
    .join('');

test('no form of a secret reaches the ledger', async () => {
  const rig = makeRig();
  for (const [at, form] of FORMS.entries()) {
    rig.advance(2100);
    await rig.attempt(form.replaceAll('<KEY>', madeSecret(at)), { session: `s${at}` });
  }
  const stored = storedBy(rig);
  expect(rig.log()).toHaveLength(FORMS.length);
  expect(FORMS.filter((_, at) => stored.includes(madeSecret(at))).join('\n')).toBe('');
});

test.each(KEYS)('no form of a secret reaches a cassette: %s', (key) => {
  const leaks = (form) => {
    const text = form.replaceAll('<KEY>', key);
    const bodies = [text, JSON.stringify({ content: text }), JSON.stringify({ arguments: JSON.stringify({ text }) })];
    return bodies.some((body) => new Masker().payload({ body }).body.includes(key));
  };
  expect(FORMS.filter(leaks).join('\n')).toBe('');
});

test("what a workspace's env files hold is masked with no label, in the ledger and in a cassette", async () => {
  const rig = makeRig();
  const [near, far] = ['plum-Otter-9', madeSecret(7)];
  rig.sandbox.write({
    '.env': `PORT=3000\nDB_URL=mysql://app:${near}@db/shop\r\n`,
    'apps/api/.env': `UPSTREAM="${far}"`,
  });
  await rig.attempt(`./connect ${near} 3000`);
  await rig.attempt(`curl -X DELETE https://api.example.com/${far}/orders`, { answer: DECLINE });
  expect(rig.log()[0].action).toBe('./connect [masked] 3000');
  expect(storedBy(rig)).not.toMatch(new RegExp(`${near}|${far}`));
  expect(new Masker([rig.sandbox.workspace]).text(`${near} ${btoa(far)} 3000`, '')).toBe('[masked] [masked] 3000');
});

test('an ordinary word that is also a password is left alone', () => {
  const { workspace, write } = dirtySandbox();
  write({ '.env': 'DB_PASSWORD=shopping\n' });
  expect(new Masker([workspace]).text('the shopping cart', '')).toBe('the shopping cart');
});

test.each([
  'const token = await getToken(password);',
  'password: string; secret: Uint8Array; key: Ed25519PrivateKey',
  'token = base64Encode32(raw)',
  'api_key = settings.OAUTH2_API_KEY',
  '{ password: hashedPassword, token: user.accessToken }',
  'if (token === other2Token) password = password1;',
  'cache_key = "users:v2:all"',
  'The token expires after 3600 seconds.',
  'git checkout 3f2a9c1d8e7b6a5f4c3d2e1f0a9b8c7d6e5f4a3b',
  'http://localhost:5173/@vite/client',
  'POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}',
])('source code stays as it is: %s', (code) => {
  expect(maskSource(code)).toBe(code);
});

test("the token shapes cover what secretlint's recommended rules find", async () => {
  const made = (length) => madeSecret(length, length);
  const tokens = [
    `ghp_${made(36)}`,
    `github_pat_${made(82)}`,
    `npm_${made(36)}`,
    `xoxb-1234567890-${made(24)}`,
    `xapp-1-${made(11)}-${made(40)}`,
    `sk-${made(20)}T3BlbkFJ${made(20)}`,
    `sk-ant-api03-${made(93)}AA`,
    `lin_api_${made(40)}`,
    `SG.${made(22)}.${made(43)}`,
    `shpat_${made(32)}`,
    `ops_${btoa(JSON.stringify({ secretKey: made(90), email: 'a@example.com' }))}`,
  ];
  const config = { rules: [{ id: 'recommended', rule: recommended }] };
  let found = 0;
  for (const content of tokens) {
    const { messages } = await lintSource({
      source: { content, filePath: 'a.txt', contentType: 'text' },
      options: { config },
    });
    found += Math.min(messages.length, 1);
    expect(maskTokens(`see ${content}`)).toBe('see [masked]');
  }
  expect(found).toBeGreaterThanOrEqual(9);
});

test('masking twice changes nothing, so a stored request still equals a live one', () => {
  const filled = fc
    .tuple(fc.constantFrom(...FORMS), fc.nat())
    .map(([form, seed]) => form.replaceAll('<KEY>', madeSecret(seed)));
  fc.assert(
    fc.property(fc.array(filled, { maxLength: 4 }), fc.constantFrom(' ', '\n', '; '), (parts, between) => {
      for (const mask of [maskSource, maskSecrets]) {
        const once = mask(parts.join(between));
        expect(mask(once)).toBe(once);
      }
    }),
    fuzzing(300),
  );
});
