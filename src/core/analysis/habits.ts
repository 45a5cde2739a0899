import type { CommandNode, Pipeline } from 'unbash';
import type { AnalysisScope } from './scope';

const CHANGES_SOMETHING =
  /(?:^|[ /])(?:git(?: -[Cc] \S+| --\S+)* (?:push|commit|tag (?!-l|--list|-n|--sort|--contains|--points-at|--merged)\S+)|kubectl(?: -\S+(?: [^-\s]\S*)?)* (?:apply|delete|replace)|helm (?:install|upgrade)|npm publish)(?: |$)/;
const DRY_RUN = / --dry-run| --help| push(?: \S+)* -n(?: |$)/;
const DATA_PROGRAM = /^(?:echo|printf|grep|rg|man|cat) /;

function wordsOf(node: CommandNode | undefined): string {
  if (node?.type !== 'Command' || !node.name) return '';
  return [node.name, ...node.args.slice(0, 12)].map(({ text }) => text.slice(0, 80).replace(/\s/g, '_')).join(' ');
}

/** A pipeline's status is its last program's, so a failed push that ends in `tail` looks like a success. */
export function checkPipeToTail(scope: AnalysisScope, { commands }: Pipeline): void {
  if (scope.inScript || !/^(?:tail|head|grep)(?: |$)/.test(wordsOf(commands.at(-1)))) return;
  const hidesFailure = (words: string): boolean =>
    CHANGES_SOMETHING.test(words) && !DRY_RUN.test(words) && !DATA_PROGRAM.test(words);
  if (commands.slice(0, -1).map(wordsOf).some(hidesFailure)) scope.match('pipe-to-tail');
}
