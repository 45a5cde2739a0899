import { parse, type AndOr, type CompoundList, type ParsedScript, type Pipeline, type PipelineNode } from 'unbash';
import { checkPipeToTail } from '../habits';
import { LimitReached } from '../run';
import type { AnalysisScope } from '../scope';
import { isKnown, token, UNKNOWN } from '../values';
import { runCase, runFor, runIf, runOnce, runTest, runWhile } from './control-flow';
import { withRedirects } from './redirects';
import { runSimpleCommand } from './simple-command';
import {
  either,
  initialState,
  union,
  withSkippedAssignments,
  type ExitStates,
  type Frame,
  type Interpreter,
  type State,
} from './state';
import { judgeByWords } from './unparsed';
import { runSubstitutions } from './words';
import { zshAsBash } from './zsh-syntax';

type Node = PipelineNode | AndOr | CompoundList;

const interpreter: Interpreter = {
  text(frame, text, state) {
    frame.scope.run.spend(text.length / 200);
    return runScript({ ...frame, scope: frame.scope.deeper(), source: text }, state, parse(text));
  },

  call(frame, name, args, state) {
    const defined = state.functions.get(name);
    if (!defined || frame.activeFunctions.filter((active) => active === name).length > 1) {
      frame.scope.unreadable(`has a function that calls itself: ${name}`);
      return either(state);
    }
    const jumps = { exit: frame.jumps.exit, return: [] };
    const activeFunctions = [...frame.activeFunctions, name];
    const inner = { ...frame, scope: frame.scope.deeper(), source: defined.source, jumps, activeFunctions };
    const { ok, failed } = runNode(inner, [{ ...state, args: [state.args[0] ?? UNKNOWN, ...args] }], defined.body);
    const locals = [...defined.source.slice(defined.body.pos, defined.body.end).matchAll(/\blocal +(?:-\w+ +)?(\w+)/g)];
    return either(
      ...union(ok, failed, jumps.return).map((end) =>
        leaveFunction(
          end,
          state,
          locals.map(([, local = '']) => local),
        ),
      ),
    );
  },

  substitute(frame, script, state) {
    if (!script) {
      frame.scope.unreadable('is nested too deeply');
      return UNKNOWN;
    }
    const source = script.source ?? frame.source;
    const text = source.slice(script.pos, script.end);
    // `$(<file)` is a read with no program.
    const printed = frame.scope.capture((scope) => {
      if (/^\s*<[^<(]/.test(text)) interpreter.text({ ...frame, scope }, `cat ${text}`, state);
      else inSubshell({ ...frame, scope, source }, state, (inner) => runScript(inner, state, script));
    });
    return printed.trim() === UNKNOWN && isKnown(text) ? token('unknown', `$(${text})`) : printed;
  },
};

/** Follows a bash script from its start. `args` begins with `$0`. */
export function readBash(scope: AnalysisScope, text: string, args: readonly string[]): void {
  const script = parse(text);
  const end = text === scope.run.text ? script.commands.at(-1) : undefined;
  const last = end?.background ? undefined : end?.command;
  const preconditions = new Set(last?.type === 'AndOr' && !last.operators.includes('||') ? last.commands : [last]);
  const frame: Frame = { scope, source: text, traps: [], jumps: {}, activeFunctions: [], preconditions, interpreter };
  const state = initialState(scope, args);
  const inherited = scope.env.get('SHELLOPTS');
  const begun = inherited ? { ...state, options: new Set(inherited.split(':')) } : state;
  inSubshell(frame, begun, (inner) => {
    const exits = runScript(inner, begun, script);
    if (text === scope.run.text) scope.run.endFolders = [...exits.ok, ...exits.failed].map(({ cwd }) => cwd);
    return exits;
  });
}

function leaveFunction(end: State, caller: State, locals: readonly string[]): State {
  const variables = new Map(end.variables);
  for (const name of locals) {
    const outer = caller.variables.get(name);
    if (outer) variables.set(name, outer);
    else variables.delete(name);
  }
  return { ...end, variables, args: caller.args };
}

/** Nothing that `work` changes in the shell outlives it, and its traps run at its end. */
function inSubshell(frame: Frame, state: State, work: (frame: Frame) => ExitStates): ExitStates {
  const exits: State[] = [];
  const inner: Frame = { ...frame, traps: [], jumps: { exit: exits } };
  try {
    inner.scope = frame.scope.deeper();
    const { ok, failed } = work(inner);
    const finished = union(ok, failed);
    for (const trap of new Set(inner.traps)) {
      for (const end of finished.length > 0 ? finished : union(exits))
        interpreter.text({ ...inner, traps: [] }, trap, end);
    }
  } catch (error) {
    // What comes after a part that is nested too deeply still counts.
    if (!(error instanceof LimitReached) || frame.scope.run.isOverHalfBudget) throw error;
    frame.scope.unreadable(error.message);
  }
  return either(state);
}

function runScript(frame: Frame, state: State, script: ParsedScript): ExitStates {
  const [error] = script.errors ?? [];
  if (!error) return runList(frame, [state], script);
  const text = frame.source.slice(script.pos, script.end);
  frame.scope.run.spend(Math.min(text.length / 20, 5000));
  const source = zshAsBash(text);
  const rewritten = source === text ? script : parse(source);
  if (rewritten !== script && !rewritten.errors?.length) return runList({ ...frame, source }, [state], rewritten);
  judgeByWords(frame.scope.with({ cwd: state.cwd }), text, error.message);
  return runList(frame, [state], script);
}

function runList(frame: Frame, states: readonly State[], list: Pick<CompoundList, 'commands'>): ExitStates {
  let outcome = either(...states);
  let stopsOnFailure = false;
  for (const { command, background } of list.commands) {
    const { ok, failed } = outcome;
    const alive = withSkippedAssignments(
      union(ok, stopsOnFailure && ok.length > 0 ? failed.filter(({ options }) => !options.has('errexit')) : failed),
    );
    if (frame.scope.inScript && frame.scope.run.isOverHalfBudget)
      throw new LimitReached('takes too many steps to follow');
    if (background && !frame.scope.site) frame.scope.run.leavesProgram = true;
    outcome = background
      ? forEach(alive, (state) => inSubshell(frame, state, (inner) => runNode(inner, [state], command)))
      : runNode(frame, alive, command);
    stopsOnFailure = command.type === 'Command';
  }
  return outcome;
}

function forEach(states: readonly State[], run: (state: State) => ExitStates): ExitStates {
  const outcomes = states.map(run);
  const [only] = outcomes;
  if (only && outcomes.length === 1) return only;
  return { ok: union(...outcomes.map(({ ok }) => ok)), failed: union(...outcomes.map(({ failed }) => failed)) };
}

function focus(frame: Frame, node: Node): Frame {
  const scope = frame.scope.at(frame.source.slice(node.pos, node.end), frame.source === frame.scope.run.text);
  scope.decidesOutcome = frame.preconditions.has(node);
  scope.isPrecondition = scope.decidesOutcome && frame.preconditions.size > 1;
  return { ...frame, scope };
}

function runNode(frame: Frame, states: readonly State[], node: Node): ExitStates {
  if (node.type === 'AndOr') return runAndOr(frame, states, node);
  if (node.type === 'CompoundList') return runList(frame, states, node);
  if (node.type === 'BraceGroup') return runList(frame, states, node.body);
  if (node.type === 'If') return runIf(frame, states, node, runList);
  return forEach(states, (state) => {
    frame.scope.run.spend(0.2);
    switch (node.type) {
      case 'Command':
        return runSimpleCommand(focus(frame, node), state, node);
      case 'Pipeline':
        return runPipeline(focus(frame, node), state, node);
      case 'Redirected':
        return withRedirects(focus(frame, node), state, node.redirects, (inner) =>
          runNode(inner, [state], node.command),
        );
      case 'Subshell':
      case 'Coproc':
        return inSubshell(frame, state, (inner) => runNode(inner, [state], node.body));
      case 'Function': {
        frame.scope.run.spend(state.functions.size / 100);
        const functions = new Map(state.functions).set(node.name.value, { body: node.body, source: frame.source });
        return either({ ...state, functions });
      }
      case 'For':
      case 'Select':
        return runFor(frame, state, node, runList);
      case 'While':
        return runWhile(frame, state, node, runList);
      case 'Case':
        return runCase(frame, state, node, runList);
      case 'ArithmeticFor':
        for (const part of [node.initialize, node.test, node.update]) if (part) runSubstitutions(frame, state, part);
        return runOnce(frame, state, node.body, runList);
      case 'TestCommand':
        return runTest(frame, state, node.expression);
      case 'ArithmeticCommand':
        runSubstitutions(frame, state, node);
        return either(state);
    }
  });
}

function runAndOr(frame: Frame, states: readonly State[], { commands, operators }: AndOr): ExitStates {
  let outcome: ExitStates = { ok: states, failed: [] };
  for (const [at, command] of commands.entries()) {
    const onFailure = operators[at - 1] === '||';
    const { ok, failed } = runNode(frame, onFailure ? outcome.failed : outcome.ok, command);
    outcome = onFailure ? { ok: union(outcome.ok, ok), failed } : { ok, failed: union(outcome.failed, failed) };
  }
  return outcome;
}

function runPipeline(frame: Frame, state: State, node: Pipeline): ExitStates {
  const [first, second] = node.commands;
  if (!second) {
    const { ok, failed } = first ? runNode(frame, [state], first) : either(state);
    const negations = node.prefixes.filter(({ type }) => type === 'Negation').length;
    return negations % 2 === 0 ? { ok, failed } : { ok: failed, failed: ok };
  }
  let { input } = frame.scope;
  for (const command of node.commands) {
    input = frame.scope.with({ input }).capture((scope) => {
      inSubshell({ ...frame, scope }, state, (inner) => runNode(inner, [state], command));
    });
  }
  frame.scope.print(input ?? '');
  if (!state.options.has('pipefail')) checkPipeToTail(frame.scope, node);
  return either(state);
}
