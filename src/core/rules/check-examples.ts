import { analyse, type AnalysisContext } from '../analysis/analyse';
import type { CustomRule } from './custom-rule';
import type { Example } from './rule';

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
export function failingExamples(rule: CustomRule): string[] {
  const failures = (examples: readonly Example[], shouldMatch: boolean): string[] =>
    examples.flatMap((example) => {
      const { command, shell } = typeof example === 'string' ? { command: example, shell: 'bash' as const } : example;
      const { matches } = analyse({ kind: 'shell', command, shell }, { ...NOWHERE_IN_PARTICULAR, customRules: [rule] });
      if (matches.some((match) => match.rule === rule.id) === shouldMatch) return [];
      const fault = shouldMatch ? 'should match, but does not' : 'should not match, but does';
      return [`In the rule ${rule.id}, the example ${JSON.stringify(command)} ${fault}.`];
    });
  return [...failures(rule.examples.match, true), ...failures(rule.examples.noMatch, false)];
}
