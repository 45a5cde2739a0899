import { findAgent } from '../agents/registry';
import { readerWith } from '../agents/shared/settings-reader';
import { ancestry } from '../core/analysis/paths';
import type { CallContext } from '../core/call-context';
import { isWithin, type Places } from '../core/places';
import type { Pattern } from '../core/rules/pattern';
import { messageOf } from '../core/text';
import { toPortablePath } from '../storage/disk/disk-view';

/** The deny rules in an agent's own settings. */
export interface AgentRules {
  patterns: Pattern[];
  /** How many rules the patterns come from. */
  enforced: number;
  /** A sentence for each rule or file that Belay cannot read. */
  unread: string[];
}

/** Like the policy, they are read once for a context, which a batch of commands shares. */
const READ = new WeakMap<Places, { key: string; rules: AgentRules }>();

export function agentRulesAt(name: string, { cwd, places }: Pick<CallContext, 'cwd' | 'places'>): AgentRules {
  const key = `${name} ${cwd}`;
  const known = READ.get(places);
  const rules = known?.key === key ? known.rules : readRules(name, cwd, places);
  READ.set(places, { key, rules });
  return rules;
}

function readRules(name: string, cwd: string, places: Places): AgentRules {
  const agent = findAgent(name);
  if (!agent?.denyRules) return { patterns: [], enforced: 0, unread: [] };
  const { home, workspace, movedSettings } = places;
  const usual = toPortablePath(agent.folder(home, {}));
  const user = movedSettings?.find((moved) => moved.usual === usual)?.path ?? usual;
  // The session may have begun in any folder on the way up. The home's settings are the user's, and no project's.
  const above = [...ancestry(cwd)].filter((folder) => workspace.folders.some((top) => isWithin(folder, top)));
  const projects = [...new Set([workspace.root, ...above])].filter((folder) => folder !== home);

  const unread: string[] = [];
  const reader = readerWith((file, error) => {
    unread.push(`Belay cannot read the deny rules in ${file}: ${messageOf(error)}.`);
    return {};
  });
  const rules = agent.denyRules({ home, user, projects }, reader);
  const patterns = rules.flatMap(({ file, text, meaning }): Pattern[] => {
    if (typeof meaning !== 'string')
      return meaning.map((shape) => ({ ...shape, id: 'agent-deny-rule', origin: { file, text } }));
    unread.push(`Belay leaves the deny rule ${text} in ${file} to ${agent.label}: ${meaning}.`);
    return [];
  });
  return { patterns, enforced: rules.filter(({ meaning }) => typeof meaning !== 'string').length, unread };
}
