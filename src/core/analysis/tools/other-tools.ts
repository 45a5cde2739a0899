import type { Action } from '../../action';
import type { Scope } from '../scope';

export function useTool(scope: Scope, { origin }: Extract<Action, { kind: 'tool' }>): void {
  scope.note(origin === 'builtin' ? 'StateWrite' : 'NetworkEgress');
}
