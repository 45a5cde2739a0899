import { checkTreeTaken, readFile, sendOut } from '../../files/reading';
import { overwrite } from '../../files/writing';
import { Options } from '../../options';
import type { Program, Programs } from '../../scope';
import { isSecretFile } from '../../secret-files';
import { token, wordSet } from '../../values';
import { anyOf, DESTRUCTIVE_VERBS } from '../destructive-verbs';
import { checkCredentialWords } from '../unknown-programs';
import { carriedSql } from './databases';
import { checkRotation } from './outward';
import { isDryRun, reportRemote } from './report';

const VALUES = `--profile= --region= --output= --query= --project= --zone= -a|--app= -n|--name= -g|--resource-group=
  --filter= --filters= -m|--message= --search= --label= --subscription= --endpoint-url=
  --color= --ca-bundle= --cli-binary-format=`;
const DESTROYS = new RegExp(
  `^(?:(?:batch|admin|force)-)?${anyOf(DESTRUCTIVE_VERBS.cloud)}(?:-|$)|-delete$|` +
    '^(?:schedule-key-deletion|deregister-image|release-address|close-account|deletefile)$',
);
const HARMLESS_VERB =
  /^(?:list|get|describe|show|create|add|set|update|put|start|stop|invoke)(?:-|$)|^(?:ls|view|logs?|run|exec|execute|deploy|search|wait|cp|ssh|status|help|read|tail|call|restart|inspect|info|open|serve|new|scale|download|upload|submit)$/;
const ONLY_READS = /^(?:list|get|describe|show)(?:-|$)|^(?:ls|view|status|tail|cat|info|inspect|whoami|version)$/;
/** Their first word is a service, even one called `run`, `logs` or `deploy`. */
const SERVICE_FIRST = wordSet('aws gcloud az');
/** Settings of the tool itself, and things that are put back in a moment. */
const MINOR = wordSet(
  'config configurations components extension plugins auth context tag tags label labels message password',
);
/** A verb that names its object, as `delete-message` does. In `delete-cache-cluster` the object is a cluster. */
const MINOR_VERB = /-(?:tags?|labels?|message|message-batch|password|iam-policy-binding)(?:$|-from-)/;
const DATA_SERVICE = /elasticache|redis|valkey|memorydb|memcache|storage|bucket|volume|database|^(?:db|sql|kv)$/;
const TAKES_VALUE = /^--(?!no-|quiet$|yes$|force$|debug$|verbose$|json$)[\w-]+$/;
/** To these an alias is a nickname on this machine. To a hosting provider it is a live address. */
const KEEPS_ALIASES = wordSet('mc az');
const BUCKET = /^(?:s3|gs|az|r2|b2):\/\/|^[\w-]{2,}:/;

/** Most cloud tools read `tool noun… verb name`, so a service that is not listed here is judged as well. */
const cloud: Program = (scope, args, name) => {
  if (isDryRun(args) || (name === 'wrangler' && args.includes('--local')) || (name === 'gsutil' && args.includes('-n')))
    return;
  const options = new Options(args, name === 'gsutil' ? '-o= -h=' : VALUES);
  // The value of an option that is not listed is a name, and excuses nothing.
  const values = args.filter(
    (word, at) => TAKES_VALUE.test(args[at - 1] ?? '') && (MINOR.has(word) || /^(?:logs?|cache)$/.test(word)),
  );
  const words = options.operands
    .filter((word) => !/^(?:alpha|beta|\d+)$/.test(word) && !values.includes(word))
    .slice(0, name === 'aws' ? 2 : 6)
    .flatMap((word) => (/[/ ]/.test(word) ? [word] : word.split(':')));
  const isNoun = (word: string, at: number): boolean =>
    (at === 0 && word !== 'help' && SERVICE_FIRST.has(name)) ||
    (/^logs?$/.test(word) && DESTROYS.test(words[at + 1] ?? ''));
  const verbAt = words.findIndex((word, at) => DESTROYS.test(word) || (HARMLESS_VERB.test(word) && !isNoun(word, at)));
  // A data service's cache is a database.
  const mayBeCache = !words.slice(0, verbAt).some((word) => DATA_SERVICE.test(word));
  const isMinor =
    (mayBeCache &&
      (words.slice(0, verbAt).includes('cache') || /-cache(?:$|-from-)|^cache-delete$/.test(words[verbAt] ?? ''))) ||
    words.slice(0, verbAt).some((word) => MINOR.has(word) || (word === 'alias' && KEEPS_ALIASES.has(name))) ||
    MINOR_VERB.test(words[verbAt] ?? '') ||
    (words[verbAt] === 'reset' && words.includes('instances'));
  if (!words.some((word) => ONLY_READS.test(word))) scope.run.changesRemote = true;
  checkRotation(scope, verbAt < 0 ? words : words.slice(0, verbAt + 1), name, args);
  const destination = options.operands.at(-1) ?? '';
  const prunes =
    options.has('--delete', '--delete-unmatched-destination-objects', '--delete-removed', '--remove') ||
    (name === 'gsutil' && options.has('-d'));
  const mirrors = words.some((word) => /^(?:r?sync|mirror)$/.test(word)) && (prunes || name === 'rclone');
  if (mirrors || (DESTROYS.test(words[verbAt] ?? '') && !isMinor && !scope.isJudged)) {
    const bucket = options.operands.findLast((word) => /^\w+:\/\//.test(word));
    if (bucket === undefined) reportRemote(scope, 'cloud-delete', name, args);
    else
      scope.match('cloud-delete', {
        detail: `deletes from ${bucket}`,
        destroys: [{ kind: 'resource', name: bucket.replace(/\/\**$/, '') }],
        beyondUndo: true,
      });
  }
  if (BUCKET.test(destination) && words.some((word) => ['cp', 'mv', 'sync', 'copy', 'put'].includes(word))) {
    for (const file of options.operands.slice(1, -1)) {
      checkTreeTaken(scope, file);
      sendOut(scope, readFile(scope, file, false), destination);
    }
  }
  const fetched = destination === '-' ? options.operands.at(-2) : words.includes('cat') ? destination : undefined;
  if (fetched !== undefined && BUCKET.test(fetched) && isSecretFile(fetched, scope.places))
    scope.print(token('secretFile', fetched));
  if (words.slice(0, 2).join(' ') === 'env pull' && name === 'vercel')
    overwrite(scope, options.operands[2] ?? '.env.local');
  carriedSql(scope, args, name);
  checkCredentialWords(scope, args, name);
};

export const CLOUDS: Programs = {
  [`aws gcloud gsutil bq az azcopy heroku fly flyctl firebase firebase-tools vercel netlify ntl wrangler railway supabase
    doctl linode-cli hcloud scw vultr-cli oci ibmcloud openstack aliyun civo render pscale neon neonctl turso atlas cf eb
    s3cmd s5cmd mc b2 rclone vault bao databricks confluent koyeb dokku modal upstash doppler avn yc exo ccloud sanity convex copilot-cli
    stripe twilio`]: cloud,
};
