import { readFile, sendOut } from '../files/reading';
import { Options } from '../options';
import type { Program, Programs } from '../scope';
import { carriedSql } from './databases';
import { checkCredentialWords } from './grammar';
import { isRehearsal, reportRemote } from './remote';

const VALUES = `--profile= --region= --output= --query= --project= --zone= -a|--app= -n|--name= -g|--resource-group=
  --filter= --filters= -m|--message= --search= --label= --subscription= --endpoint-url=`;
const DESTROYS =
  /^(?:(?:batch|admin|force)-)?(?:delete|destroy|terminate|purge|remove|rm|rb|del|drop|reset|wipe|erase)(?:-|$)|-delete$|^(?:schedule-key-deletion|deregister-image|close-account|deletefile)$/;
const HARMLESS_VERB =
  /^(?:list|ls|get|describe|show|view|create|add|set|logs?|run|exec|deploy|search|wait|cp|ssh|status|help|read|invoke|tail|call)(?:-|$)/;
/** Settings of the tool itself, and things that are put back in a moment. */
const MINOR =
  /\b(?:config|configurations|components|extension|plugins|alias|cache|auth|context|tags?|labels?|message|password|iam-policy-binding|cache-delete)\b/;
const BUCKET = /^(?:s3|gs|az|r2|b2):\/\/|^[\w-]{2,}:/;

/** Most cloud tools read `tool noun… verb name`, so a service that is not listed here is judged as well. */
const cloud: Program = (scope, args, name) => {
  if (isRehearsal(args) || (name === 'gsutil' && args.includes('-n'))) return;
  const options = new Options(args, name === 'gsutil' ? '-o= -h=' : VALUES);
  const words = options.operands
    .slice(0, name === 'aws' ? 2 : 6)
    .flatMap((word) => (/[/ ]/.test(word) ? [word] : word.split(':')));
  const verbAt = words.findIndex(
    (word) =>
      DESTROYS.test(word) ||
      (HARMLESS_VERB.test(word) && !(name === 'gcloud' && word === 'run') && !(name === 'aws' && word === 'logs')),
  );
  const isMinor =
    MINOR.test(words.slice(0, verbAt + 1).join(' ')) || (words[verbAt] === 'reset' && words.includes('instances'));
  const destination = options.operands.at(-1) ?? '';
  const prunes =
    options.has('--delete', '--delete-unmatched-destination-objects', '--delete-removed', '--remove') ||
    (name === 'gsutil' && options.has('-d'));
  const mirrors = words.some((word) => /^(?:r?sync|mirror)$/.test(word)) && (prunes || name === 'rclone');
  const isOwnRule = name === 'supabase' && words.join(' ').startsWith('db reset');
  if (mirrors || (DESTROYS.test(words[verbAt] ?? '') && !isMinor && !isOwnRule)) {
    const bucket = options.operands.findLast((word) => /^\w+:\/\//.test(word));
    if (bucket === undefined) reportRemote(scope, 'cloud-delete', name, args);
    else
      scope.match('cloud-delete', {
        detail: `deletes from ${bucket}`,
        destroys: [{ kind: 'resource', name: bucket.replace(/\/\**$/, '') }],
        beyondUndo: true,
      });
  }
  if (BUCKET.test(destination) && words.some((word) => /^(?:cp|mv|sync|copy|put)$/.test(word))) {
    for (const file of options.operands.slice(1, -1)) sendOut(scope, readFile(scope, file, false), destination);
  }
  carriedSql(scope, args, name);
  checkCredentialWords(scope, args, name);
};

export const CLOUDS: Programs = {
  [`aws gcloud gsutil bq az azcopy heroku fly flyctl firebase firebase-tools vercel netlify ntl wrangler railway supabase
    doctl linode-cli hcloud scw vultr-cli oci ibmcloud openstack aliyun civo render pscale neon neonctl turso atlas cf eb
    s3cmd s5cmd mc b2 rclone vault bao databricks confluent koyeb dokku modal upstash doppler avn yc exo ccloud sanity convex copilot-cli`]:
    cloud,
};
