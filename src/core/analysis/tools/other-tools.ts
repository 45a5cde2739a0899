import type { Action } from '../../action';
import { checkMongo, checkSql } from '../data/statements';
import { deletePath } from '../files/deleting';
import { readFile } from '../files/reading';
import { edit, overwrite } from '../files/writing';
import { expandHome } from '../paths';
import { anyOf, DESTRUCTIVE_VERBS } from '../programs/destructive-verbs';
import { checkRequest } from '../programs/remote/http';
import { outwardRuleFor } from '../programs/remote/outward';
import type { AnalysisScope } from '../scope';
import { withoutMarks } from '../values';

const READS = /\b(?:get|list|read|search|find|describe|show|view|fetch|glob|grep|ls|output)\b/;
const DESTROYS = new RegExp(String.raw`\b(?:${anyOf(DESTRUCTIVE_VERBS.tool)}|reset (?:branch|database|db))\b`);
const MINOR =
  /\b(?:label|reaction|assignee|reviewer|breakpoint|cookie|tab|comment|draft|todo|pod|observation|cache)s?\b|drag/;

/** The strings of a tool's input, each with the name of its field. */
export function fieldsOf(scope: AnalysisScope, value: unknown, key = ''): [string, string][] {
  if (typeof value === 'string') return [[key.toLowerCase(), withoutMarks(value)]];
  if (typeof value !== 'object' || value === null) return [];
  const inner = scope.deeper();
  return Object.entries(value).flatMap(([name, each]) => fieldsOf(inner, each, Array.isArray(value) ? key : name));
}

function wordsOf(name: string): string {
  return name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[\W_]+/g, ' ')
    .toLowerCase();
}

/** An external tool is judged by the words of its name, and by any SQL, command or path in its input. */
export function useTool(scope: AnalysisScope, { name, input, origin }: Extract<Action, { kind: 'tool' }>): void {
  const ownName = name.split('__').at(-1) ?? name;
  const words = wordsOf(ownName);
  const reads = READS.test(words) && !(DESTROYS.test(words) && words.search(DESTROYS) < words.search(READS));
  if (origin === 'builtin') return scope.note(reads ? 'ReadOnly' : 'StateWrite');
  scope.note('NetworkEgress');
  const fields = fieldsOf(scope, input);
  const field = (key: RegExp): string | undefined => fields.find(([each]) => key.test(each))?.[1];
  const destroys = !reads && DESTROYS.test(words) && !MINOR.test(words);
  const isLocalFile =
    /\b(?:files?|directory|folder)\b/.test(words) &&
    field(/^(?:repo|owner|bucket)/) === undefined &&
    field(/paths?$/) !== undefined;
  const connection = { database: field(/^(?:database|db|dbname)$/) };
  for (const [key, text] of fields) {
    if (['sql', 'query', 'queries', 'statement', 'statements', 'cypher'].includes(key) && !words.includes('search')) {
      checkSql(scope, text, connection);
      checkMongo(scope, text, connection);
    } else if (['command', 'cmd', 'script', 'cli_command'].includes(key)) {
      scope.runCode('bash', text);
    } else if (isLocalFile && /paths?$/.test(key)) {
      const path = expandHome(text, scope.places.home);
      if (destroys) deletePath(scope, path, true);
      else if (words.includes('read')) scope.print(readFile(scope, path));
      else if (/write|edit/.test(words)) (words.includes('write') ? overwrite : edit)(scope, path);
    }
  }
  const url = field(/^(?:url|endpoint)$/);
  if (url !== undefined) checkRequest(scope, field(/^method$/) ?? 'GET', url, field(/^(?:body|query)$/) ?? '');
  const outward = reads ? undefined : outwardRuleFor(wordsOf(name.slice(0, -ownName.length)), words);
  if (outward) scope.match(outward, { detail: `calls ${ownName}`, beyondUndo: true });
  if (destroys && !isLocalFile) scope.match('api-delete', { detail: `calls ${ownName}`, beyondUndo: true });
}
