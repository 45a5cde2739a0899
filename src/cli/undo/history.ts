import type { Command } from 'commander';
import { shortPath } from '../../core/loss-summary';
import { formatBytes, makeVisible, onOneLine, plural, truncate } from '../../core/text';
import { localTime } from '../../core/time';
import type { KeptCopy } from '../../workspace/databases/history';
import type { KeptVersion, Sized } from '../../workspace/history/file-history';
import { drained, report, withGovernor, type JsonOption } from '../common';
import { entryPath, rootFor } from './common';

interface HistoryOptions extends JsonOption {
  show?: string;
  cwd?: string;
}

const MAX_GONE_SHOWN = 100;
const MAX_TABLES_TEXT = 120;

export function addHistory(program: Command): void {
  program
    .command('history')
    .summary('List the saved versions of a file.')
    .description(
      'List the saved versions of a file, or with no file, the files that are gone and that Belay still has.',
    )
    .argument('[path]', "A file, which need not exist any more, or a database's name.")
    .option('--show <id>', "Write that version's bytes to standard output.")
    .option('--cwd <dir>', 'A folder of the workspace.')
    .option('--json', 'Write the list as JSON.')
    .action((typed: string | undefined, options: HistoryOptions) =>
      withGovernor(async (governor) => {
        if (typed === undefined && options.show !== undefined)
          throw new Error('Name the file too: `belay history PATH --show ID`.');
        const workspaces = await governor.stores.workspaces();
        const path = typed === undefined ? undefined : entryPath(workspaces, typed, options.cwd);
        const [store, root] = [workspaces.existing(), rootFor(workspaces, path, options.cwd)];
        const history = await import('../../workspace/history/file-history');
        const versions =
          store && path !== undefined
            ? history.versionsOf(store, root, path).map((kept) => ({ ...kept, maker: history.makerOf(store, kept) }))
            : [];
        const { copiesOf } = await import('../../workspace/databases/history');
        const copies = store && path !== undefined && versions.length === 0 && copiesOf(store, root, path);
        if (copies && options.show === undefined) return listCopies(copies, options);
        const copy = copies && copies.find(({ id }) => id === options.show);
        if (copy) return write(store.objects.blocks(copy.object));
        if (options.show !== undefined) {
          const found = versions.find(({ id }) => id === options.show);
          if (!store || !found)
            throw new Error(`Belay has no version ${options.show} of ${path ?? ''}. Without --show, this lists them.`);
          return write(await history.contentOf(store, found.version));
        }
        if (path === undefined)
          listGone(await history.withSizes(store ? history.goneFiles(store, root) : []), root, options);
        else listVersions(await history.withSizes(versions), path, options);
      }),
    );
}

function listVersions(
  versions: (Sized<KeptVersion> & { maker: string })[],
  path: string,
  options: HistoryOptions,
): void {
  report(options, { versions: versions.map(asJson) }, () => {
    if (versions.length === 0) return `Belay has no saved version of ${onOneLine(path)}.`;
    return [
      ...versions.map(
        (each) => `${each.id}  ${localTime(each.at)}  ${formatBytes(each.size).padStart(10)}  ${each.maker}`,
      ),
      '',
      '`belay history PATH --show ID` prints a version, and `belay undo ID --path PATH` restores it.',
    ].join('\n');
  });
}

function listCopies(copies: KeptCopy[], options: HistoryOptions): void {
  report(options, { versions: copies.map(asJson) }, () => {
    if (copies.length === 0) return 'That database has not changed since Belay first saw it.';
    return [
      ...copies.map(
        ({ id, at, size, call, tables }) =>
          `${id}  ${localTime(at)}  ${formatBytes(size).padStart(10)}  before ${call ?? 'a change'}  ${truncate(tables.join('; '), MAX_TABLES_TEXT)}`,
      ),
      '',
      '`belay history NAME --show ID` prints a copy, and `belay undo CHANGE` takes back the change after it.',
    ].join('\n');
  });
}

function asJson({ id, at, size, evidence, call }: Sized<KeptVersion> | KeptCopy): object {
  return { id, at: new Date(at).toISOString(), size, evidence, call };
}

function listGone(
  files: { path: string; id: string; at: number; size: number }[],
  workspace: string,
  options: HistoryOptions,
): void {
  const json = files.map(({ path, id, at, size }) => ({ path, id, at: new Date(at).toISOString(), size }));
  report(options, { files: json }, () => {
    if (files.length === 0) return `Belay has no file that is gone from ${onOneLine(workspace)}.`;
    return [
      ...files
        .slice(0, MAX_GONE_SHOWN)
        .map(
          ({ path, at, size }) =>
            `${localTime(at)}  ${formatBytes(size).padStart(10)}  ${shortPath(path, { workspace })}`,
        ),
      ...(files.length > MAX_GONE_SHOWN
        ? [`and ${plural(files.length - MAX_GONE_SHOWN, 'other')}, which --json lists`]
        : []),
      '',
      '`belay undo --path PATH` brings one back.',
    ].join('\n');
  });
}

/** A file's bytes could steer a terminal, so only a pipe or a file gets them as they are. */
async function write(blocks: Iterable<Buffer>): Promise<void> {
  const decoder = new TextDecoder();
  for (const block of blocks) {
    process.stdout.write(process.stdout.isTTY ? makeVisible(decoder.decode(block, { stream: true })) : block);
    await drained();
  }
}
