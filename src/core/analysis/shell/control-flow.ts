import type { Case, CompoundList, For, If, Select, TestExpression, While } from 'unbash';
import { matchesGlob } from '../glob';
import { isKnown, linesOf, OVERFLOW } from '../values';
import { compareKnown, exitStatesOf, testForFile } from './builtins';
import { assign, either, type Frame, type ExitStates, type State, union } from './state';
import { expandPattern, expandText, expandWord, runSubstitutions } from './words';

export type RunList = (frame: Frame, states: readonly State[], list: CompoundList) => ExitStates;

const MAX_WHILE_TURNS = 16;

function ends({ ok, failed }: ExitStates): State[] {
  return union(ok, failed);
}

export function runIf(frame: Frame, states: readonly State[], node: If, runList: RunList): ExitStates {
  let undecided = states;
  const results: State[][] = [];
  for (const { clause, then } of [node, ...node.elif]) {
    const { ok, failed } = runList(frame, undecided, clause);
    results.push(ends(runList(frame, ok, then)));
    undecided = failed;
  }
  return either(...union(...results, node.else ? ends(runList(frame, undecided, node.else)) : undecided));
}

export function runCase(frame: Frame, state: State, node: Case, runList: RunList): ExitStates {
  const word = expandText(frame, state, node.word);
  const results: State[][] = [];
  let fallsThrough = false;
  for (const { pattern, body, terminator } of node.items) {
    const patterns = pattern.map((each) => expandPattern(frame, state, each));
    const isDecided = isKnown(word) && patterns.every(isKnown) && word.length < 4096;
    if (isDecided && !fallsThrough && !patterns.some((each) => matchesGlob(each, word))) continue;
    results.push(ends(runList(frame, [state], body)));
    fallsThrough = terminator === ';&';
    if (isDecided && (terminator ?? ';;') === ';;') return either(...union(...results));
  }
  return either(...union(...results, [state]));
}

/** Runs `turn` for each item. When the budget runs low, one last turn stands for all the items left. */
function loop(
  frame: Frame,
  state: State,
  items: readonly string[],
  turn: (frame: Frame, states: readonly State[], item: string) => ExitStates,
): ExitStates {
  const broken: State[] = [];
  let states = [state];
  for (const item of items) {
    const isLast = frame.scope.run.isOverHalfBudget;
    const jumps = { ...frame.jumps, break: broken, continue: [] };
    states = union(ends(turn({ ...frame, jumps }, states, isLast ? OVERFLOW : item)), jumps.continue);
    if (isLast || states.length === 0) break;
  }
  return either(...union(states, broken));
}

export function runFor(frame: Frame, state: State, node: For | Select, runList: RunList): ExitStates {
  const items = node.wordlist?.flatMap((word) => expandWord(frame, state, word)) ?? state.args.slice(1);
  return loop(frame, state, items, (inner, states, item) =>
    runList(
      inner,
      states.map((each) => assign(each, node.name.value, [item])),
      node.body,
    ),
  );
}

export function runOnce(frame: Frame, state: State, body: CompoundList, runList: RunList): ExitStates {
  return loop(frame, state, [''], (inner, states) => runList(inner, states, body));
}

export function runWhile(frame: Frame, state: State, node: While, runList: RunList): ExitStates {
  const { input } = frame.scope;
  if (input !== undefined && /\bread\b/.test(frame.source.slice(node.clause.pos, node.clause.end))) {
    return loop(frame, state, linesOf(input), (inner, states, line) => {
      const reading = { ...inner, scope: inner.scope.with({ input: line }) };
      return runList(inner, runList(reading, states, node.clause).ok, node.body);
    });
  }
  const finished: State[] = [];
  let isUndecided = false;
  const last = loop(frame, state, Array<string>(MAX_WHILE_TURNS).fill(''), (inner, states) => {
    // A condition that cannot be decided gets one turn: more would show nothing new.
    if (isUndecided) {
      finished.push(...states);
      return either();
    }
    const { ok, failed } = runList(inner, states, node.clause);
    const [going, leaving] = node.kind === 'while' ? [ok, failed] : [failed, ok];
    isUndecided = leaving.length > 0;
    finished.push(...leaving);
    return runList(inner, going, node.body);
  });
  return either(...union(finished, last.ok));
}

export function runTest(frame: Frame, state: State, node: TestExpression): ExitStates {
  const inner = node.type === 'TestNot' ? node.operand : node;
  if (inner.type !== 'TestUnary' || !/^-[efs]$/.test(inner.operator))
    return exitStatesOf(evaluateTest(frame, state, node), state);
  const words = [...(inner === node ? [] : ['!']), inner.operator, expandText(frame, state, inner.operand)];
  return testForFile(frame, state, words) ?? either(state);
}

/** The value of a `[[ ]]` test, where known text decides it. */
function evaluateTest(frame: Frame, state: State, node: TestExpression): boolean | undefined {
  switch (node.type) {
    case 'TestUnary':
      return compareKnown([node.operator, expandText(frame, state, node.operand)]);
    case 'TestBinary': {
      const [left, right] = [expandText(frame, state, node.left), expandPattern(frame, state, node.right)];
      if (!/^(?:==?|!=)$/.test(node.operator)) return compareKnown([left, node.operator, right]);
      return isKnown(left + right) && left.length < 4096
        ? matchesGlob(right, left) === (node.operator !== '!=')
        : undefined;
    }
    case 'TestGroup':
      return evaluateTest(frame, state, node.expression);
    case 'TestLogical': {
      const values = node.operands.map((operand) => evaluateTest(frame, state, operand));
      const decisive = node.operator === '||';
      return values.includes(decisive) ? decisive : values.includes(undefined) ? undefined : !decisive;
    }
    case 'TestNot':
      runSubstitutions(frame, state, node);
      return undefined;
  }
}
