import type { Action } from '../action';
import { analyse, type AnalysisContext } from '../analysis/analyse';
import type { Pattern } from './pattern';
import type { Example } from './rule';
import type { RuleId } from './rule-id';

/** Under its own id, a pattern could pass by the work of another that shares it. */
const ON_TRIAL = 'on trial' as RuleId;

const NOWHERE_IN_PARTICULAR: Omit<AnalysisContext, 'customRules'> = {
  cwd: '/workspace',
  places: {
    home: '/home/user',
    temp: ['/tmp'],
    belayHome: '/home/user/.belay',
    socketFolder: '/home/user/.belay/hosts',
    workspace: { root: '/workspace', folders: ['/workspace'], isRepository: true },
    agents: [],
  },
  disk: { kindOf: () => undefined, list: () => [], realPath: (path) => path, readText: () => undefined },
  protectedPaths: [],
};

/** A sentence for each of the rule's examples that does not behave as declared. */
export function failingExamples(rule: Pattern): string[] {
  const failures = (examples: readonly Example[], shouldMatch: boolean): string[] =>
    examples.flatMap((example) => {
      const { command, shell } = typeof example === 'string' ? { command: example, shell: 'bash' as const } : example;
      const action: Action = rule.tool
        ? { kind: 'tool', name: command, input: {}, origin: 'external' }
        : { kind: 'shell', command, shell };
      const { matches } = analyse(action, { ...NOWHERE_IN_PARTICULAR, customRules: [{ ...rule, id: ON_TRIAL }] });
      if (matches.some((match) => match.rule === ON_TRIAL) === shouldMatch) return [];
      const fault = shouldMatch ? 'should match, but does not' : 'should not match, but does';
      return [`In the rule ${rule.id}, the example ${JSON.stringify(command)} ${fault}.`];
    });
  return [...failures(rule.examples?.match ?? [], true), ...failures(rule.examples?.noMatch ?? [], false)];
}
