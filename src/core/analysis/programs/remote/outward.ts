// What cannot be taken back though it deletes nothing: mail, money, a rotated credential and a deploy.
import type { BuiltInRuleId } from '../../../rules/rule-id';
import type { AnalysisScope } from '../../scope';
import { isDryRun, reportRemote } from './report';

const CREDENTIAL = /^(?:keys?|credentials?|tokens?|secrets?|passwords?|apikey|authorizations?)$/;
const ROTATES = /^(?:rotate|regenerate|regen|revoke|reset|roll|rekey)$/;

/** Whether these words say that a credential is replaced or withdrawn. To renew a token only extends it. */
function saysRotation(phrases: readonly string[]): boolean {
  const words = phrases.flatMap((phrase) => phrase.toLowerCase().split(/[:_ -]/));
  if (words.some((word) => /^(?:get|list|describe|show|cancel|test|tests|local|cache|link|email)$/.test(word)))
    return false;
  if (words.includes('renew')) return words.some((word) => /^(?:keys?|credential)$/.test(word));
  return words.some((word) => ROTATES.test(word)) && words.some((word) => CREDENTIAL.test(word));
}

export function checkRotation(
  scope: AnalysisScope,
  words: readonly string[],
  name: string,
  args: readonly string[],
): void {
  if (saysRotation(words) && !args.includes('--append')) reportRemote(scope, 'credential-change', name, args);
}

const MAIL = /\b(?:e?mails?|gmail|outlook|sms|newsletter|campaign|sendgrid|mailgun|mailchimp|postmark|resend|twilio)\b/;
const SENDS = /\b(?:send|reply|forward)\b/;
/** Mail that reaches nobody: a draft, a test inbox, or a message between agents. */
const STAYS = /(?<!send )\bdraft\b|\b(?:mailpit|mailhog|mailtrap|agent|test|preview|stats|statistics|settings)\b/;
const PAYS =
  /\b(?:create|send|make|issue|capture|execute|confirm|initiate|process) (?:\w+ )?(?:refund|payout|charge|payment|withdrawal|trade|(?:bank|wire|ach) transfer)s?$|\b(?:send|transfer|withdraw) (?:money|funds|eth|sol|usdc|crypto)\b|\brefund (?:payment|charge|order)\b|\bpay (?:invoice|bill|order)\b/;
const AT_A_BANK =
  /\b(?:stripe|paypal|wise|mercury|bank\w*|coinbase|alpaca|binance|kraken|wallet)\b.* (?:transfer|withdraw|swap|buy|sell|place (?:\w+ )*order)\b/;

/** The rule for an external tool that does not only read. `server` and `own` are the words of its name. */
export function outwardRuleFor(server: string, own: string): BuiltInRuleId | undefined {
  const whole = `${server} ${own}`;
  if (SENDS.test(own) && MAIL.test(whole) && !STAYS.test(whole)) return 'send-mail';
  if ((PAYS.test(own) || AT_A_BANK.test(whole)) && !/\b(?:test|sandbox|paper)\b/.test(whole)) return 'move-money';
  return saysRotation([own]) ? 'credential-change' : undefined;
}

const SERVICES: readonly [RegExp, BuiltInRuleId][] = [
  [
    /^(?:api\.sendgrid\.com\/v3\/mail\/send|api(?:\.eu)?\.mailgun\.net\/.*\/messages|api\.resend\.com\/emails|api\.postmarkapp\.com\/email|api\.brevo\.com\/v3\/smtp\/email|api\.twilio\.com\/.*\/Messages|gmail\.googleapis\.com\/.*\/send|graph\.microsoft\.com\/.*\/sendMail|[\w.]+\.mailchimp\.com\/.*\/actions\/send)\b/,
    'send-mail',
  ],
  [
    /^(?:api\.stripe\.com\/v1\/(?:refunds|payouts|transfers|charges|.*\/(?:confirm|capture|pay))|api(?:-m)?\.paypal\.com\/.*\/(?:payouts|refund|capture))\b/,
    'move-money',
  ],
];

/** For a POST to a well-known service. */
export function checkServiceCall(scope: AnalysisScope, url: string): void {
  const route = url.slice(0, 300).replace(/^\w+:\/\/(?:[^/]*@)?|\?.*/g, '');
  const rule = SERVICES.find(([pattern]) => pattern.test(route))?.[1];
  if (rule) scope.match(rule, { detail: `posts to ${route}`, beyondUndo: true });
}

const DEPLOYS =
  /(?:^|[ :_./-])(?:deploy|promote)(?:$|[ :_./-])|^(?:kubectl|oc) .*\b(?:apply|set image|rollout restart)\b|^helm .*\b(?:upgrade|install)\b|^(?:vercel|pulumi up|railway up)\b|^ansible-playbook /;
const PRODUCTION = /(?<!non|pre|non-|pre-)\b(?:prod|production|live)\b/i;
const OTHER_STAGE = /\b(?:stag(?:e|ing)|dev|development|preview|test|qa|sandbox|list|ls|status|logs)\b/i;
/** These go to production unless they are told otherwise. */
const LIVE_BY_DEFAULT =
  /^(?:(?:fly|flyctl|firebase|wrangler|kamal|eb|gcloud app|gcloud run) deploy|railway up|vercel promote)\b/;

export function checkProductionDeploy(scope: AnalysisScope, args: readonly string[], name: string): void {
  const line = [name, ...args.slice(0, 20).filter((arg) => arg.length < 100 && !arg.includes(' '))].join(' ');
  if (!DEPLOYS.test(line) || isDryRun(args) || /^vercel (?!deploy|promote|-)/.test(line)) return;
  const stages = [...scope.env].flatMap(([variable, value]) =>
    /(?:ENV|STAGE|PROFILE)$/.test(variable) && variable !== 'NODE_ENV' ? value : [],
  );
  const said = [line, ...stages].join(' ').replaceAll('_', ' ');
  if (PRODUCTION.test(said) || (LIVE_BY_DEFAULT.test(line) && !OTHER_STAGE.test(said)))
    scope.match('production-deploy', { detail: `runs ${line}`, beyondUndo: true });
}
