import type { Command } from 'commander';

export function addRecord(program: Command): void {
  program.command('record');
}
