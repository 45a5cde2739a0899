import { checkSql } from '../../data/statements';
import { checkRead, readFile, sendOut } from '../../files/reading';
import { overwrite } from '../../files/writing';
import { Options } from '../../options';
import type { Program, Programs, AnalysisScope } from '../../scope';
import { keepTaintOnly, token, tokensIn } from '../../values';

const CURL = `-X|--request|--method= -d|--data|--data-raw|--data-binary|--data-urlencode|--json|-F|--form|--post-data|--body=
  -T|--upload-file|--post-file|--body-file|--upload= -H|--header= -u|--user= -o|--output= --unix-socket= -w= -A= -m= -b= -x=`;
const DELETING_MUTATION = /\bmutation\b[^]{0,300}?\{\s*(?:\w+:\s*)?\w*(?:delete|destroy|purge)/i;
const DELETING_ROUTE = /\/(?:(?:delete|destroy|wipe|truncate|drop)(?:[-_]?all)?|(?:db|database)\/reset)\/?(?:\?|$)/i;
const LOOPBACK =
  /^(?:https?:\/\/)?(?:localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|)(?::(?!9200|5984|6333|8123|8086)\d+)?(?:\/|$)/;

/** A DELETE to a development server is ordinary testing. On a database's port it is not, even on loopback. */
export function checkRequest(scope: AnalysisScope, method: string, url: string, body: string): void {
  const host = /^(?:\w+:\/\/)?(?:[^/]*@)?([^/:?]*)/.exec(url)?.[1] ?? url;
  const deletes =
    method.toUpperCase() === 'DELETE' ||
    DELETING_MUTATION.test(body) ||
    (method.toUpperCase() === 'POST' && DELETING_ROUTE.test(url)) ||
    url.includes('/_delete_by_query');
  if (/^\s*(?:drop|truncate) /i.test(body)) checkSql(scope, body, { host });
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
  const options = new Options(args, name === 'wget' ? `${CURL} -O|--output-document|--output=` : CURL);
  const words = [...options.values('--url'), ...options.operands];
  const verb = /^[A-Z]+$/.test(words[0] ?? '') ? words.shift() : undefined;
  const [url = '', ...items] = words;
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
  checkRequest(scope, options.value('--method') ?? verb ?? 'GET', url, body);
  const content = url.startsWith('file://') ? readFile(scope, url.slice(7)) : token('download', url);
  const file = options.value('--output') ?? '-';
  if (file === '-') scope.print(content);
  else overwrite(scope, file, keepTaintOnly(url.startsWith('file://') ? content : ''));
};

export const HTTP: Programs = { 'curl wget http https xh': curl };
