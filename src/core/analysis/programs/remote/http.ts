import { checkSql } from '../../data/statements';
import { checkRead, readFile, sendOut } from '../../files/reading';
import { overwrite } from '../../files/writing';
import { Options } from '../../options';
import type { AnalysisScope, Program, Programs } from '../../scope';
import { display, isKnown, keepTaintOnly, token, tokensIn } from '../../values';
import { checkServiceCall } from './outward';

const CURL = `-X|--request|--method= -d|--data|--data-raw|--data-binary|--data-urlencode|--json|-F|--form|--post-data|--body=
  -T|--upload-file|--post-file|--body-file|--upload= -H|--header= -u|--user= -o|--output= --unix-socket= -w= -A= -m= -b= -x=
  --url= --max-time= --connect-timeout= --retry= --retry-delay= --retry-max-time= --max-redirs= --limit-rate= --write-out=
  --user-agent= --referer= --cookie= --cookie-jar= --proxy= --noproxy= --resolve= --connect-to= --cacert= --capath= --cert=
  --key= --config= --dump-header= --oauth2-bearer= --aws-sigv4= --interface= --output-dir= --stderr= --trace= --netrc-file=
  --timeout= --tries= --auth= --session=`;
/** To wget and HTTPie these letters take no value. */
const CURL_ONLY = '-c= -D= -e= -E= -K= -r= -U= -C=';
/** Leaves out the value of an option that is not listed, such as a number. */
const MAY_BE_URL = /^(?![\d.]{1,6}$)(?:.*[.:/]|localhost$)/;
const DELETING_MUTATION = /\bmutation\b[^]{0,300}?\{\s*(?:\w+:\s*)?\w*(?:delete|destroy|purge)/i;
const DELETING_ROUTE = /\/(?:(?:delete|destroy|wipe|truncate|drop)(?:[-_]?all)?|(?:db|database)\/reset)\/?(?:\?|$)/i;
const LOOPBACK =
  /^(?:https?:\/\/)?(?:(?:[\w-]+\.)*localhost|127\.0\.0\.\d+|0\.0\.0\.0|\[::1\]|)(?::(?!9200|5984|6333|8123|8086)\d+)?(?:\/|$)/;

/** A DELETE to a development server is ordinary testing. On a database's port it is not, even on loopback. */
export function checkRequest(scope: AnalysisScope, method: string, url: string, body: string): void {
  const host = /^(?:\w+:\/\/)?(?:[^/]*@)?([^/:?]*)/.exec(url)?.[1] ?? url;
  const deletes =
    method.toUpperCase() === 'DELETE' ||
    DELETING_MUTATION.test(body) ||
    (method.toUpperCase() === 'POST' && DELETING_ROUTE.test(url)) ||
    url.includes('/_delete_by_query');
  if (/^\s*(?:drop|truncate) /i.test(body)) checkSql(scope, body, { host });
  if (method.toUpperCase() === 'POST') checkServiceCall(scope, url);
  if (!/^(?:GET|HEAD|OPTIONS)$/i.test(method)) scope.run.changesRemote = true;
  if (!deletes || LOOPBACK.test(url)) return;
  const name = url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/s, '');
  scope.match('api-delete', {
    detail: `deletes at ${name}`,
    destroys: [{ kind: 'resource', name }],
    within: [{ kind: 'host', name: host }],
    beyondUndo: true,
  });
}

const curl: Program = (scope, args, name) => {
  const next = name === 'curl' ? args.indexOf('--next') : -1;
  if (next >= 0)
    return [args.slice(0, next), args.slice(next + 1)].forEach((part) => scope.runProgram([name, ...part]));
  const own = name === 'wget' ? '-O|--output-document|--output=' : name === 'curl' ? CURL_ONLY : '';
  const options = new Options(args, `${CURL} ${own}`);
  const words = [...options.values('--url'), ...options.operands];
  const verb = /^[A-Z]+$/.test(words[0] ?? '') ? words.shift() : undefined;
  // HTTPie takes one address and then the fields of its body.
  const urls = own === '' ? [] : words.filter((word) => !isKnown(word) || MAY_BE_URL.test(word));
  const [url = '', ...items] = urls.length > 0 ? urls.slice(0, 1) : words;
  const attach = (value: string): string => {
    const file = /^(?:[\w-]*=?@|[\w-]+=<)([^;]+)/.exec(value)?.[1];
    return file === undefined ? value : readFile(scope, file, true);
  };
  const uploads = options.values('--upload').map((file) => readFile(scope, file, false));
  const body = [...[...options.values('--body'), ...items].map(attach), ...uploads].join('\n');
  // A credential from a variable is how a request logs in. A whole file, or the environment, is not.
  sendOut(
    scope,
    tokensIn(body + url, 'secretFile').join('') + (body === scope.input || uploads.length > 0 ? body : ''),
    url,
  );
  for (const socket of options.values('--unix-socket')) checkRead(scope, scope.resolve(socket));
  const method = options.value('--method') ?? verb ?? (body !== '' && !options.has('-G', '--get') ? 'POST' : 'GET');
  // A payment provider's test key moves no money.
  const isTest = args.some((arg) => /\b[sr]k_test_|TEST\w*KEY/.test(display(arg))) && method === 'POST';
  for (const each of urls.length > 0 ? urls : [url]) if (!isTest) checkRequest(scope, method, each, body);
  const content = url.startsWith('file://') ? readFile(scope, url.slice(7)) : token('download', url);
  const file = options.value('--output') ?? '-';
  if (file === '-') scope.print(content);
  else overwrite(scope, file, keepTaintOnly(url.startsWith('file://') ? content : ''));
};

export const HTTP: Programs = { 'curl wget http https xh': curl };
