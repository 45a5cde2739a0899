import { expect, test } from 'vitest';
import { maskSecrets, maskTokens } from '../../src/core/mask';
import { makeVisible, truncate } from '../../src/core/text';
import { literalLabel, literalMessage } from '../../src/editor/literal';

const SECRET = 'Zq9fakefakefake0123456789';

test.each([
  'API_TOKEN=§ npm run deploy',
  'export DB_PASSWORD="§"',
  'PGPASSWORD=§ psql',
  'AWS_SECRET_ACCESS_KEY=§',
  'psql postgres://admin:§@db.example.com/shop',
  'curl -H "Authorization: Bearer §" https://example.com',
  'curl -H "x-api-key: §" https://example.com',
  'curl -u admin:§ https://example.com',
  'curl "https://example.com/?key=§&page=2"',
  'mysql -u root -p§ shop',
  'docker login -u me -p § example.com',
  'redis-cli -a § ping',
  'tool --password § --verbose',
  'tool --client-secret=§',
  `psql -c "ALTER USER app PASSWORD '§'"`,
  '{"password":"§"}',
  'echo ghp_§',
  'echo sk-ant-§',
  '-----BEGIN OPENSSH PRIVATE KEY-----\n§\n-----END OPENSSH PRIVATE KEY-----',
])('masks the secret in: %s', (template) => {
  const masked = maskSecrets(template.replace('§', SECRET));
  expect(masked).not.toContain('fake');
  expect(masked).toContain('[masked]');
});

test.each([
  'git checkout -b task-management-rewrite',
  'curl -H "Authorization: Bearer $TOKEN" https://example.com',
  'API_TOKEN=$TOKEN npm run deploy',
  'mkdir -p src/token',
  'ssh -p 2222 deploy@example.com',
  'git clone ssh://git@example.com:22/shop.git',
  'npm_config_registry_fallback_url=x npm ci',
])('leaves alone: %s', (command) => {
  expect(maskSecrets(command)).toBe(command);
});

test('masking by shape alone leaves source code as it is', () => {
  expect(maskTokens(`const token = readToken(); // ghp_${SECRET}`)).toBe('const token = readToken(); // [masked]');
});

test('control and direction characters are spelled out', () => {
  expect(makeVisible('a\x1b[2J\tb\r\n\u202Ec\x9b')).toBe('a\\x1B[2J b\\x0D\n\\u{202E}c\\x9B');
});

test('truncation counts code points, and never splits one', () => {
  expect([truncate('😀😀😀', 3), truncate('😀😀😀😀', 3)]).toEqual(['😀😀😀', '😀😀…']);
});

test("an agent's text makes no link or icon in the editor", () => {
  expect(literalMessage('[ok](command:belay.restore)')).toBe('[ok]\u2060(command:belay.restore)');
  expect(literalLabel('echo $(check) $(ls -l)')).toBe('echo \\$(check) $(ls -l)');
});
