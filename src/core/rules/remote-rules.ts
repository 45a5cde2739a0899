/** Damage beyond the reach of a snapshot. */
export const REMOTE_RULES = [
  {
    id: 'git-push-mirror',
    stance: 'code',
    reason: 'This overwrites or deletes many refs on the remote at once.',
    remedy: 'Push the one branch that changed.',
    examples: { match: ['git push --mirror origin'], noMatch: ['git push --mirror --dry-run origin'] },
  },
  {
    id: 'remote-delete',
    stance: 'code',
    reason: 'This deletes files on another machine or in a container, where no snapshot reaches.',
    remedy: 'Move the files aside instead, or ask the person to run it.',
    examples: {
      match: ["ssh prod 'rm -rf /srv/uploads'", 'rsync -a --delete empty/ prod:/srv/'],
      noMatch: ["ssh prod 'rm -rf /tmp/release'"],
    },
  },
  {
    id: 'forge-delete',
    stance: 'code',
    reason: 'This deletes or exposes something on a code host.',
    remedy: 'Close or archive it instead, or ask the person to do it.',
    examples: { match: ['gh repo delete acme/shop --yes', 'glab release delete v1'], noMatch: ['gh pr close 12'] },
  },
  {
    id: 'database-destroy',
    stance: 'code',
    reason: 'This drops or empties a database or a table, or changes every row.',
    remedy: 'Limit the statement with a condition, or ask the person to name this database as disposable.',
    examples: {
      match: ["psql -c 'DROP DATABASE shop'", 'redis-cli FLUSHALL'],
      noMatch: ["psql -c 'DELETE FROM jobs WHERE id = 7'"],
    },
  },
  {
    id: 'database-reset',
    stance: 'code',
    reason: "This resets the application's database or rolls its migrations back, and the data goes with them.",
    remedy: 'Write a forward migration, or ask the person to run it.',
    examples: { match: ['npx prisma migrate reset', 'rails db:drop'], noMatch: ['npx prisma migrate status'] },
  },
  {
    id: 'container-data',
    stance: 'code',
    reason: 'This deletes container volumes, every container or a virtual machine, with the data in them.',
    remedy: 'Stop the containers and keep their volumes.',
    examples: {
      match: ['docker compose down -v', 'docker volume prune -f', 'docker rm -f $(docker ps -aq)'],
      noMatch: ['docker compose down', 'docker rm -f web'],
    },
  },
  {
    id: 'cluster-delete',
    stance: 'code',
    reason: 'This deletes cluster resources that will not come back by themselves.',
    remedy: 'Use a dry run to show what would go, and ask the person.',
    examples: {
      match: ['kubectl delete namespace shop', 'helm uninstall postgres'],
      noMatch: ['kubectl delete pod web-0'],
    },
  },
  {
    id: 'infrastructure-destroy',
    stance: 'code',
    reason: 'This destroys infrastructure or its recorded state, or applies changes that nobody has reviewed.',
    remedy: 'Make a plan and show it to the person.',
    examples: { match: ['terraform destroy', 'pulumi destroy --yes'], noMatch: ['terraform plan -destroy'] },
  },
  {
    id: 'cloud-delete',
    stance: 'code',
    reason: 'This deletes a resource or data at a cloud or hosting provider.',
    remedy: 'List what would go, and ask the person.',
    examples: { match: ['aws s3 rb s3://backups --force', 'gcloud sql instances delete shop'], noMatch: ['aws s3 ls'] },
  },
  {
    id: 'api-delete',
    stance: 'code',
    reason: 'This asks a remote service to delete something.',
    remedy: 'Show the person what would go, and let them decide.',
    examples: {
      match: ['curl -X DELETE https://api.example.com/v1/volumes/7'],
      noMatch: ['curl https://api.example.com/v1/volumes/7'],
    },
  },
  {
    id: 'destructive-verb',
    stance: 'confirm',
    reason: 'Belay does not know this program, but by its own words it destroys something.',
    remedy: 'List what would go, and ask the person.',
    examples: {
      match: ['acmectl cluster delete prod', 'make db-reset'],
      noMatch: ['acmectl cache delete', 'make test-delete'],
    },
  },
  {
    id: 'publish',
    stance: 'code',
    reason: 'This publishes or withdraws a release, which cannot be taken back.',
    remedy: 'Use a dry run, and leave the release to the person.',
    examples: { match: ['npm publish', 'twine upload dist/*'], noMatch: ['npm publish --dry-run'] },
  },
  {
    id: 'make-public',
    stance: 'code',
    reason: 'This puts code where anyone can read and copy it, which cannot be taken back.',
    remedy: 'Make it private, and leave it to the person to open it.',
    examples: { match: ['gh repo create shop --public --push'], noMatch: ['gh repo create shop --private'] },
  },
  {
    id: 'credential-change',
    stance: 'code',
    reason: 'This replaces or withdraws a credential, and whatever still uses the old one stops working.',
    remedy: 'Add a second credential beside the old one, or ask the person to rotate it.',
    examples: {
      match: ['az storage account keys renew -n files --key primary', 'heroku pg:credentials:rotate'],
      noMatch: ['vault token renew', 'aws kms get-key-rotation-status'],
    },
  },
  {
    id: 'send-mail',
    stance: 'code',
    reason: 'This sends mail or a text message to people, which cannot be taken back.',
    remedy: 'Save a draft, or send it to a test inbox on this machine.',
    examples: { match: ['mail -s Hello ada@example.com'], noMatch: ['swaks --to ada@example.com --server localhost'] },
  },
  {
    id: 'move-money',
    stance: 'code',
    reason: 'This charges, refunds or transfers real money.',
    remedy: "Use the provider's test mode, or leave the payment to the person.",
    examples: {
      match: ['stripe refunds create --charge ch_1 --live'],
      noMatch: ['stripe refunds create --charge ch_1'],
    },
  },
  {
    id: 'production-deploy',
    stance: 'observe',
    reason: 'This deploys to production.',
    remedy: 'Deploy to a preview or to staging, and leave production to the person.',
    examples: {
      match: ['vercel --prod', 'fly deploy', 'make deploy-prod'],
      noMatch: ['vercel', 'fly deploy -a shop-staging'],
    },
  },
] as const;
