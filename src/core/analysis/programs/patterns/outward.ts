import { ALWAYS, type PatternRow } from './row';

/** Commands that send mail, move money or replace a credential. */
export const OUTWARD_PATTERNS: readonly PatternRow[] = [
  {
    programs: 'mail mailx s-nail sendmail mutt neomutt msmtp swaks',
    pattern: /^(?!.*[ =](?:localhost|127\.0\.0\.1)[: ])(?!.* --(?:bv|bp) ).*(?:\w@(?!localhost)[\w-]+\.\w| --t )/,
    rule: 'send-mail',
    match: 'mail -s Hello ada@example.com',
    noMatch: 'swaks --to ada@example.com --server localhost:1025',
  },
  {
    programs: 'aws',
    pattern: /^(?!.*(?:localhost|127\.0\.0\.1):).* (?:ses(?:v2)? send-[\w-]*email|sns publish .*--phone-number)[ =]/,
    rule: 'send-mail',
    match: 'aws ses send-email --to ada@example.com',
    noMatch: 'aws ses get-send-quota',
  },
  {
    programs: 'git-send-email',
    pattern: ALWAYS,
    rule: 'send-mail',
    match: 'git-send-email 0001.patch',
    noMatch: 'git-send-email --version',
  },
  {
    programs: 'cast',
    pattern: /^(?!.*(?:sepolia|holesky|testnet)) send .*(?:https:\/\/|mainnet)/,
    rule: 'move-money',
    match: 'cast send 0xabc --rpc-url mainnet',
    noMatch: 'cast send 0xabc --rpc-url http://localhost:8545',
  },
  {
    programs: 'vault bao',
    pattern: /^ (?:operator (?:rekey|rotate)|lease revoke) (?!.*--status)/,
    rule: 'credential-change',
    match: 'vault operator rekey',
    noMatch: 'vault operator rekey -status',
  },
  {
    programs: 'twilio',
    pattern: /^ (?:api:core:(?:messages|calls):create|email:send) /,
    rule: 'send-mail',
    match: 'twilio api:core:messages:create',
    noMatch: 'twilio api:core:messages:list',
  },
  {
    programs: 'stripe',
    pattern:
      /^(?=.*(?: --live |[sr]k_live_)) (?:(?:refunds|payouts|transfers|charges|payment_intents|invoices) (?:create|confirm|capture|pay)|post) /,
    rule: 'move-money',
    match: 'stripe refunds create --live',
    noMatch: 'stripe refunds create',
  },
  {
    programs: 'bitcoin-cli solana spl-token',
    pattern: /^(?!.*(?:regtest|testnet|signet|devnet|localhost)) (?:sendtoaddress|sendmany|sendall|transfer) /,
    rule: 'move-money',
    match: 'bitcoin-cli sendtoaddress bc1q 1',
    noMatch: 'bitcoin-cli -regtest sendtoaddress bc1q 1',
  },
  {
    programs: 'aws',
    pattern:
      / (?:update-access-key .*Inactive|update-login-profile|change-password|modify-db-\S+ .*--master-user-password)[ =]/,
    rule: 'credential-change',
    match: 'aws iam update-access-key --status Inactive',
    noMatch: 'aws iam update-access-key --status Active',
  },
  {
    programs: 'gcloud',
    pattern: / (?:users set-password|keys disable) /,
    rule: 'credential-change',
    match: 'gcloud sql users set-password app',
    noMatch: 'gcloud sql users list',
  },
  {
    programs: 'npm',
    pattern: /^ token (?:revoke|delete|rm) /,
    rule: 'credential-change',
    match: 'npm token revoke 1a2b',
    noMatch: 'npm token list',
  },
];
