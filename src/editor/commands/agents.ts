import * as vscode from 'vscode';
import { LEVELS, MEANING_OF, shortLevel, type Level } from '../../core/arbiter/levels';
import { freeze, unfreeze, type AgentStatus } from '../../governor/status';
import type { Context } from '../context';

export async function freezeAgent(context: Context): Promise<void> {
  const { agents } = await context.status();
  const choice = await vscode.window.showQuickPick(
    [{ label: 'Every agent', description: 'including any not seen yet', agent: undefined }, ...agents.map(itemFor)],
    { title: 'Belay: Freeze', placeHolder: 'Whose calls should all be refused?' },
  );
  if (choice) await freeze(context.governor, choice.agent);
}

export async function restoreAgent(context: Context): Promise<void> {
  const { agents, allFrozen } = await context.status();
  const everyAgent = allFrozen
    ? [{ label: 'Every agent', description: 'including any not seen yet', agent: undefined }]
    : [];
  // The first is the one that Enter picks.
  const isHeld = ({ frozen, frozenSessions }: AgentStatus): number => Number(frozen || frozenSessions > 0);
  const items = [...everyAgent, ...agents.sort((a, b) => isHeld(b) - isHeld(a)).map(itemFor)];
  if (items.length === 0) {
    void vscode.window.showInformationMessage('No agent has called in or been frozen, so there is none to unfreeze.');
    return;
  }
  const who = await vscode.window.showQuickPick(items, {
    title: 'Belay: Unfreeze an Agent',
    placeHolder: 'Which agent?',
  });
  if (!who) return;
  const cap = await pickCap(who.label);
  if (cap) await unfreeze(context.governor, who.agent, cap);
}

export async function pickCap(who: string): Promise<Level | undefined> {
  const levels = LEVELS.filter((level) => level !== 'L0-Frozen').map((level) => ({
    label: level,
    description: level === 'L4-FullAutonomy' ? 'no cap' : `at best, a call ${MEANING_OF[level]}`,
  }));
  const options = { title: `Belay: Unfreeze ${who}`, placeHolder: 'The highest level that it may reach' };
  return (await vscode.window.showQuickPick(levels.reverse(), options))?.label;
}

function itemFor({ agent, frozen, frozenSessions, level }: AgentStatus): vscode.QuickPickItem & { agent: string } {
  const description = frozen ? 'frozen' : shortLevel(level) + (frozenSessions > 0 ? ', with a frozen session' : '');
  return { label: agent, description, agent };
}
