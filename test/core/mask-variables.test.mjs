// A password that reaches an option through a variable of the same command line.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { labelledValuesIn, MASK, maskSecrets } from '../../src/core/mask.ts';
import { makeRig } from '../governor/rig.mjs';
import { fuzzing } from '../support/fuzz.mjs';

const FORMS = [
  'P=<>; mysql -uroot -p$P shop',
  'P="<>" && mysql -p"${P}" -e "select 1"',
  "export X='<>'; redis-cli -a $X ping",
  'A=<>; B=$A; sshpass -p "$B" ssh web',
  'X=<>\ncurl -u "ada:$X" https://example.com',
  'X=<>; psql postgres://ada:$X@db/shop',
  'X=<>; curl -H "Authorization: Bearer $X" https://example.com',
  'X=<>; echo "$X" | docker login --password-stdin',
  'X=<>; PGPASSWORD=$X psql',
  'X=<>; shipit --password $X',
  "$p = '<>'; sqlcmd -U sa -P $p",
  '$env:X="<>"; sqlcmd -P ${env:x}',
  'set X=<>&& sqlcmd -P %X%',
];

test.each(FORMS)('%s is masked', (form) => {
  for (const password of ['orchard-gate', 'k3y']) {
    const masked = maskSecrets(form.replace('<>', password));
    expect(masked).not.toContain(password);
    expect(masked).toContain(MASK);
  }
  expect(labelledValuesIn(form.replace('<>', 'orchard-gate'))).toContain('orchard-gate');
});

test.each([
  'D=shop_dev; mysql -p $D',
  'U=adalovelace; mysql -u$U -p',
  'P=3306; mysql -P $P',
  'P=src/lib; mkdir -p $P',
  'P=8080:80; docker run -p $P web',
  'X=orchard-gate; echo $X',
  'X=orchard-gate; mysql -p$Y',
  'P=$(cat secret.txt); mysql -p$P',
  'P=$OTHER; mysql -p$P',
  '$d = "shop_dev"; sqlcmd -d $d',
])('%s stays as it is', (command) => expect(maskSecrets(command)).toBe(command));

test('no password of any shape survives', () => {
  const passwords = fc.stringMatching(/^Zq[\w.+-]{4,30}$/);
  fc.assert(
    fc.property(fc.constantFrom(...FORMS), passwords, (form, password) => {
      expect(maskSecrets(form.replace('<>', password))).not.toContain(password);
    }),
    fuzzing(200),
  );
});

test('the ledger holds it nowhere, though the finding quotes the command with its variables filled in', async () => {
  const rig = makeRig();
  await rig.attempt('P=orchard-gate; mysqladmin -p$P drop shop; acmectl --password $P database destroy');
  const stored = JSON.stringify(rig.log());
  expect(stored).toContain('mysqladmin');
  expect(stored).not.toContain('orchard-gate');
});
