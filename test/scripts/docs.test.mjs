import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { flagsIn } from '../../scripts/lib/cli-surface.mjs';
import { inProject, manifest } from '../../scripts/lib/project.mjs';
import { belay } from '../support/belay.mjs';
import { makeSandbox } from '../support/sandbox.mjs';

const docs = readdirSync(inProject('docs'), { recursive: true }).map((name) => join('docs', name));
const pages = ['README.md', ...docs.filter((name) => name.endsWith('.md'))];
const read = (page) => readFileSync(inProject(page), 'utf8');
const withoutBlocks = (text) => text.replace(/^ *```[^]*?^ *```/gm, '');

/** Each match in any page, as the page's name followed by the match's groups. */
const everywhere = (pattern, narrow = (text) => text) =>
  pages.flatMap((page) => [...narrow(read(page)).matchAll(pattern)].map(([, ...groups]) => [page, ...groups]));

const links = everywhere(/\]\((?!https:)([^)#]*)(?:#([^)]+))?\)/g, withoutBlocks).map(([page, path, anchor]) => ({
  page,
  file: path ? resolve(inProject(dirname(page)), path) : inProject(page),
  anchor,
}));

/** As GitHub makes them. */
const anchorsOf = (file) =>
  [...withoutBlocks(readFileSync(file, 'utf8')).matchAll(/^#+ (.+)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, '')
      .replaceAll(' ', '-'),
  );

test('every link leads to a file, and to a heading in it', () => {
  expect(links.length).toBeGreaterThan(pages.length);
  expect(
    links.filter(({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor))),
  ).toEqual([]);
});

test('the README lists every page, and every picture is shown', () => {
  const isLinked = (name) =>
    links.some(({ page, file }) => file === inProject(name) && (page === 'README.md' || !name.endsWith('.md')));
  expect(docs.filter((name) => basename(name).includes('.') && !isLinked(name))).toEqual([]);
});

test('every palette command, npm script and package file that a page names exists', () => {
  const unknown = (matches, known) => matches.filter(([, name]) => !known.includes(name.replace(/\s+/g, ' ')));
  const titles = manifest.contributes.commands.map(({ title }) => title);
  expect(unknown(everywhere(/\*\*Belay:\s([^*]+)\*\*/g), titles)).toEqual([]);
  const ours = everywhere(/npm run ([\w:]+)/g).filter(
    ([page]) => /README|started|internals/.test(page) && !/analysis/.test(page),
  );
  expect(unknown(ours, Object.keys(manifest.scripts))).toEqual([]);
  expect(unknown(everywhere(/belay-([\d.]+)\.(?:vsix|tgz)/g), [manifest.version])).toEqual([]);
});

test('the reference has every command and flag, and no page names another', async () => {
  const sandbox = makeSandbox();
  onTestFinished(sandbox.remove);
  const help = async (...args) => (await belay(sandbox, [...args, '--help'])).stdout;
  const commands = (await help()).match(/(?<=^ {2})[a-z]+/gm);
  /** With those of its subcommands. */
  async function flagsOfCommand(command) {
    const text = await help(command);
    const subcommands = text.split('\nCommands:')[1]?.match(/(?<=^ {2})(?!help)[a-z]+/gm) ?? [];
    const texts = await Promise.all(subcommands.map((subcommand) => help(command, subcommand)));
    return [text, ...texts].flatMap((each) => Object.keys(flagsIn(each)));
  }
  const flags = new Map(await Promise.all(commands.map(async (command) => [command, await flagsOfCommand(command)])));
  const flagsOf = (line) => line.split(' -- ')[0].match(/--[a-z-]+/g) ?? [];

  const named = everywhere(/(?:^|`|\$ )belay ([a-z]+)([^`\n|#]*)/gm);
  const isReal = ([, command, rest]) =>
    flags.has(command) && flagsOf(rest).every((flag) => flags.get(command).includes(flag));
  expect(named.filter((mention) => !isReal(mention))).toEqual([]);

  const reference = read('docs/reference/cli.md') + read('docs/reference/bridge.md');
  const words = [...flags].flatMap(([command, list]) => [`belay ${command}`, ...list]);
  expect(words.filter((word) => !reference.includes(word))).toEqual([]);
});
