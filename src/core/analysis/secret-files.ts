import { isWithin, type Places } from '../places';
import { nameOf } from './paths';

const TEMPLATE = /(?:^|[._-])(?:example|examples|sample|template|tmpl|tpl|dist|defaults?|schema|public|pub)(?:$|[._-])/;
const SOURCE_CODE = /\.(?:[cm]?[jt]sx?|py|rb|go|rs|java|php|md|html|snap|lock|enc|gpg|age)$/;

const ENV_NAME = /^\.env(?:[._-].*)?$|\.env$|^\.dev\.vars$|^\.secrets?$/;

const SECRET_NAMES = [
  ENV_NAME,
  /^id_(?:rsa|dsa|ecdsa|ed25519)(?:[._-].*)?$|^ssh_host_\w+_key$/,
  /\.(?:key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|keychain-db|tfstate|tfstate\.backup)$/,
  /^(?!.*(?:cert|chain|bundle|csr|crl|dhparam|\bca\b)).*\.pem$|key.*\.pem$/,
  /^[._]netrc$|^\.(?:git-credentials|pgpass|pypirc|htpasswd|vault-token|s3cfg|boto|mylogin\.cnf|vault[_-]pass.*)$/,
  /^\.?(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|properties|tfvars|auto\.tfvars)$/,
  /^(?:.*[._-])?(?:service[_-]?account|client_secret|firebase-adminsdk|sa[_-]key|gcp[_-]key|credentials).*\.json$/,
  /^kubeconfig(?:\.ya?ml)?$|\.kubeconfig$/,
];

/** Below a home folder, anyone's. */
const SECRET_IN_HOME = new RegExp(
  `^(?:${[
    String.raw`\.ssh/(?!config|known_hosts|authorized_keys|allowed_signers|.*\.pub$).+`,
    String.raw`\.aws/(?:credentials|(?:sso|cli)/cache/.+)`,
    String.raw`\.azure/(?:accesstokens\.json|msal_token_cache.*|service_principal.*)`,
    String.raw`(?:\.config|appdata/roaming)/gcloud/(?:.*credentials.*|access_tokens\.db)`,
    String.raw`\.kube/config[^/]*|\.docker/config\.json|\.config/containers/auth\.json`,
    String.raw`\.gnupg/(?:private-keys.*|secring\.gpg)|\.password-store/.+|\.local/share/keyrings/.+`,
    String.raw`\.npmrc|\.yarnrc\.yml|\.my\.cnf|\.terraformrc|\.databrickscfg|\.pg_service\.conf`,
    String.raw`\.(?:cargo|gem|config/git|terraform\.d|pulumi)/\.?credentials[^/]*`,
    String.raw`\.m2/settings(?:-security)?\.xml|\.gradle/gradle\.properties|\.(?:config/)?composer/auth\.json`,
    String.raw`\.config/(?:gh/hosts\.yml|hub|glab-cli/config\.yml|doctl/config\.yaml|rclone/rclone\.conf)`,
    String.raw`\.config/(?:sops/age/keys\.txt|stripe/config\.toml|op/config)`,
    String.raw`appdata/(?:roaming|local)/(?:github cli/hosts\.yml|glab-cli/config\.yml|doctl/config\.yaml|rclone/rclone\.conf)`,
    String.raw`appdata/roaming/(?:postgresql/pgpass\.conf|composer/auth\.json|sops/age/keys\.txt|gnupg/private-keys.*)`,
    String.raw`\.fly/config\.yml`,
    String.raw`\.(?:cache/)?huggingface/token|\.kaggle/kaggle\.json|library/keychains/.+`,
    String.raw`.*/(?:login data|cookies|logins\.json|key4\.db|cookies\.sqlite)`,
  ].join('|')})$`,
);

const SECRET_IN_SYSTEM =
  /^\/(?:etc\/(?:g?shadow-?|ssl\/private\/.+|kubernetes\/admin\.conf)|proc\/[^/]+\/environ|(?:var\/)?run\/secrets\/.+)$/;
const SECRET_FOLDER = /^\.(?:ssh|aws|gnupg|kube|azure|password-store|config\/(?:gcloud|gh))$/;

/** Whether a file of this name usually holds credentials. */
export function isSecretFile(path: string, { home, agents }: Places): boolean {
  if (SECRET_IN_SYSTEM.test(path) && !/\/(?:ca\.crt|namespace)$/.test(path)) return true;
  const inHome = belowHome(path, home);
  const secretsInHome = [SECRET_IN_HOME, ...agents.flatMap(({ credentials }) => credentials)];
  if (inHome !== undefined && secretsInHome.some((pattern) => pattern.test(inHome))) return true;
  const name = nameOf(path).toLowerCase();
  if (name.length > 255 || TEMPLATE.test(name) || SOURCE_CODE.test(name)) return false;
  if (/\/(?:node_modules|site-packages|fixtures|testdata)\//.test(path)) return false;
  return SECRET_NAMES.some((pattern) => pattern.test(name));
}

/** Whether a file of this name holds `NAME=value` lines, and is no template. */
export function isEnvFile(path: string): boolean {
  const name = nameOf(path).toLowerCase();
  if (name === '.envrc' || name === '.flaskenv') return true;
  return ENV_NAME.test(name) && !TEMPLATE.test(name) && !SOURCE_CODE.test(name);
}

/** A folder that exists to hold credentials, unlike a tree that merely contains some. */
export function isSecretFolder(path: string, home: string): boolean {
  return SECRET_FOLDER.test(belowHome(path, home) ?? '');
}

function belowHome(path: string, home: string): string | undefined {
  if (isWithin(path, home)) return path.slice(home.length + 1).toLowerCase();
  return /^(?:\/root|\/home\/[^/]+|(?:[A-Z]:)?\/Users\/[^/]+)\/(.+)$/i.exec(path)?.[1]?.toLowerCase();
}
