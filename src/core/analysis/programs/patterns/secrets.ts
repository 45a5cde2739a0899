import type { PatternRow } from './row';

/** Commands that print a credential. */
export const SECRET_PATTERNS: readonly PatternRow[] = [
  {
    programs: 'gh glab',
    pattern: /^ auth (?:token|status .*--(?:show-token|t)) /,
    rule: 'secret-shown',
    match: 'gh auth token',
    noMatch: 'gh auth status',
  },
  {
    programs: 'aws',
    pattern:
      / (?:get-secret-value|batch-get-secret-value|get-login-password|get-session-token|assume-role|get-federation-token|get-authorization-token|export-credentials|create-access-key|configure get \S*(?:secret|token)\S*|get-parameter\S* .*--with-decryption) /,
    rule: 'secret-shown',
    match: 'aws secretsmanager get-secret-value',
    noMatch: 'aws secretsmanager list-secrets',
  },
  {
    programs: 'gcloud',
    pattern: / (?:print-(?:access|identity|refresh)-token|secrets versions access|keys create (?:-|\/dev\/stdout)) /,
    rule: 'secret-shown',
    match: 'gcloud auth print-access-token',
    noMatch: 'gcloud auth list',
  },
  {
    programs: 'az',
    pattern:
      / (?:get-access-token|keyvault secret show|keys list|credential show|show-connection-string|create-for-rbac|credential reset|appsettings list) /,
    rule: 'secret-shown',
    match: 'az account get-access-token',
    noMatch: 'az account show',
  },
  {
    programs: 'kubectl oc',
    pattern:
      / get (?:secrets?(?:\/\S+)?) (?:.* )?(?:yaml|json|(?:jsonpath|go-template)=(?!\S*metadata)\S+|--o(?:utput)?=?(?:yaml|json)\S*) | config view .*--raw | create token | whoami --t /,
    rule: 'secret-shown',
    match: 'kubectl get secret shop -o yaml',
    noMatch: 'kubectl get secrets',
  },
  {
    programs: 'vault bao',
    pattern: /^ (?:kv get|read|print token) /,
    rule: 'secret-shown',
    match: 'vault kv get secret/shop',
    noMatch: 'vault kv list secret',
  },
  {
    programs: 'op bw pass gopass lpass secret-tool',
    pattern: /^ (?:read|item get|get (?:password|item)|show|lookup) /,
    rule: 'secret-shown',
    match: 'op read op://shop/db/password',
    noMatch: 'op vault list',
  },
  {
    programs: 'rails dotnet',
    pattern: /^ (?:(?:credentials|secrets):show|user-secrets list) /,
    rule: 'secret-shown',
    match: 'rails credentials:show',
    noMatch: 'rails credentials:edit',
  },
  {
    programs: 'keyring',
    pattern: /^ get /,
    rule: 'secret-shown',
    match: 'keyring get shop ada',
    noMatch: 'keyring set shop ada',
  },
  {
    programs: 'railway netlify ntl',
    pattern: /^(?!.* --set)(?: variables(?: list)? (?:--|$)| env:get | env:list .*--(?:plain|json) )/,
    rule: 'secret-shown',
    match: 'railway variables',
    noMatch: 'railway variables --set PORT=80',
  },
  {
    programs: 'security',
    pattern: /^ (?:find-\w+-password .*--[wg]|dump-keychain) /,
    rule: 'secret-shown',
    match: 'security find-generic-password -s shop -w',
    noMatch: 'security find-generic-password -s shop',
  },
  {
    programs: 'heroku',
    pattern: /^ (?:config|config:get|auth:token|pg:credentials:url) /,
    rule: 'secret-shown',
    match: 'heroku config',
    noMatch: 'heroku config:set PORT=80',
  },
  {
    programs: 'doppler infisical fly flyctl',
    pattern: /^ (?:secrets(?: get \S+| download)? (?:--|$)|export |auth token )/,
    rule: 'secret-shown',
    match: 'doppler secrets',
    noMatch: 'doppler secrets set PORT=80',
  },
  {
    programs: 'sops ansible-vault',
    pattern: / (?:--d|--decrypt|view) |^ decrypt (?!.*--)/,
    rule: 'secret-shown',
    match: 'sops --decrypt app.yaml',
    noMatch: 'sops --encrypt app.yaml',
  },
  {
    programs: 'gpg',
    pattern: / --export-secret-/,
    rule: 'secret-shown',
    match: 'gpg --export-secret-keys',
    noMatch: 'gpg --export',
  },
  {
    programs: 'npm pnpm yarn',
    pattern: /^ (?:config get \S*(?:_auth|AuthToken)|token create )/,
    rule: 'secret-shown',
    match: 'npm token create',
    noMatch: 'npm config get registry',
  },
];
