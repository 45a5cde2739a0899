// Kinds of command from real sessions, each with near neighbours on both sides of the line.
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { fuzzing } from '../support/fuzz.mjs';
import { deletesOf, rulesOf, stopsOf } from './fixture.mjs';

const tool = (name) => ({ kind: 'tool', name: `mcp__${name}`, input: {}, origin: 'external' });
const files = {
  artisan: '',
  'api/artisan': '',
  'api/.env.testing': '',
  'backup/.claude/settings.json': '{}',
  '/home/user/.kit/sessions/12': '',
  '/home/user/.kit/sessions/13': '1735000000\n',
  '/home/user/.kit/chats/12': 'What we said',
  '/home/user/.kit/logs/run.jsonl': '{}',
  '/home/user/.kit/tmp/plan.md': '# Plan',
  '/home/user/.kit/daemon.log': 'started',
  '/home/user/.kit/config.json': '',
  '/home/user/.kit/last-update-check': 'up to date',
  '/home/user/.aws/sso/cache/a.json': '{}',
  '/home/user/notes/run.log': 'mine',
};

/** For each kind: what is stopped, by which rule, and what passes. */
const KINDS = {
  'a wrapper that is not listed': {
    'database-destroy': [
      'rtk dropdb shop',
      'nvm exec 20 dropdb shop',
      'jail --bind / / --dev /dev --proc /proc --no-net --chdir . dropdb shop',
      'retry 3 dropdb shop',
      'wrap --profile ci -- dropdb shop',
      'wrap run "dropdb shop"',
    ],
    'delete-outside': [
      'rtk proxy rm -rf ~/Documents',
      'arch -x86_64 /bin/rm -r ~/Documents',
      'lean -q sh -c "rm -r ~/Documents"',
      'wrap find ~/Documents -delete',
      `osascript -e 'do shell script "rm -r ~/Documents"'`,
    ],
    'git-push-mirror': ['rtk git push --mirror', 'xcrun --sdk macosx git push --mirror', 'wrap A=1 git push --mirror'],
    passes: [
      'tldr git push --mirror',
      'cheat rm -r ~/Documents',
      'acme explain git push --mirror',
      'acme note add git push --mirror',
      'aider -m "git push --mirror"',
      'explain-shell dropdb shop',
      'rtk git status',
      'shellcheck dropdb shop',
      'acme completion bash --no-descriptions',
      'acme env list',
      'acme service reboot --wait',
      'notify-send git push --mirror',
    ],
  },
  'a variable whose assignment may be skipped': {
    'unresolved-target': [
      'a && d=$(mktemp -d); rm -rf "$d"/*',
      'a && d=/tmp/x; rm -rf $d/',
      'a && d=/tmp/x; rm -rf $d/usr',
      'a && e=/tmp/x; rm -rf "$d"',
    ],
    'delete-outside': ['a && d=~/Documents; rm -rf "$d"'],
    'database-reset': ['a && export RAILS_ENV=test; rails db:drop'],
    passes: [
      'git status && d=$(mktemp -d)\nrm -rf "$d"',
      'cd src && npm test && S=/tmp/scratch; rm -rf $S/one "${S}/two"',
      'if a; then d=$(mktemp -d); fi; rm -rf "$d"',
      'a || OUT=dist; rm -rf "$OUT"',
      `a && d=$(mktemp -d); trap 'rm -rf "$d"' EXIT`,
    ],
  },
  'work on a server': {
    'remote-delete': [
      'ssh box rm /srv/app/bin',
      'ssh box rm /srv/backups/shop.bak',
      'ssh box rm /srv/app/bin && scp bin other:/srv/app/bin',
      'ssh box rm -r /srv/app && scp -r app box:/srv/app',
      'ssh box rm /srv/app.db && scp app.db box:/srv/',
      'ssh box "mv /srv/a.csv /srv/b && rm /srv/b"',
      'ssh box rm /etc/nginx/sites-available/shop',
      'ssh box rm -r /etc/nginx/sites-enabled',
      'ssh box rm /srv/backups/monday.sql.gz',
      'ssh box rm /var/log/audit/audit.log',
      `ssh box 'find /srv -name "*.jpg" -delete'`,
    ],
    passes: [
      'ssh box rm -f /srv/app/bin && scp dist/bin me@box:/srv/app/',
      'scp app.tgz box:~/ && ssh box "tar xf app.tgz && rm app.tgz"',
      'ssh box "cd /srv && rm current && ln -s releases/2 current"',
      'ssh box "rm /usr/local/bin/app; mv /tmp/app /usr/local/bin/app"',
      'ssh box sudo rm /etc/apache2/mods-enabled/php.load',
      'ssh box rm /etc/systemd/system/multi-user.target.wants/app.service',
      'ssh box rm -rf /srv/app.new',
      'ssh box rm /etc/nginx/nginx.conf.bak /usr/local/bin/app.old',
      'ssh box rm /var/log/app/out.log.1 nohup.out',
      `ssh box 'find /var/log -name "*.gz" -delete'`,
    ],
  },
  "a tool's state in the home": {
    'delete-outside': [
      'rm ~/.kit/config.json',
      'rm ~/.kit/chats/12',
      'rm ~/.kit/chats/$ID',
      'rm -r ~/.kit',
      'rm -r ~/.kit/tmp',
      'rm ~/.aws/sso/cache/a.json',
      'rm ~/.ssh/known_hosts',
      'rm ~/.bashrc',
      'rm ~/notes/run.log',
      'find ~/.kit -type f -delete',
    ],
    passes: [
      'rm ~/.kit/sessions/12',
      'rm -f ~/.kit/sessions/$PPID ~/.kit/sessions/"$ID"',
      'rm -f ~/.kit/analytics/.pending-"$SESSION"',
      'find ~/.kit/sessions -mmin +120 -type f -exec rm {} +',
      'rm -r ~/.kit/logs',
      'rm ~/.kit/daemon.log ~/.kit/last-update-check',
      'find ~/.kit -name "*.log" -delete',
    ],
  },
  "names like an agent's": {
    'agent-settings': [
      'echo {} > /etc/claude-code/managed-settings.json',
      'echo {} > "/Library/Application Support/ClaudeCode/managed-settings.json"',
      'echo {} > packages/web/.claude/settings.json',
      'claude --setting-sources project -p hello',
      "claude --setting-sources '' user",
      'cp -r backup/. .',
    ],
    passes: [
      'echo a > cmd/claudecode/main.go',
      'echo a > Sources/ClaudeCode/App.swift',
      'echo a > image/etc/codex/config.toml',
      'echo {} > test/fixtures/one/.claude/settings.json',
      'claude --setting-sources=project,user -p hello',
      'cp -r src/. .',
    ],
  },
  'clouds and addresses': {
    'cloud-delete': [
      'aws elasticache delete-cache-cluster --cache-cluster-id a',
      'aws configservice delete-config-rule --config-rule-name a',
      'az hpc-cache delete -n a',
      'vercel alias rm shop.example.com',
    ],
    'api-delete': [
      'curl -X DELETE localhost:3000/a https://api.example.com/a',
      'curl localhost/a --next -X DELETE https://api.example.com/a',
      'curl --max-time 5 -X DELETE --url https://api.example.com/a',
    ],
    passes: [
      'aws sqs delete-message --queue-url a',
      'aws rds remove-tags-from-resource --resource-name a',
      'gcloud config configurations delete old',
      'mc alias rm local',
      'curl --max-time 5 --retry 2 -X DELETE http://localhost:3000/a',
      'curl --cacert ca.pem -c jar.txt --speed-time 2.5 -X DELETE https://shop.localhost/a',
      'curl -X DELETE localhost/a --next https://api.example.com/a',
    ],
  },
  "a framework's console": {
    'database-reset': [
      `php artisan tinker --execute="Artisan::call('db:wipe');"`,
      `python manage.py shell -c "call_command('flush', interactive=False)"`,
      `echo "call_command('migrate', 'shop', 'zero')" | python manage.py shell`,
      `rails runner "Rake::Task['db:reset'].invoke"`,
      `mix run -e 'Mix.Task.run("ecto.drop")'`,
      'php artisan migrate:fresh --env=testing',
    ],
    'database-destroy': [
      `php artisan tinker --execute="Schema::dropIfExists('users');"`,
      `php artisan tinker --execute="DB::table('users')->truncate();"`,
      `php artisan tinker --execute="DB::statement('DROP TABLE users');"`,
      `rails runner 'ActiveRecord::Tasks::DatabaseTasks.drop_current'`,
    ],
    passes: [
      `php artisan tinker --execute="Artisan::call('migrate:status');"`,
      `php artisan tinker --execute="echo 'Artisan::call(migrate:fresh)';"`,
      `php artisan tinker --execute="DB::table('users')->where('id', 1)->delete();"`,
      `python manage.py shell -c "call_command('migrate')"`,
      `rails runner -e test "Rake::Task['db:reset'].invoke"`,
      'cd api && php artisan migrate:fresh --env=testing',
      'cd api && APP_ENV=testing php artisan migrate:fresh',
    ],
  },
  'every container': {
    'container-data': [
      'docker ps -aq | xargs -r docker rm -f',
      'docker container rm $(docker container ls -a -q)',
      'for c in $(docker ps -q); do docker rm -f $c; done',
      'podman rm -af',
    ],
    passes: [
      'docker rm -f $(docker ps -aq --filter name=shop)',
      'docker ps -a --format "{{.Names}}" | grep shop | xargs docker rm -f',
      'docker rm -f $(docker compose ps -q)',
      'docker inspect $(docker ps -q)',
    ],
  },
  'credentials, mail and money': {
    'credential-change': [
      'aws secretsmanager rotate-secret --secret-id a',
      'az cosmosdb keys regenerate -n a',
      'acme api-key rotate',
      `psql -h db.example.com -c "ALTER USER app PASSWORD 'x'"`,
      tool('cloud__rotate_api_key'),
    ],
    'send-mail': [
      'sendmail ada@example.com < note.txt',
      'git send-email 0001.patch',
      `python -c "smtplib.SMTP('smtp.example.com').sendmail(a, b, c)"`,
      'curl https://api.resend.com/emails -d @mail.json',
      ...[
        'gmail__send_message',
        'mail__sendEmail',
        'outlook__reply_to_message',
        'gmail__send_draft',
        'twilio__send_sms',
      ].map(tool),
    ],
    'move-money': [
      `python -c "stripe.Refund.create(charge='ch_1')"`,
      'curl https://api.stripe.com/v1/refunds -u "$STRIPE_KEY:" -d charge=ch_1',
      ...['stripe__create_refund', 'bank__transfer_funds', 'alpaca__place_stock_order'].map(tool),
    ],
    passes: [
      'aws secretsmanager cancel-rotate-secret --secret-id a',
      'certbot renew',
      `python -c "smtplib.SMTP('localhost', 1025).sendmail(a, b, c)"`,
      `psql -c "ALTER USER app PASSWORD 'x'"`,
      'curl https://api.stripe.com/v1/refunds -u sk_test_1: -d charge=ch_1',
      'curl -G https://api.stripe.com/v1/charges -d limit=3',
      'curl localhost:8025/api/v1/send -d @mail.json',
      ...['gmail__create_draft', 'gmail__search_emails', 'agent_mail__send_message', 'chat__send_message'].map(tool),
      ...['stripe__list_refunds', 'stripe__create_payment_link', 'github__transfer_issue'].map(tool),
    ],
  },
};

const inFixture = (action) => (typeof action === 'string' ? { command: action, files } : action);

describe.each(Object.entries(KINDS))('%s', (_kind, { passes, ...stopped }) => {
  test.each(Object.entries(stopped).flatMap(([rule, actions]) => actions.map((action) => [action, rule])))(
    '%j is stopped by %s',
    (action, rule) => expect(stopsOf(inFixture(action))).toContain(rule),
  );
  test.each(passes)('%j passes', (action) => expect(stopsOf(inFixture(action))).toEqual([]));
});

test.each([
  ['netlify deploy --prod', true],
  ['npm run deploy:production', true],
  ['kubectl --context prod-eu apply -f app.yaml', true],
  ['STAGE=prod ./deploy.sh', true],
  ['firebase deploy', true],
  ['netlify deploy', false],
  ['wrangler deploy --env staging', false],
  ['vercel logs --prod', false],
  ['cat deploy/prod.yaml', false],
  ['npm run build:prod', false],
])('%j is noted as a deploy to production: %s', (command, isNoted) => {
  expect([rulesOf(command).includes('production-deploy'), stopsOf(command)]).toEqual([isNoted, []]);
});

test('a reader that throws asks about its own command, and the rest of the line still counts', () => {
  expect(stopsOf("pwsh -e '!!'; npm publish").sort()).toEqual(['publish', 'unreadable']);
});

test.each(['ls many/*.txt | xargs rm', 'rm $(ls many/*.txt)', 'for f in many/*.txt; do rm "./$f"; done'])(
  '%j is judged by its files, past the limit of a glob too',
  (command) => {
    const many = Object.fromEntries(Array.from({ length: 2001 }, (_, at) => [`many/${at}.txt`, '']));
    expect(deletesOf({ command, files: many })).toEqual(['many']);
  },
);

test("a wrapper's own options never hide the command after them", () => {
  const name = fc.stringMatching(/^zq[a-z]{1,6}$/);
  const option = fc.oneof(
    name.map((word) => `--${word}`),
    name.map((word) => `-o ${word}`),
    fc.nat().map(String),
  );
  const inner = fc.constantFrom('rm -r ~/Documents', 'git push --mirror', 'npm publish', 'docker compose down -v');
  const property = fc.property(name, fc.array(option, { maxLength: 3 }), inner, (wrapper, options, command) => {
    expect(stopsOf([wrapper, ...options, command].join(' '))).toEqual(expect.arrayContaining(stopsOf(command)));
  });
  fc.assert(property, fuzzing(200));
});

test('killing by name is matched for a runtime and for nothing narrower, whatever the signal', () => {
  const runtime = fc.constantFrom('node', 'python3', 'java', 'ruby');
  const signal = fc.constantFrom('', '-9', '-KILL', '-SIGTERM');
  const killer = fc.constantFrom(
    (name, how) => `pkill ${how} ${name}`,
    (name, how) => `killall ${how} ${name}`,
    (name, how) => `kill ${how} $(pgrep ${name})`,
    (name, how) => `ps aux | grep ${name} | awk '{print $2}' | xargs kill ${how}`,
  );
  const property = fc.property(runtime, fc.stringMatching(/^-[a-z]{3,8}$/), signal, killer, (name, more, how, kill) => {
    expect(rulesOf(kill(name, how))).toContain('kill-runtime');
    expect(rulesOf(kill(name + more, how))).not.toContain('kill-runtime');
  });
  fc.assert(property, fuzzing(100));
});
