import { dirname, join } from 'node:path';
import { matchesGlob } from '../../core/analysis/glob';
import { recordsOf, type Fields } from '../../core/record';
import { strings, text, valueAt } from '../shared/fields';
import { commandMeaning, type DenyRule, type DenyRuleReader, type Meaning } from './deny-rule';

const SHELL = 'run_shell_command';
const CONDITIONS = ['argsPattern', 'commandRegex', 'modes', 'interactive', 'subagent', 'toolAnnotations'];
/** Any rule of an administrator's outranks all of the user's. */
const ADMIN_PRIORITY = 1000;

/** A `[[rule]]` of a policy file, for one tool and one command. */
interface PolicyRule {
  file: string;
  fields: Fields;
  tool: string;
  prefix?: string;
  priority: number;
}

/** Reads the tools that its settings exclude, and the rules of its policy files whose decision is `deny`. */
export function geminiDenyRules(systemSettings: string): DenyRuleReader {
  return ({ home, user, projects }, read) => {
    const folders = [user, ...projects.map((project) => join(project, '.gemini'))];
    const excluded = [systemSettings, ...folders.map((folder) => join(folder, 'settings.json'))].flatMap((file) => {
      const settings = read.json(file);
      return strings(valueAt(settings, 'tools', 'exclude'), settings.excludeTools).map((entry): DenyRule => {
        const command = /^(?:run_shell_command|ShellTool)\((.+)\)$/s.exec(entry)?.[1];
        const meaning = entry.includes('(') ? 'Belay reads arguments only for the shell' : [{ tool: entry }];
        return { file, text: entry, meaning: command === undefined ? meaning : commandMeaning(command, true, home) };
      });
    });
    const policies = [user, dirname(systemSettings)].flatMap((folder, tier) =>
      read
        .filesIn(join(folder, 'policies'), '.toml')
        .flatMap((file) => recordsOf(read.toml(file).rule).flatMap((fields) => rulesIn(file, fields, tier))),
    );
    const denied = policies
      .filter(({ fields }) => fields.decision === 'deny')
      .map((rule) => ({
        file: rule.file,
        text: rule.prefix ?? text(rule.fields, 'commandRegex', 'argsPattern') ?? rule.tool,
        meaning: meaningOf(rule, policies, home),
      }));
    return [...excluded, ...denied];
  };
}

function rulesIn(file: string, fields: Fields, tier: number): PolicyRule[] {
  const prefixes = strings(fields.commandPrefix);
  const priority = tier * ADMIN_PRIORITY + Number(fields.priority ?? 0);
  if (prefixes.length > 0) return prefixes.map((prefix) => ({ file, fields, priority, tool: SHELL, prefix }));
  const server = text(fields, 'mcpName');
  return strings(fields.toolName ?? ('commandRegex' in fields ? SHELL : '*')).map((name) => ({
    file,
    fields,
    priority,
    tool: server === undefined ? name : `mcp_${server}_${name}`,
  }));
}

function meaningOf(rule: PolicyRule, all: readonly PolicyRule[], home: string): Meaning {
  const { fields, tool, prefix = '', priority } = rule;
  const condition = CONDITIONS.find((name) => name in fields);
  if (condition !== undefined) return `Belay does not read ${condition}`;
  const overlaps = ({ tool: other, prefix: start = '' }: PolicyRule): boolean =>
    (matchesGlob(tool, other) || matchesGlob(other, tool)) && (start.startsWith(prefix) || prefix.startsWith(start));
  if (all.some((other) => other.fields.decision !== 'deny' && other.priority > priority && overlaps(other)))
    return 'a rule of higher priority makes an exception to it';
  return prefix === '' ? [{ tool }] : commandMeaning(prefix, true, home);
}
