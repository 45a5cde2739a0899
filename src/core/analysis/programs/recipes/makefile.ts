import { expandGlob } from '../../files/globbing';
import { splitOutside } from '../../inline/source';
import type { AnalysisScope } from '../../scope';
import { isSecretFile } from '../../secret-files';
import { isSecretName } from '../../secret-names';
import { isKnown, token } from '../../values';
import { MakeVariables, wordsIn } from './make-variables';
import { recipeText } from './recipes';

const ASSIGNMENT = /^((?:(?:export|override|private)\s+)*)([^\s:=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)$/s;
const CONDITION = /^(else\s+)?(ifn?(?:eq|def))\b\s*(.*)$/;

export interface MakeRule {
  prerequisites: string[];
  recipe: string[];
  /** Assignments that hold for this target and its prerequisites. */
  assignments: string[];
}

/** The rules and variables of a Makefile and of those that it includes. */
export class Makefile {
  readonly rules = new Map<string, MakeRule>();
  readonly exported = new Set<string>();
  firstTarget: string | undefined;
  readonly #read = new Set<string>();

  constructor(
    private readonly scope: AnalysisScope,
    readonly variables: MakeVariables,
  ) {}

  read(file: string): void {
    if (this.#read.has(file)) return;
    this.#read.add(file);
    const lines = recipeText(this.scope, file)
      .replace(/\\\n[ \t]*/g, ' ')
      .split('\n')
      .values();
    const holdsSecrets = isSecretFile(file, this.scope.places);
    /** For each open condition: whether this branch is taken, or is yet to come, or is past. */
    const branches: Branch[] = [];
    let current: { rule: MakeRule; isReplaced: boolean }[] = [];
    for (const raw of lines) {
      const isActive = (branches.at(-1) ?? 'taken') === 'taken';
      if (raw.startsWith('\t') && current.length > 0) {
        for (const each of isActive ? current : []) {
          // A later recipe replaces an earlier one.
          if (each.isReplaced) [each.rule.recipe, each.isReplaced] = [[], false];
          each.rule.recipe.push(raw.slice(1));
        }
        continue;
      }
      const line = raw.replace(/(?<!\\)#.*/, '').trim();
      if (line === '' || this.#branch(line, branches) || !isActive) continue;
      current = [];
      const [, defined] = /^(?:export\s+)?define\s+([^\s:=]+)/.exec(line) ?? [];
      const [, included] = /^[-s]?include\s+(.*)/.exec(line) ?? [];
      if (defined !== undefined) this.variables.assign(defined, '=', bodyOfDefine(lines));
      else if (included !== undefined) this.#include(included);
      else if (this.assign(holdsSecrets ? withoutSecret(line) : line, this.variables)) continue;
      else if (/^export\b[^:]*$/.test(line)) for (const name of wordsIn(line)) this.exported.add(name);
      else current = this.#rule(line).map((rule) => ({ rule, isReplaced: !line.includes('::') }));
    }
  }

  /** Says whether the line is an assignment. */
  assign(line: string, variables: MakeVariables): boolean {
    const [, prefix = '', name, operator = '', text = ''] = ASSIGNMENT.exec(line) ?? [];
    if (name === undefined) return false;
    if (prefix.includes('export')) this.exported.add(name);
    variables.assign(name, operator, text);
    return true;
  }

  #include(list: string): void {
    for (const typed of wordsIn(this.variables.expand(list)).filter(isKnown))
      for (const file of expandGlob(this.scope, typed)) this.read(this.scope.resolve(file));
  }

  #rule(line: string): MakeRule[] {
    // A colon inside `$(SOURCES:.c=.o)` does not end the targets.
    const [head = '', ...parts] = splitOutside(line, ':');
    if (parts.length === 0) return [];
    const tail = parts.join(':').replace(/^:/, '');
    const [needs = '', ...inline] = tail.split(';');
    const isAssignment = ASSIGNMENT.test(tail);
    const prerequisites = isAssignment ? [] : wordsIn(this.variables.expand(needs)).filter((word) => word !== '|');
    return wordsIn(this.variables.expand(head)).map((target) => {
      this.scope.run.spend(0.02 + prerequisites.length / 100);
      const rule = this.rules.get(target) ?? { prerequisites: [], recipe: [], assignments: [] };
      this.rules.set(target, rule);
      for (const prerequisite of prerequisites) rule.prerequisites.push(prerequisite);
      if (isAssignment) rule.assignments.push(tail);
      else if (inline.length > 0) rule.recipe.push(inline.join(';'));
      if (!isAssignment && !/^\.|%/.test(target)) this.firstTarget ??= target;
      return rule;
    });
  }

  /** Says whether the line opens, continues or ends a condition. */
  #branch(line: string, branches: Branch[]): boolean {
    const [, isElse, test, operands = ''] = CONDITION.exec(line) ?? [];
    if (line === 'endif') branches.pop();
    else if (line === 'else') branches.push(branches.pop() === 'waiting' ? 'taken' : 'past');
    else if (test === undefined) return false;
    else {
      const isOpen = isElse ? branches.pop() === 'waiting' : (branches.at(-1) ?? 'taken') === 'taken';
      branches.push(isOpen ? this.#decide(test, operands) : 'past');
    }
    return true;
  }

  /** A variable from outside is most likely not set. If a test still cannot be decided, no branch of it is read. */
  #decide(test: string, operands: string): Branch {
    const expand = (text = ''): string => this.variables.expand(text, '').trim();
    const [left, right] = test.endsWith('def')
      ? [String(Boolean(this.variables.find(expand(operands))?.text)), 'true']
      : operands.startsWith('(')
        ? splitOutside(operands.slice(1), ',').map(expand)
        : Array.from(operands.matchAll(/(["'])(.*?)\1/g), ([, , text]) => expand(text));
    if (!isKnown(`${left ?? ''}${right ?? ''}`)) return 'past';
    return (left === right) !== test.startsWith('ifn') ? 'taken' : 'waiting';
  }
}

type Branch = 'taken' | 'waiting' | 'past';

function bodyOfDefine(lines: Iterator<string>): string {
  const body: string[] = [];
  for (let line = lines.next(); !line.done && line.value.trim() !== 'endef'; line = lines.next()) body.push(line.value);
  return body.join('\n');
}

/** An included `.env` gives its credentials to the recipes, which may print or send them. */
function withoutSecret(line: string): string {
  const [, prefix = '', name = '', , text] = ASSIGNMENT.exec(line) ?? [];
  return text && isSecretName(name, 'variable') ? `${prefix}${name}=${token('secretValue', `$${name}`)}` : line;
}
